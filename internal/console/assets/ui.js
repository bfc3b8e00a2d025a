// The pieces that pages share.

import { Unreachable, insist, pause } from "./api.js";
import { add, fill, h, icon } from "./dom.js";
import { t } from "./words.js";

/** @import { Attributes, Child } from "./dom.js" */

/** @param {string} text @param {string} [tone] */
export function toast(text, tone = "good") {
  const note = h("p", `notice ${tone}`, text);
  // Outside an open dialog nothing can be seen or heard.
  [...document.querySelectorAll(".toasts")].at(-1)?.replaceChildren(note);
  setTimeout(() => note.remove(), tone === "bad" ? 12_000 : 4000);
}

/** @param {unknown} error */
export function complain(error) {
  if (error instanceof Unreachable) toast(t("The gateway is not answering."), "bad");
  else if (error instanceof Error && error.name !== "AbortError") toast(error.message, "bad");
}

/** @param {Element} control @param {() => unknown} action */
async function busy(control, action) {
  if (control.ariaBusy === "true") return;
  control.ariaBusy = "true";
  try {
    await action();
  } catch (error) {
    complain(error);
  }
  control.ariaBusy = null;
}

/** @param {Child} label @param {() => unknown} action @param {string} [kind] @param {string} [name] For those who cannot see it. */
export function button(label, action, kind, name) {
  const element = h("button", { type: "button", class: kind, "aria-label": name, title: name }, label);
  element.addEventListener("click", () => busy(element, action));
  return element;
}

/** @param {string} kind @param {string} label @param {(values: Record<string, string>) => unknown} action @param {Child[]} fields */
export function form(kind, label, action, ...fields) {
  const submit = h("button", "primary", label);
  const element = h("form", kind, ...fields, kind === "stack" ? h("div", "row", submit) : submit);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    void busy(submit, () => action(Object.fromEntries([...new FormData(element)].map(([name, value]) => [name, String(value)]))));
  });
  return element;
}

/** @param {string} label @param {HTMLElement} control */
export const field = (label, control) => h("label", "field", h("span", {}, label), control);

/** @param {Attributes} attributes @param {[string, string][]} options @param {string} [chosen] */
export const select = (attributes, options, chosen) =>
  h("select", attributes, options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)));

/** @param {string} title @param {Child[]} children */
export const card = (title, ...children) => h("section", "card stack", h("h2", {}, title), ...children);

/** What to do next, where there is nothing to show. Backticks mark commands. @param {string} text */
export const empty = (text) => h("p", "empty", text.split("`").map((part, i) => (i % 2 ? h("code", {}, part) : part)));

const tones = {
  good: ["answered", "ok", "sent", "up", "done", "applied", "delivered", "in use", "resolved", "full"],
  warn: ["pending", "running", "waiting", "degraded", "starting", "stale", "warning"],
  bad: ["failed", "error", "timeout", "down", "refused", "quarantined", "critical", "open"],
};

/** @param {string} state */
export const badge = (state) => h("span", `badge ${Object.entries(tones).find(([, states]) => states.includes(state))?.[0] ?? ""}`, t(state));

/** A line of a list. @param {Child} title @param {Child} detail @param {Child[]} aside */
export function item(title, detail, ...aside) {
  const side = h("div", "row", ...aside);
  return h("li", side.querySelectorAll("button").length > 1 ? "actions" : "", h("div", "what", h("div", {}, title), h("div", "muted small", detail)), side);
}

/** @param {HTMLElement[]} items @param {string} none */
export const list = (items, none) => (items.length > 0 ? h("ul", "list", items) : empty(none));

/** @param {[string, Child][]} pairs Those with no value are left out. */
export const facts = (pairs) => h("dl", "facts", pairs.filter(([, value]) => value).map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));

/** @param {[string, number, string][]} rows A name, its amount, and that as text. */
export function shares(rows) {
  const most = Math.max(...rows.map(([, amount]) => amount)) || 1;
  return h("div", "shares small", rows.map(([name, amount, shown]) => {
    const bar = h("div");
    bar.style.width = `${(100 * amount) / most}%`;
    return [h("span", "wrap", name), h("div", "track", bar), h("span", "muted", shown)];
  }));
}

