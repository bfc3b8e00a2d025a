// A conversation's messages, as they are shown.

import { call } from "./api.js";
import { fill, h } from "./dom.js";
import { markdown } from "./markdown.js";
import { t } from "./words.js";

/** @import { Line, Media } from "../types.js" */

/** @param {Media} file */
function shown(file) {
  const href = `/media/${file.path.split("/").map(encodeURIComponent).join("/")}`;
  const name = file.name || t("Image");
  return h("a", { href, target: "_blank" }, /^image\/(png|jpeg|gif|webp)/.test(file.mime) ? h("img", { class: "picture", src: href, alt: name }) : name);
}

/** @param {string} agent @param {string} text */
export const answer = (agent, text) =>
  markdown(text, (path) => {
    const place = h("p", "muted", path);
    call("chat.file", { agent, path }).then((file) => fill(place, shown(file)), (error) => fill(place, `${path}: ${error.message}`));
    return place;
  });

/** @param {string} text @param {Media[]} [images] */
export const said = (text, images = []) => h("div", "said", text, images.map(shown));

/** @param {string} name @param {string} gist @param {string} [result] @param {boolean} [failed] */
export function toolLine(name, gist, result, failed) {
  const title = [h("strong", {}, name), " ", failed && `(${t("failed")}) `, gist];
  return result ? h("details", "tool", h("summary", {}, title), h("pre", { tabindex: 0 }, result)) : h("p", "tool wrap", title);
}

/** @param {string} agent @param {Line} line */
export function lineOf(agent, line) {
  if (line.role === "user" && /^\[(The|Your) .*\]$/m.test(line.text.split("\n")[0])) return h("p", "tool wrap", line.text.slice(0, 400)); // Pinza's own note
  if (line.role === "user") return said(line.text, line.images);
  return line.role === "tool" ? toolLine(line.tool ?? "", line.gist ?? "", line.text, line.isError) : answer(agent, line.text);
}
