// A job's slots, for the pages that show them.

import { call } from "./api.js";
import { h } from "./dom.js";
import { badge, button, dialog, facts, item, pageSize } from "./ui.js";
import { dotted, duration, t, when } from "./words.js";

/** @import { Run } from "../types.js" */

/** @param {string} job Empty is all. @returns {(last?: Run) => Promise<Run[]>} */
export const runsOf = (job) => async (last) => (await call("cron.runs", { job, before: last?.id, limit: pageSize })).runs ?? [];

/** @param {Run} run */
const took = (run) => run.finishedAt && run.startedAt && duration(Date.parse(run.finishedAt) - Date.parse(run.startedAt));

/** @param {Run} run */
export const runItem = (run) =>
  item(button(run.name || run.jobId, () => showRun(run), "title"),
    dotted(when(run.startedAt ?? run.slot), took(run), run.reason, run.steps?.map((step) => `${step.name} ${step.status === "ok" ? "✓" : `(${t(step.status)})`}`).join(", ")),
    badge(run.status));

/** @param {Run} run */
export function showRun(run) {
  dialog(run.name || run.jobId,
    facts([[t("Outcome"), badge(run.status)], [t("Reason"), run.reason], [t("Due"), when(run.slot)], [t("Took"), took(run)],
      [t("Delivery"), dotted(run.delivery && t(run.delivery), run.deliveryError)]]),
    run.steps?.length ? h("ol", "list", run.steps.map((step) => item(step.name,
      [dotted(duration(step.durationMs ?? 0), step.attempts > 1 && t("{} attempts", step.attempts), step.reason, step.deliveryError), step.output && h("pre", {}, step.output)],
      badge(step.status)))) : run.output && h("pre", {}, run.output));
}
