// The Markdown that models write, as elements. An image is only ever a link, so a reply loads nothing.

import { add, h } from "./dom.js";

/** @import { Leaf } from "./dom.js" */

const span = /\\([\\`*_[\]()#|~])|`([^`\n]{1,2000})`|\*\*(\S.{0,2000}?)\*\*(?!\*)|(?<![\w*])[*_]([^\s*_][^*_\n]{0,500})[*_](?![\w*])|~~(.{1,500}?)~~|!?\[([^\]\n]{0,500})\]\(((?:[^\s()]|\([^\s()]{0,200}\)){1,2000})\)|(https?:\/\/(?:[^\s<>()。，、；：！？（）]|\([^\s()]{0,200}\)){1,2000}(?<![.,;:!?'"]))/g;
const bullet = /^(\s*)(?:[-*+•]|(\d{1,4})[.)])\s+(.*)/;
const maxDepth = 8;

/** @param {string} address @param {Leaf[] | string} label */
function link(address, label) {
  if (!/^(https?:\/\/|mailto:)/i.test(address)) return h("span", {}, label);
  return h("a", { href: address, title: address, target: "_blank", rel: "noopener noreferrer" }, label);
}

/** @param {string} text @returns {Leaf[]} */
function inline(text) {
  /** @type {Leaf[]} */
  const parts = [];
  let at = 0;
  for (const match of text.matchAll(span)) {
    const [whole, escaped, code, bold, italic, struck, label, address, bare] = match;
    parts.push(text.slice(at, match.index));
    at = match.index + whole.length;
    if (escaped) parts.push(escaped);
    else if (code) parts.push(h("code", {}, code));
    else if (bold) parts.push(h("strong", {}, inline(bold)));
    else if (italic) parts.push(h("em", {}, inline(italic)));
    else if (struck) parts.push(h("s", {}, struck));
    else parts.push(link(address ?? bare, label?.replaceAll(/\\(.)/g, "$1") || address || bare));
  }
  return [...parts, text.slice(at)];
}

/** @param {string[]} lines */
function nestedList(lines) {
  /** @type {{indent: number, element: HTMLElement}[]} */
  const open = [];
  for (const line of lines) {
    const [, indent, number, text] = bullet.exec(line) ?? [];
    if (text === undefined) {
      add(open[open.length - 1].element.lastElementChild ?? open[0].element, h("br"), inline(line.trim()));
      continue;
    }
    while (open.length > 1 && open[open.length - 1].indent > indent.length) open.pop();
    const parent = open.at(-1);
    if (!parent || (indent.length > parent.indent && open.length < maxDepth)) {
      open.push({ indent: indent.length, element: number ? h("ol", { start: number }) : h("ul") });
      parent?.element.lastElementChild?.append(open[open.length - 1].element);
    }
    open[open.length - 1].element.append(h("li", {}, inline(text)));
  }
  return open[0].element;
}

/** @param {string[]} lines */
function table([head, , ...rows]) {
  /** @param {string} line @param {"th" | "td"} tag */
  const row = (line, tag) => h("tr", {}, line.trim().replaceAll(/^\||\|$/g, "").split(/(?<!\\)\|/).map((cell) => h(tag, {}, inline(cell.trim()))));
  return h("table", {}, h("thead", {}, row(head, "th")), h("tbody", {}, rows.map((line) => row(line, "td"))));
}

/** @param {string} text @param {(path: string) => Node} [attach] Shows the file of a MEDIA: line. */
export function markdown(text, attach) {
  const prose = h("div", "prose");
  const lines = text.split(/\r?\n/);
  let at = 0;
  /** @param {(line: string) => boolean} belongs */
  function take(belongs) {
    const start = at;
    while (++at < lines.length && belongs(lines[at]));
    return lines.slice(start, at);
  }
  const special = /^\s*$|^\s*(```|~~~|MEDIA:|#{1,6}\s|>|\||---+\s*$)/;
  while (at < lines.length) {
    const line = lines[at].trim();
    const fence = /^(`{3,}|~{3,})/.exec(line)?.[0];
    if (fence) {
      add(prose, h("pre", {}, take((next) => !next.trim().startsWith(fence)).slice(1).join("\n")));
      at++;
    } else if (line.startsWith("|") && /^[\s|:-]+$/.test(lines[at + 1] || "x")) add(prose, table(take((next) => next.trim().startsWith("|"))));
    else if (line.startsWith(">")) add(prose, h("blockquote", {}, h("p", {}, inline(take((next) => next.startsWith(">")).join("\n").replaceAll(/^> ?/gm, "")))));
    else if (bullet.test(line)) add(prose, nestedList(take((next) => bullet.test(next) || (/^\s/.test(next) && !special.test(next)))));
    else if (line && !special.test(line)) add(prose, h("p", {}, inline(take((next) => !special.test(next) && !bullet.test(next)).join("\n"))));
    else {
      if (attach && line.startsWith("MEDIA:")) add(prose, attach(line.slice(6).trim()));
      else if (line.startsWith("#")) add(prose, h("h3", {}, inline(line.replace(/^#+\s+/, ""))));
      else if (line) add(prose, line.startsWith("---") ? h("hr") : h("p", {}, inline(line)));
      at++;
    }
  }
  return prose;
}
