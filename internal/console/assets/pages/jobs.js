import { call, newId } from "../api.js";
import { add, h } from "../dom.js";
import { runItem, runsOf, showRun } from "../runs.js";
import { badge, button, confirm, dialog, facts, feed, field, form, item, pageSize, paged, select, toast } from "../ui.js";
import { dotted, t, when } from "../words.js";

/** @import { Job, Page, Schedule } from "../../types.js" */

const units = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 };

/** @param {Schedule} s */
function typed(s) {
  const [unit, size] = Object.entries(units).find(([, ms]) => (s.everyMs ?? 0) % ms === 0) ?? ["s", 1000];
  return s.expr ?? s.at ?? `${(s.everyMs ?? 0) / size}${unit}`;
}

/** @param {Job} job */
const scheduleOf = ({ schedule: s }) => dotted(s.kind === "every" ? t("every {}", typed(s)) : s.kind === "at" ? when(s.at ?? "") : s.expr, s.tz);

/** As a shell would take it, since an edited command is run by one. @param {string} word */
const quoted = (word) => (/^[\w./:=@%+,-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** @param {Job} job */
function taskOf({ payload }) {
  const argv = payload?.argv ?? [];
  return payload?.message ?? payload?.text ?? (payload?.skill ? dotted(payload.skill, payload.command) : argv.length === 3 && /^sh -l?c$/.test(`${argv[0]} ${argv[1]}`) ? argv[2] : argv.map(quoted).join(" "));
}

/** @param {Page} page */
export default function jobs({ body, tools, signal, agent, agentPicker }) {
  const shown = h("div", "card");
  const builtin = h("input", { type: "checkbox", onchange: () => refresh() });
  add(tools, agentPicker(), button(t("Add a job"), () => edit({ id: "", name: "", enabled: true, agentId: agent, schedule: { kind: "cron", expr: "0 8 * * *" } }), "primary"));
  add(body, shown, h("label", "check muted", builtin, t("Show Pinza's own jobs too")));
  /** @type {() => Promise<void>} */
  const refresh = feed(shown, signal, async (/** @type {Job=} */ _, offset) => (await call("cron.list", { builtin: builtin.checked, offset, limit: pageSize })).jobs ?? [], jobItem,
    t("There are no jobs yet. Add one here, or tell the agent “remind me on Friday at 9”."));

  /** @param {Job} job */
  function jobItem(job) {
    return item([button(job.name || job.id, () => showJob(job), "title"), " ", job.enabled ? job.lastStatus && badge(job.lastStatus) : badge("paused")],
      dotted(scheduleOf(job), job.nextRun && t("next {}", when(job.nextRun)), job.steps && t("{} steps", job.steps.length)),
      button(t("Run"), async () => {
        showRun(await call("cron.run", { id: job.id, key: newId() }));
        await refresh();
      }),
      button(job.enabled ? t("Pause") : t("Resume"), () => call("cron.enable", { id: job.id, on: !job.enabled }).then(refresh)));
  }

  /** @param {Job} job */
  async function showJob(job) {
    const load = runsOf(job.id);
    const [{ nextRuns }, runs] = await Promise.all([call("cron.get", job.id), load()]);
    const remove = async () => {
      await call("cron.remove", job.id);
      opened.close();
      await refresh();
    };
    const opened = dialog(job.name || job.id,
      facts([[t("Schedule"), scheduleOf(job)], [t("Next runs"), nextRuns?.map(when).join(" · ")], [t("Does"), job.steps?.map(({ name }) => name).join(" → ") ?? taskOf(job)], [t("Agent"), job.agentId]]),
      job.origin ? h("p", "muted", t("This job comes from the configuration, and is edited there.")) : h("div", "row",
        button(t("Edit"), () => {
          opened.close();
          edit(job);
        }),
        button(t("Remove"), () => confirm(t("The job will not run again."), t("Remove the job"), remove), "danger")),
      h("h3", {}, t("History")), paged(runs, load, runItem, t("It has not run yet. Run tries it now.")));
  }

  /** @param {Job} job */
  function edit(job) {
    const kind = job.payload?.kind ?? "agentTurn";
    const simple = !job.steps && kind !== "skill"; // the others keep their work, and are changed with `pinza cron edit`
    const sendsTo = job.delivery?.mode === "none" ? "none" : [job.delivery?.channel, job.delivery?.to].filter(Boolean).join(":");
    /** @param {Record<string, string>} v */
    async function save(v) {
      const saved = { ...job, name: v.name };
      if (v.every !== job.schedule.kind || v.time !== typed(job.schedule) || v.zone !== (job.schedule.tz ?? "")) {
        saved.schedule = { kind: v.every, tz: v.zone, [v.every === "cron" ? "expr" : v.every]: v.time };
      }
      if (simple && (v.kind !== kind || v.task !== taskOf(job))) {
        saved.payload = { ...(v.kind === kind && job.payload), kind: v.kind,
          ...(v.kind === "command" ? { argv: ["sh", "-c", v.task] } : v.kind === "agentTurn" ? { message: v.task } : { text: v.task }) };
      }
      if (simple && (v.to !== sendsTo || !job.id)) saved.delivery = v.to === "none" ? { mode: "none" } : { mode: "announce", to: v.to };
      const { nextRuns } = await call(job.id ? "cron.edit" : "cron.add", saved);
      opened.close();
      toast(nextRuns?.length ? t("Saved. Next run: {}.", when(nextRuns[0])) : t("Saved."));
      await refresh();
    }
    const opened = dialog(job.id ? t("Edit the job") : t("Add a job"), form("stack", t("Save"), save,
      field(t("Name"), h("input", { name: "name", required: true, value: job.name, autofocus: true })),
      h("div", "row fields",
        field(t("Schedule"), select({ name: "every" }, [["cron", t("Cron, as in 0 8 * * *")], ["every", t("Every, as in 30m")], ["at", t("Once, as in 2h or 2027-01-31 09:00")]], job.schedule.kind)),
        field(t("When"), h("input", { name: "time", required: true, value: typed(job.schedule) })),
        field(t("Time zone"), h("input", { name: "zone", value: job.schedule.tz, placeholder: t("Yours") }))),
      simple && [
        field(t("Does"), select({ name: "kind" }, [["agentTurn", t("Asks the agent")], ["systemEvent", t("Tells the main session")], ["text", t("Sends a text")], ["command", t("Runs a shell command")]], kind)),
        field(t("Message or command"), h("textarea", { name: "task", required: true, rows: 3 }, taskOf(job))),
        field(t("Sends to"), h("input", { name: "to", value: sendsTo, placeholder: t("You. Or telegram:123, a URL, or none") })),
      ]));
  }
}