/** @param {[string, string][]} options @param {(value: string) => unknown} choose The first is chosen at once. */
export function tabs(options, choose) {
  const buttons = options.map(([value, label], i) => button(label, () => pick(i, value), "quiet"));
  /** @param {number} chosen @param {string} value */
  function pick(chosen, value) {
    buttons.forEach((each, i) => (each.ariaPressed = String(i === chosen)));
    return choose(value);
  }
  pick(0, options[0][0]);
  return h("div", "row tabs", buttons);
}

/** @param {string} title @param {Child[]} children */
export function dialog(title, ...children) {
  const body = h("div", "stack", ...children);
  const element = h("dialog", { "aria-label": title });
  element.addEventListener("close", () => element.remove());
  const header = h("header", {}, h("h2", {}, title), button(icon("close"), () => element.close(), "quiet", t("Close")));
  add(element, h("div", "stack", header, body), h("div", { class: "toasts", role: "status" }));
  document.body.append(element);
  element.showModal();
  return {
    element,
    body,
    close() {
      element.close();
      element.remove();
    },
  };
}

/** @param {string} question @param {string} verb @param {() => unknown} action */
export function confirm(question, verb, action) {
  const asked = dialog(verb, h("p", {}, question), h("div", "row", button(t("Cancel"), () => asked.close()), button(verb, () => {
    asked.close();
    return action();
  }, "danger")));
}

/**
 * Keeps an element up to date while its page is seen. It is redrawn only when its data changes.
 * @template T
 * @param {HTMLElement} element @param {AbortSignal} signal @param {() => Promise<T>} load @param {(data: T) => Child} draw
 * @returns {() => Promise<void>} What refreshes it at once.
 */
export function live(element, signal, load, draw, every = 4000) {
  let shown = "";
  async function refresh() {
    const data = await insist(load, signal);
    if (shown === JSON.stringify(data)) return;
    shown = JSON.stringify(data);
    const controls = () => [...element.querySelectorAll("button, input")];
    const focused = document.activeElement ? controls().indexOf(document.activeElement) : -1;
    fill(element, draw(data));
    /** @type {HTMLElement | undefined} */ (controls()[focused])?.focus();
  }
  void (async () => {
    while (!signal.aborted) {
      if (!document.hidden || !shown) {
        await refresh().catch((error) => {
          shown = "";
          fill(element, h("p", "notice bad", error.message));
        });
      }
      await pause(every);
    }
  })();
  return refresh;
}

/** How many rows a list gets at a time. */
export const pageSize = 30;

/**
 * A list with a button for more.
 * @template T
 * @param {T[]} first @param {(last: T, loaded: number) => Promise<T[]>} next @param {(row: T) => HTMLElement} draw @param {string} none
 * @param {() => void} [extended] Told when more has been loaded.
 */
export function paged(first, next, draw, none, extended) {
  const rows = [...first];
  const shown = list(rows.map(draw), none);
  const more = button(t("Show more"), async () => {
    extended?.();
    const page = await next(rows[rows.length - 1], rows.length);
    rows.push(...page);
    add(shown, page.map(draw));
    more.hidden = page.length < pageSize;
  });
  more.hidden = rows.length < pageSize;
  return h("div", "stack", shown, more);
}

/**
 * A paged list that follows new rows, until the reader asks for older ones.
 * @template T
 * @param {HTMLElement} element @param {AbortSignal} signal @param {(last?: T, loaded?: number) => Promise<T[]>} load
 * @param {(row: T) => HTMLElement} draw @param {string} none
 */
export function feed(element, signal, load, draw, none) {
  const browsing = new AbortController();
  return live(element, AbortSignal.any([signal, browsing.signal]), () => load(), (rows) => paged(rows, load, draw, none, () => browsing.abort()));
}
