import { call, insist, newId } from "../api.js";
import { add, fill, h } from "../dom.js";
import { markdown } from "../markdown.js";
import { badge, button, card, feed, field, form, item, live, pageSize, select, tabs } from "../ui.js";
import { count, dotted, money, t, when } from "../words.js";

/** @import { Council, Operations, Page } from "../../types.js" */

/** @type {Record<string, string>} */
const modes = { deliberate: t("Deliberate"), research: t("Research"), brainstorm: t("Brainstorm") };

/** The councils that this tab keeps going. @type {Set<string>} */
const driven = new Set();

/**
 * It has no signal, so that a council goes on while other pages are read.
 * @param {Operations["council.run"][0]} request @param {HTMLElement} progress
 */
async function convene(request, progress) {
  const turn = newId();
  fill(progress, h("p", "muted", t("The members are at work…")));
  driven.add(request.id ?? "");
  try {
    return await insist(() => call("council.run", { ...request, turn }, { watch: ({ text }) => add(progress, h("p", "muted", text)) }));
  } finally {
    driven.delete(request.id ?? "");
    fill(progress);
  }
}

/** @param {Page} page */
export default function councils(page) {
  if (page.argument) return sitting(page);
  const { body, tools, signal, agent, agentPicker } = page;
  const [past, progress] = [h("div"), h("div", { role: "status" })];
  /** @param {Record<string, string>} values */
  async function start({ question, mode, direct }) {
    const { id } = await convene({ agent, question, mode, noQuestions: Boolean(direct) }, progress);
    if (!signal.aborted) location.hash = `councils/${id}`;
  }
  add(tools, agentPicker());
  add(body,
    card(t("Ask several models"), form("stack", t("Start the council"), start,
      field(t("Question"), h("textarea", { name: "question", required: true, rows: 3 })),
      h("div", "row", select({ name: "mode", "aria-label": t("Mode") }, Object.entries(modes)),
        h("label", "check", h("input", { type: "checkbox", name: "direct" }), t("Ask me no questions")))), progress),
    card(t("Held so far"), past));
  feed(past, signal, async (/** @type {Council=} */ _, offset) => (await call("council.list", { limit: pageSize, offset })).councils,
    (each) => item(h("a", { href: `#councils/${each.id}` }, each.question.slice(0, 200)), dotted(modes[each.mode], when(each.createdAt)), badge(each.status)),
    t("None yet. Name its models in `council.members`, and ask a question above."));
}

/** @param {Page} page */
function sitting({ body, tools, signal, argument: id }) {
  const [shown, progress] = [h("div", "stack"), h("div", { role: "status" })];
  add(tools, h("a", { href: "#councils" }, t("All councils")));
  add(body, shown, progress);
  /** @type {() => Promise<void>} */
  const refresh = live(shown, signal, () => call("council.show", id), (council) => {
    /** @param {string} answer */
    const goOn = (answer) => convene({ agent: council.agent, id, answer }, progress).finally(refresh);
    const spent = dotted(t("{} tokens", count(council.usage.input + council.usage.output)), council.costUsd === null ? t("price unknown") : money(council.costUsd));
    return [
      card(council.question, h("p", "muted small", badge(council.status), " ", dotted(modes[council.mode], when(council.createdAt), spent)),
        council.context && h("p", "wrap", h("strong", {}, t("You added")), ": ", council.context),
        council.error && h("p", "notice bad", council.error),
        ["failed", "running"].includes(council.status) && !driven.has(id) && h("div", "row", button(t("Go on"), () => goOn("")))),
      council.status === "waiting" && card(t("Before it answers, the council asks"), h("div", "prose", h("ol", {}, council.questions?.map((each) => h("li", {}, each)))),
        form("stack", t("Send the answers"), ({ answer }) => goOn(answer), field(t("Your answers, or nothing to go on without"), h("textarea", { name: "answer", rows: 3 })))),
      council.synthesis && card(t("Synthesis, by {}", council.chair), markdown(council.synthesis)),
      members(council),
    ];
  }, 2000);
}

/** @param {Council} council */
function members({ members: seats, status }) {
  const columns = h("div", "grid");
  /** @type {[string, string][]} */
  const parts = [["answer", t("Answers and reviews")], ["doubts", t("Phase 0")]];
  const choice = tabs(status === "waiting" ? parts.toReversed() : parts, (part) => fill(columns, (seats ?? []).toSorted((a, b) => a.letter.localeCompare(b.letter)).map((seat) =>
    card(dotted(seat.letter, seat.model), seat.absent && h("p", "notice warn", t("Absent: {}", seat.absent)),
      part === "doubts" ? markdown(seat.doubts ?? "") : [markdown(seat.answer ?? ""), seat.review && h("h3", "muted", t("Its review of the others")), seat.review && markdown(seat.review)]))));
  return [choice, columns];
}
