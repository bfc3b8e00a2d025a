// The frame around the pages, and the way from one to another.

import { call, hangUp, insist } from "./api.js";
import { add, fill, h, icon } from "./dom.js";
import activity from "./pages/activity.js";
import channels from "./pages/channels.js";
import chat from "./pages/chat.js";
import councils from "./pages/councils.js";
import jobs from "./pages/jobs.js";
import memory from "./pages/memory.js";
import overview from "./pages/overview.js";
import skills from "./pages/skills.js";
import { button, complain, select } from "./ui.js";
import { language, t } from "./words.js";

/** @import { Page } from "../types.js" */

// All are loaded at the start: a browser never asks again for a module that it once failed to get.
/** @satisfies {Record<string, (page: Page) => unknown>} */
const pages = { chat, overview, activity, skills, memory, jobs, councils, channels };
const titles = {
  chat: t("Chat"), overview: t("Overview"), activity: t("Activity"), skills: t("Skills"),
  memory: t("Memory"), jobs: t("Jobs"), councils: t("Councils"), channels: t("Channels"),
};
const names = /** @type {(keyof typeof titles)[]} */ (Object.keys(titles));
const root = document.documentElement;
root.dataset.theme = localStorage.getItem("theme") ?? "";

function switchTheme() {
  const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem("theme", (root.dataset.theme = dark ? "light" : "dark"));
}

function switchLanguage() {
  localStorage.setItem("language", language === "es" ? "en" : "es");
  location.reload();
}

const main = h("main", { tabindex: 0 });
const links = names.map((name) => h("a", { href: `#${name}` }, icon(name), h("span", {}, titles[name])));
add(document.body,
  h("header", "side",
    button(t("Skip to the page"), () => main.focus(), "skip"),
    h("div", "brand", h("img", { src: "/public/logo.svg", alt: "", width: 26, height: 26 }), "Pinza"),
    h("nav", {}, links),
    h("form", { class: "preferences", method: "post", action: "/signout", onsubmit: hangUp },
      button(icon("theme"), switchTheme, "quiet", t("Light or dark")),
      button(language === "es" ? "English" : "Español", switchLanguage, "quiet"),
      h("button", { class: "quiet", "aria-label": t("Sign out"), title: t("Sign out") }, icon("leave")))),
  main,
  h("p", { class: "offline notice warn", role: "status", hidden: true }, t("Reconnecting…")),
  h("div", { class: "toasts", role: "status" }));

const { agents } = await insist(() => call("status", {}));
let agent = (agents.find(({ id }) => id === sessionStorage.getItem("agent")) ?? agents.find((each) => each.default) ?? agents[0]).id;
let leaving = new AbortController();

function agentPicker() {
  if (agents.length === 1) return null;
  const picker = select({ "aria-label": t("Agent") }, agents.map(({ id }) => [id, id]), agent);
  picker.addEventListener("change", () => {
    sessionStorage.setItem("agent", (agent = picker.value));
    history.replaceState(null, "", location.hash.split("/")[0]);
    void show();
  });
  return picker;
}

async function show() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [asked, ...rest] = location.hash.slice(1).split("/");
  const name = names.find((each) => each === asked) ?? "chat";
  links.forEach((link, i) => (link.ariaCurrent = names[i] === name ? "page" : null));
  document.querySelectorAll("dialog, .toasts > *").forEach((open) => open.remove());
  document.title = `${titles[name]} · Pinza`;
  const tools = h("div", "row");
  const body = h("div", `page ${name}`, h("div", "row ends", h("h1", {}, titles[name]), tools));
  fill(main, body);
  try {
    await pages[name]({ body, tools, signal, agent, agentPicker, argument: decodeURIComponent(rest.join("/")) });
  } catch (error) {
    complain(error);
  }
}

addEventListener("hashchange", () => {
  main.focus();
  void show();
});
void show();
