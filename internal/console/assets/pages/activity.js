import { call } from "../api.js";
import { add, fill, h } from "../dom.js";
import { runItem, runsOf } from "../runs.js";
import { badge, button, dialog, facts, feed, item, pageSize, shares, tabs } from "../ui.js";
import { count, dotted, duration, t, when } from "../words.js";

/** @import { Happening, Operations, Page } from "../../types.js" */

/** @param {Page} page */
export default function activity({ body, tools, signal, agent, agentPicker }) {
  const shown = h("div", "card");
  let tab = new AbortController();
  add(tools, agentPicker(), button(t("What fills the prompt"), async () => dialog(t("What fills the prompt"), drawPrompt(await call("prompt.sizes", { agent })))));
  add(body, tabs([["messages", t("Messages")], ["slots", t("Job slots")]], (kind) => {
    tab.abort();
    const until = AbortSignal.any([signal, (tab = new AbortController()).signal]);
    const place = h("div");
    fill(shown, place);
    if (kind === "slots") feed(place, until, runsOf(""), runItem, t("No job has run yet. Add one under Jobs."));
    else feed(place, until, loadMessages, messageItem, t("No message has arrived yet. Write one in Chat, or link a channel under Channels."));
  }), shown);
}

/** @param {Happening} [last] */
const loadMessages = async (last) => (await call("why", { limit: pageSize, noRuns: true, before: last })).events ?? [];

/** @param {Happening} event */
const messageItem = (event) =>
  item(button(event.text || t("(no text)"), () => showTrace(event), "title"), dotted(when(event.time), event.chat, event.agent, event.reason), badge(event.outcome));

/** @param {Happening} event */
async function showTrace(event) {
  const trace = await call("why.trace", event.id);
  /** @type {Record<string, string>} */
  const kinds = { received: t("Received"), skill: t("Skill"), model: t("Model"), tool: t("Tool"), ended: t("Ended"), delivery: t("Delivery") };
  const opened = dialog(event.text || t("(no text)"),
    facts([[t("Outcome"), badge(event.outcome)], [t("Reason"), event.reason], [t("From"), dotted(event.chat, event.sender)], [t("Session"), trace.session], ["ID", event.id]]),
    trace.steps.length > 0 && h("ol", "list", trace.steps.map((step) => item(dotted(kinds[step.kind], step.name),
      dotted(`+${duration(step.atMs)}`, step.tokens && t("{} tokens", count(step.tokens)), step.detail),
      step.failed && badge("failed"), step.ms > 0 && h("span", "muted small", duration(step.ms))))),
    trace.reply && h("pre", {}, trace.reply));
  if (trace.session && event.agent) {
    add(opened.body, h("h3", {}, t("What fills this session's prompt now")), drawPrompt(await call("prompt.sizes", { agent: event.agent, session: trace.session })));
  }
}

/** @param {Operations["prompt.sizes"][1]} sizes */
function drawPrompt({ parts, window }) {
  /** @type {Record<string, string>} */
  const names = { instructions: t("Instructions"), skills: t("Skills"), tools: t("Tools"), messages: t("Messages") };
  const total = parts.reduce((sum, part) => sum + part.tokens, 0);
  return [
    shares(parts.map((part) => [names[part.name] ?? part.name, part.tokens, count(part.tokens)])),
    h("p", "muted small", window ? t("About {} tokens, in a window of {}.", count(total), count(window)) : t("About {} tokens.", count(total))),
  ];
}
