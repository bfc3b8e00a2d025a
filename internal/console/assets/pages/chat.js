import { call, insist, newId, pause } from "../api.js";
import { approvalCard } from "../approvals.js";
import { composer } from "../composer.js";
import { add, fill, h } from "../dom.js";
import { markdown } from "../markdown.js";
import { answer, lineOf, said, toolLine } from "../transcript.js";
import { button, complain, dialog, empty, item, live, pageSize, paged } from "../ui.js";
import { count, dotted, t, when } from "../words.js";

/** @import { Page, Reply, TurnEvent } from "../../types.js" */

/** @param {Page} page */
export default function chat({ body, tools, signal, agent, agentPicker, argument }) {
  const session = argument || `agent:${agent}:main`;
  const target = { agent, session };
  const log = h("div", { class: "log", role: "log", tabindex: 0, "aria-label": t("Conversation") });
  const waiting = h("div", "stack");
  let turns = 0;
  let version = "unknown";

  /** Changes the log, and keeps its end in view unless the reader has scrolled away. @param {() => void} change */
  function following(change) {
    const atEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 120;
    log.querySelector(":scope > .empty")?.remove();
    change();
    log.append(waiting);
    if (atEnd) log.scrollTop = log.scrollHeight;
  }

  /** @param {number} before */
  function earlier(before) {
    const more = button(t("Earlier messages"), async () => {
      const page = await call("sessions.page", { ...target, before });
      more.replaceWith(...(page.before ? [earlier(page.before)] : []), ...page.lines.map((line) => lineOf(agent, line)));
    });
    return more;
  }

  /** Shows a turn as it happens. @param {(watch: (event: TurnEvent) => void) => Promise<Reply>} run */
  async function follow(run) {
    const place = h("div", "stack");
    following(() => log.append(place));
    box.stopper.hidden = ++turns === 0;
    try {
      const reply = await insist(() => run(watcher(place)), signal);
      following(() => {
        place.querySelector(".draft")?.remove();
        if (!reply.approval) add(place, ["answered", "ignored"].includes(reply.outcome) ? answer(agent, reply.reply) : h("p", "notice warn", reply.reply));
        add(place, reply.notices?.map((notice) => h("p", "notice warn small", notice)));
      });
      version = (await call("sessions.page", { ...target, limit: 1 })).version;
      await refreshApprovals();
    } finally {
      place.querySelector(".draft")?.remove();
      box.stopper.hidden = --turns === 0;
    }
  }

  /** A turn that is asked for again repeats its events, so this starts afresh. @param {HTMLElement} place */
  function watcher(place) {
    let [draft, text, due] = [h("div", "draft muted", "…"), "", false];
    fill(place, draft);
    const redraw = () => following(() => {
      due = false;
      draft.className = text ? "draft" : "draft muted";
      fill(draft, text ? markdown(text) : "…");
    });
    return (/** @type {TurnEvent} */ event) => {
      if (event.kind === "text") text += event.text;
      else if (event.kind === "retract") text = "";
      else if (event.kind === "approval") refreshApprovals().catch(complain);
      else if (event.kind !== "result" || event.isError) {
        draft.before(...(text ? [markdown(text)] : []), toolLine(event.tool ?? "", event.text ?? "", "", event.isError));
        text = "";
      }
      if (!due) requestAnimationFrame(redraw);
      due = true;
    };
  }

  /** @param {string} id @param {string} text @param {{name: string, data: string}[]} [files] */
  const turn = (id, text, files) => follow((watch) => call("chat", { ...target, id, text, files }, { watch, signal }));

  const box = composer(`draft ${session}`, (text, files) => {
    following(() => log.append(said([text, ...files.map(({ name }) => `📎 ${name}`)].join("\n").trim())));
    log.scrollTop = log.scrollHeight;
    return turn(newId(), text, files).then(() => {
      if (files.length > 0) version = "unknown"; // to show the pictures as they were stored
    });
  }, () => call("chat", { ...target, id: newId(), text: "/stop" }));

  const refreshApprovals = live(waiting, signal,
    async () => (await call("approvals.list", {})).approvals.filter((each) => each.session === session || (!each.session && each.agent === agent)),
    (approvals) => {
      requestAnimationFrame(() => waiting.lastElementChild?.scrollIntoView({ block: "nearest" }));
      return approvals.map((approval) => approvalCard(approval, (decision) => {
        setTimeout(() => refreshApprovals().catch(complain), 300);
        return follow((watch) => call("approvals.decide", { id: approval.id, decision }, { watch, signal }));
      }));
    });

  // What others add to the session, such as a sub-agent, shows up here too.
  async function keepCurrent() {
    for (; !signal.aborted; await pause(2500)) {
      if (turns > 0 || (document.hidden && version !== "unknown")) continue;
      const page = await insist(() => call("sessions.page", { ...target, unless: version }), signal);
      if (turns > 0 || page.version === version) continue;
      version = page.version;
      fill(log, page.before > 0 && earlier(page.before), page.lines.map((line) => lineOf(agent, line)), page.pending && said(page.pending.text));
      if (!log.firstChild) add(log, empty(t("Nothing has been said yet. Write a message below, or `/help` for the commands.")));
      log.append(waiting);
      log.scrollTop = log.scrollHeight;
      if (page.pending) turn(page.pending.id, page.pending.text || "…").catch(complain);
    }
  }

  async function showSessions() {
    const load = async (offset = 0) => (await call("sessions.list", { agent, limit: pageSize, offset })).sessions ?? [];
    dialog(t("Conversations"), paged(await load(), (_, loaded) => load(loaded),
      (each) => item(h("a", { href: `#chat/${encodeURIComponent(each.key)}` }, nameOf(each.key)), dotted(when(each.updatedAt), t("{} entries", count(each.entries)))),
      t("There are none yet. Write a message to start one.")));
  }

  add(tools, nameOf(session) !== "main" && h("span", "badge", nameOf(session).slice(0, 32)), agentPicker(), button(t("Conversations"), showSessions),
    button(t("New"), () => (location.hash = `chat/agent:${agent}:web-${new Date().toISOString().slice(0, 19).replaceAll(":", "")}`)));
  add(body, log, box.element);
  if (matchMedia("(pointer: fine)").matches) box.text.focus();
  return keepCurrent();
}

/** @param {string} key */
const nameOf = (key) => key.replace(/^agent:[^:]*:/, "");
