// The memory's graph as a picture.

import { svg } from "./dom.js";

/** @import { Memory } from "../types.js" */
/** @typedef {{name: string, x: number, y: number}} Place */

/** @param {string} name */
const keyOf = (name) => name.normalize("NFD").replaceAll(/\p{M}/gu, "").toLowerCase();

/** @param {string} text @param {number} most */
const short = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

/**
 * Lets places push each other away while links pull, and then fits them into the frame.
 * @param {Place[]} places @param {[Place, Place, string][]} links @param {number} width @param {number} height
 */
function arrange(places, links, width, height) {
  places.forEach((place, i) => Object.assign(place, { x: Math.cos(i * 2.4) * Math.sqrt(i), y: Math.sin(i * 2.4) * Math.sqrt(i) }));
  /** @param {Place} a @param {Place} b @param {(distance: number) => number} force */
  function move(a, b, force) {
    const distance = Math.hypot(b.x - a.x, b.y - a.y) || 0.01;
    const share = Math.max(Math.min(force(distance), 0.3), -0.3) / distance;
    const [dx, dy] = [(b.x - a.x) * share, (b.y - a.y) * share];
    Object.assign(a, { x: a.x + dx, y: a.y + dy });
    Object.assign(b, { x: b.x - dx, y: b.y - dy });
  }
  for (let heat = 0.1; heat > 0.002; heat *= 0.985) {
    places.forEach((a, i) => places.slice(i + 1).forEach((b) => move(a, b, (distance) => (-heat * 0.5) / distance ** 2)));
    links.forEach(([a, b]) => move(a, b, (distance) => heat * 2 * (distance - 1)));
  }
  for (const [axis, size, margin] of /** @type {const} */ ([["x", width, 60], ["y", height, 34]])) {
    const [low, high] = [Math.min(...places.map((p) => p[axis])), Math.max(...places.map((p) => p[axis]))];
    places.forEach((p) => (p[axis] = margin + (size - 2 * margin) * (high - low > 0.01 ? (p[axis] - low) / (high - low) : 0.5)));
  }
}

/** @param {string} centre @param {Memory[]} edges @param {number} width @param {(entity: string) => unknown} open */
export function graph(centre, edges, width, open) {
  /** @type {Map<string, Place>} */
  const places = new Map();
  /** @param {string} name */
  function place(name) {
    const found = places.get(keyOf(name)) ?? { name, x: 0, y: 0 };
    places.set(keyOf(name), found);
    return found;
  }
  /** @type {[Place, Place, string][]} */
  const links = edges.map((edge) => [place(edge.entity ?? ""), place(edge.value ?? ""), edge.relation ?? ""]);
  const height = Math.min(160 + 34 * places.size, 620);
  arrange([...places.values()], links, width, height);
  return svg("svg", { class: "graph", viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": centre },
    links.map(([a, b]) => svg("line", { x1: a.x, y1: a.y, x2: b.x, y2: b.y })),
    links.map(([a, b, relation]) => svg("text", { class: "relation", x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 + 4 }, short(relation.replaceAll("_", " "), 18))),
    [...places].map(([key, { name, x, y }]) =>
      svg("g", {
        class: key === keyOf(centre) && "centre", role: "button", tabindex: 0, "aria-label": short(name, 18), onclick: () => open(name),
        onkeydown: (/** @type {KeyboardEvent} */ event) => (event.key === "Enter" || event.key === " ") && open(name),
      }, svg("circle", { cx: x, cy: y, r: 8 }), svg("text", { x, y: y + 24 }, short(name, 18)))));
}
