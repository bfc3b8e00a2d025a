import { call } from "../api.js";
import { approvalCard } from "../approvals.js";
import { add, h, svg } from "../dom.js";
import { badge, card, item, list, live, shares, toast } from "../ui.js";
import { count, day, dotted, duration, money, t, when } from "../words.js";

/** @import { Day, Incident, Operations, Page } from "../../types.js" */

/** @param {Page} page */
export default function overview({ body, signal }) {
  const [approvals, charts, health, incidents, spending] = [h("div", "stack"), h("div", "grid"), h("div"), h("div"), h("div", "stack")];
  add(body, approvals, charts, h("div", "grid", card(t("Health"), health), h("div", "stack", card(t("Incidents"), incidents), card(t("Spending today"), spending))));
  const refresh = live(approvals, signal, () => call("approvals.list", {}), (report) => {
    approvals.hidden = report.approvals.length === 0;
    return report.approvals.map((approval) => approvalCard(approval, async (decision) => {
      toast((await call("approvals.decide", { id: approval.id, decision })).reply.slice(0, 300));
      await refresh();
    }));
  });
  live(charts, signal, () => call("trends", { days: 14 }), ({ days }) => drawCharts(days), 15_000);
  live(health, signal, () => call("status", {}), drawHealth, 8000);
  live(incidents, signal, () => call("health.incidents", 6), (report) => list((report.incidents ?? []).map(drawIncident),
    t("None on record. `pinza service install` sets up the watchdog that keeps this list.")), 8000);
  live(spending, signal, () => call("usage", { days: 1 }), drawSpending, 15_000);
}

/** @param {Day[]} days */
function drawCharts(days) {
  /** @param {(each: Day) => number} of */
  const total = (of) => days.reduce((sum, each) => sum + of(each), 0);
  const [answered, spent, unpriced] = [total((each) => each.answered), total((each) => each.costUsd), total((each) => each.unpricedCalls)];
  const latest = days.findLast((each) => each.answered > 0);
  /** @param {number} share */
  const percent = (share) => `${Math.round(100 * share)}%`;
  const none = t("Send a message in Chat to start this chart.");
  return [
    chart(t("Spending"), spent || !unpriced ? money(spent) : "–", dotted(t("in 14 days"), unpriced > 0 && t("{} calls of unknown price", count(unpriced))), days, (each) => each.costUsd, money),
    chart(t("Response time"), latest ? duration(latest.medianMs) : "–", latest ? t("median on {}", day(latest.date)) : none, days, (each) => each.medianMs, duration),
    chart(t("Answered with no model"), answered ? percent(total((each) => each.noModel) / answered) : "–", answered ? t("of {} answers", count(answered)) : none,
      days, (each) => each.noModel / (each.answered || 1), percent),
  ];
}

/** @param {string} title @param {string} figure @param {string} note @param {Day[]} days @param {(each: Day) => number} of @param {(value: number) => string} format */
function chart(title, figure, note, days, of, format) {
  const most = Math.max(...days.map(of)) || 1;
  const labels = days.map((each) => `${day(each.date)}: ${format(of(each))}`);
  return card(title,
    h("div", {}, h("p", "figure", figure), h("p", "muted small", note)),
    h("div", {},
      svg("svg", { class: "chart", viewBox: `0 0 ${days.length * 20} 80`, preserveAspectRatio: "none", role: "img", "aria-label": labels.join("; ") }, days.map((each, i) => {
        const height = Math.max((80 * of(each)) / most, 2);
        return svg("rect", { class: of(each) ? "bar" : "bar none", x: i * 20 + 2, y: 80 - height, width: 16, height, rx: 2 }, svg("title", {}, labels[i]));
      })),
      h("div", "row ends muted small", h("span", {}, day(days[0].date)), h("span", {}, t("Today")))));
}

/** @param {Operations["status"][1]} status */
const drawHealth = (status) => list([
  item(t("Gateway"), t("{}, since {}", status.version, when(status.gateway.since)), badge("up")),
  item(t("Configuration"), status.config.error || status.config.warnings[0] || status.config.path,
    badge(status.config.error ? "error" : status.config.warnings.length > 0 ? "warning" : "ok")),
  ...(status.channels ?? []).map((each) => item(dotted(each.channel, each.account !== "default" && each.account), each.detail, badge(each.state))),
  ...status.agents.map((each) => item(t("Agent {}", each.id),
    dotted(each.model || t("no model"), t("{} skills", each.skills), each.sandbox.confined ? t("sandbox: {}", each.sandbox.method) : t("no sandbox")),
    badge(each.model && each.sandbox.confined ? "ok" : "warning"))),
  item(t("Queues"), t("{} messages waiting, {} replies undelivered", status.pendingMessages, status.undeliveredReplies), badge(status.undeliveredReplies > 0 ? "pending" : "ok")),
], "");

/** @param {Incident} incident */
const drawIncident = (incident) =>
  item(incident.check, dotted(when(incident.startedAt), incident.detail, incident.finding), badge(incident.endedAt ? "resolved" : "open"));

/** @param {Operations["usage"][1]} usage */
function drawSpending(usage) {
  const caps = (usage.budgets ?? []).flatMap((each) => [
    each.dailyUsd ? t("{}: {} of {}", each.agent || t("Daily cap"), money(each.spent.usd), money(each.dailyUsd)) : "",
    each.dailyTokens ? t("{}: {} of {}", each.agent || t("Daily cap"), count(each.spent.tokens), t("{} tokens", count(each.dailyTokens))) : "",
  ]).filter(Boolean);
  return [
    usage.models?.length ? shares(usage.models.map((each) => [each.name, each.input + each.output,
      dotted(t("{} tokens", count(each.input + each.output)), each.costUsd === null ? t("price unknown") : money(each.costUsd))])) : h("p", "muted", t("No model has been called today.")),
    h("p", "muted small", caps.length > 0 ? caps.join(" · ") : t("There is no cap. Set budget.dailyUsd in the configuration for one.")),
  ];
}
