import { call } from "../api.js";
import { add, fill, h, svg } from "../dom.js";
import { badge, button, card, complain, confirm, dialog, facts, field, form, item, list, live, toast } from "../ui.js";
import { dotted, t, when } from "../words.js";

/** @import { Page, Pairing } from "../../types.js" */

/** @param {Page} page */
export default function channels({ body, tools, signal, agent, agentPicker }) {
  const [accounts, pairings, verdict] = [h("div"), h("div"), h("div", { "aria-live": "polite" })];
  add(tools, agentPicker(), button(t("Link WhatsApp"), () => linkWhatsApp(signal).then(refreshAccounts), "primary"));
  add(body, h("div", "grid", card(t("Accounts"), accounts), card(t("People"), pairings)),
    card(t("Try the auto-responder"), h("p", "muted", t("This judges a message by the rules. Nothing is sent or recorded.")),
      form("row", t("Try it"), explain,
        field(t("Message"), h("input", { name: "text", required: true })), field(t("Sender"), h("input", { name: "sender", value: "Ana" })),
        field(t("Group id"), h("input", { name: "chat", placeholder: "-100123" })), field(t("Topic id"), h("input", { name: "thread" }))), verdict));

  const refreshAccounts = live(accounts, signal, async () => ((await call("status", {})).channels ?? []).map(({ channel, account, state, detail }) => ({ channel, account, state, detail })),
    (all) => list(all.map((each) => item(dotted(each.channel, each.account !== "default" && each.account), each.detail, badge(each.state))),
      t("None yet. Link WhatsApp above, or run `pinza config set channels.telegram.botToken TOKEN`.")));

  /** @type {() => Promise<void>} */
  const refreshPeople = live(pairings, signal, () => call("pairing.list", {}), ({ requests, approved }) =>
    list([...(requests ?? []).map(requestItem), ...(approved ?? []).map(approvedItem)], t("Nobody is waiting. A stranger who writes to the bot gets a code, and appears here.")));

  /** @param {Pairing} who */
  const requestItem = (who) => item(who.name || who.id, dotted(who.from.channel, who.id, t("code {}", who.code), when(who.createdAt)),
    button(t("Approve"), async () => {
      const { owner } = await call("pairing.approve", { channel: who.from.channel, account: who.from.account, code: who.code, notify: true });
      toast(owner ? t("Approved, and made the owner, as there was none.") : t("Approved."));
      await refreshPeople();
    }, "primary"));

  /** @param {Pairing} who */
  const approvedItem = (who) => item(who.name || who.id, dotted(who.from.channel, who.id), button(t("Revoke"), () =>
    confirm(t("They will need a new code to write again."), t("Revoke access"), () => call("pairing.revoke", { channel: who.from.channel, sender: who.id }).then(refreshPeople)), "danger"));

  /** @param {Record<string, string>} values */
  async function explain({ text, sender, chat, thread }) {
    const event = new TextEncoder().encode(JSON.stringify({ text, sender, chat_id: chat || "-1", thread_id: thread || undefined }));
    const judged = await call("responder.explain", { agent, stdin: btoa(Array.from(event, (byte) => String.fromCodePoint(byte)).join("")) });
    fill(verdict, facts([[t("Decision"), h("strong", {}, judged.respond ? t("It would answer") : t("It would stay silent"))], [t("Reason"), judged.reason],
      [t("Topic"), judged.topic && dotted(judged.topic, judged.score.toFixed(2))], [t("Reply"), judged.reply], [t("Warnings"), judged.warnings?.join("; ")]]));
  }
}

/** @param {AbortSignal} leaving */
async function linkWhatsApp(leaving) {
  const closed = new AbortController();
  const code = h("div", "muted", t("Asking WhatsApp for a code…"));
  const opened = dialog(t("Link WhatsApp"), h("p", {}, t("On the phone, open WhatsApp › Settings › Linked devices › Link a device, and scan this.")), code);
  opened.element.addEventListener("close", () => closed.abort());
  const linked = await call("whatsapp.login", {}, {
    signal: AbortSignal.any([leaving, closed.signal]),
    watch: ({ text }) => call("qr", text ?? "").then((rows) => fill(code, qr(rows)), complain),
  }).finally(opened.close);
  toast(linked.changed ? t("Linked {}.", linked.number ?? "") : t("{} is linked already.", linked.number ?? ""));
}

/** @param {string[]} rows A 1 is a dark module. */
function qr(rows) {
  const path = rows.flatMap((row, y) => [...row].map((module, x) => (module === "1" ? `M${x} ${y}h1v1h-1z` : ""))).join("");
  return svg("svg", { class: "qr", viewBox: `-4 -4 ${rows.length + 8} ${rows.length + 8}`, role: "img", "aria-label": t("QR code") }, svg("path", { d: path }));
}
