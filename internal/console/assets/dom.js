// Pages are built only from these, so text never becomes markup.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[] | (Leaf | Leaf[])[]} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes */

/** @param {Child[]} children @returns {(Node | string)[]} */
const nodes = (children) =>
  children.flat(2).filter((child) => child || child === 0).map((child) => (child instanceof Node ? child : String(child)));

/**
 * @template {Element} E
 * @param {E} element @param {Attributes | string} attributes A text is the class. @param {Child[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(typeof attributes === "string" ? { class: attributes || undefined } : attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...nodes(children));
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes | string} [attributes] @param {Child[]} children
 */
export const h = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);

/** @param {string} tag @param {Attributes | string} [attributes] @param {Child[]} children */
export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @param {Element} element @param {Child[]} children */
export const fill = (element, ...children) => element.replaceChildren(...nodes(children));

/** @param {Element} element @param {Child[]} children */
export const add = (element, ...children) => element.append(...nodes(children));

const icons = {
  chat: "M4 5h16v11H10l-4 4v-4H4z",
  overview: "M4 13h6V4H4zm0 7h6v-3H4zm10 0h6v-9h-6zm0-13h6V4h-6z",
  activity: "M3 12h4l3-7 4 14 3-7h4",
  skills: "M13 3 5 14h6l-1 7 8-11h-6z",
  memory: "m12 4 9 4-9 4-9-4zM3 12l9 4 9-4M3 16l9 4 9-4",
  jobs: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zm0 4v5l3 2",
  councils: "M9 5a3 3 0 1 0 0 6 3 3 0 0 0 0-6zM3 19c0-6 12-6 12 0M16 5c3 1 3 5 0 6m2 4c2 1 3 2 3 4",
  channels: "M21 4 3 11l7 3 3 7zM10 14 21 4",
  theme: "M20 14A8 8 0 1 1 10 4c-1 7 3 11 10 10z",
  leave: "M10 4H5v16h5m5-12 4 4-4 4m4-4H9",
  attach: "m19 11-7 7c-4 4-10-2-6-6l7-7c3-3 7 1 4 4l-7 7c-1 1-3-1-2-2l6-6",
  close: "m6 6 12 12M18 6 6 18",
};

/** @param {keyof typeof icons} name */
export const icon = (name) => svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: icons[name] }));
