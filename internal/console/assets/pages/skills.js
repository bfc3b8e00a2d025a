import { call } from "../api.js";
import { visible } from "../approvals.js";
import { add, fill, h } from "../dom.js";
import { badge, button, card, complain, dialog, facts, field, form, item, list, live, pageSize, paged, shares, toast } from "../ui.js";
import { dotted, t, when } from "../words.js";

/** @import { Page, Permissions, Proposal, Skill } from "../../types.js" */

/** @param {Page} page */
export default function skills({ body, tools, signal, agent, agentPicker }) {
  const [proposals, routed, all] = [h("div"), h("div", { class: "stack", "aria-live": "polite", hidden: true }), h("div")];
  const filter = h("input", { type: "search", "aria-label": t("Filter the skills"), placeholder: t("Filter the skills"), oninput: () => refreshSkills().catch(complain) });
  add(tools, agentPicker());
  add(body,
    h("div", "grid",
      card(t("Try a message"), form("row", t("Route it"), route, field(t("What would the router do with…"), h("input", { name: "text", required: true }))), routed),
      card(t("Proposals"), proposals)),
    card(t("All skills"), filter, all));

  /** @param {Record<string, string>} values */
  async function route({ text }) {
    const [result] = await call("skills.route", { agent, texts: [text], top: 4 });
    /** @type {Record<string, string>} */
    const decisions = { run: t("Runs a command, with no model"), load: t("Loads the skill"), suggest: t("Suggests skills to the model"), none: t("Uses no skill") };
    routed.hidden = false;
    fill(routed, h("p", {}, h("strong", {}, decisions[result.decision]), h("span", "muted", ` · ${result.reason}`)),
      shares(result.skills.map(({ name, score }) => [name, Math.max(score, 0), score.toFixed(2)])));
  }

  let shownAtOnce = pageSize;
  /** @type {() => Promise<void>} */
  const refreshSkills = live(all, signal,
    async () => (await call("skills.list", { agent })).skills.filter((each) => `${each.name} ${each.description}`.toLowerCase().includes(filter.value.toLowerCase())),
    (found) => paged(found.slice(0, shownAtOnce), async (_, loaded) => found.slice(loaded, (shownAtOnce = loaded + pageSize)), skillItem,
      t("No skill matches. Add one with `pinza skills install`.")), 15_000);

  const refreshProposals = live(proposals, signal, () => call("workshop.list", { agent }), (report) =>
    list(report.proposals.filter(({ status }) => status !== "applied" && status !== "rejected").map((each) =>
      item(button(each.name, () => review(each), "title"), when(each.createdAt), badge(each.status))), t("None waits. Say `/learn` in a chat to have the agent propose a skill.")));

  /** @param {Skill} skill */
  function skillItem(skill) {
    const toggle = h("input", { type: "checkbox", role: "switch", class: "switch", "aria-label": skill.name, checked: !skill.disabled });
    toggle.addEventListener("change", () => call("skills.enable", { agent, name: skill.name, on: toggle.checked }).then(refreshSkills, (error) => {
      toggle.checked = !toggle.checked;
      complain(error);
    }));
    const unused = !skill.eligible && !skill.disabled;
    return item(button(skill.name, () => showSkill(skill), "title"), unused ? skill.reason : skill.description,
      unused && badge(skill.quarantined ? "quarantined" : "not in use"), toggle);
  }

  /** @param {Skill} skill */
  async function showSkill(skill) {
    const permissions = h("div", "stack");
    const named = { agent, name: skill.name };
    dialog(skill.name, h("p", {}, skill.description),
      facts([[t("Status"), skill.eligible ? badge("in use") : skill.reason], [t("Source"), skill.source], [t("File"), skill.location],
        [t("Command"), skill.command && `/${skill.command}`], [t("Model"), skill.model], [t("Warnings"), skill.warnings?.join("; ")]]),
      h("h3", {}, t("Permissions")), permissions);
    /** @param {{show?: boolean, revoke?: boolean}} change */
    async function grant(change) {
      const { granted, proposed } = await call("skills.grant", { ...named, ...change });
      const [has, needs] = [described(granted), described(proposed)];
      fill(permissions, facts([[t("May use"), has || t("Only ordinary work")], [t("Seems to need"), needs]]), h("div", "row",
        needs && !skill.quarantined && button(t("Grant it"), () => grant({}), "primary"), has && button(t("Revoke what was granted"), () => grant({ revoke: true }), "danger")));
    }
    await grant({ show: true });
  }

  /** @param {Proposal} proposal */
  async function review({ id, name, status }) {
    const { changes, findings, permissions } = await call("workshop.inspect", { id });
    /** @param {"workshop.apply" | "workshop.reject"} op */
    const decide = (op) => async () => {
      await call(op, { id });
      opened.close();
      toast(op === "workshop.apply" ? t("Applied.") : t("Rejected."));
      await Promise.all([refreshProposals(), refreshSkills()]);
    };
    const opened = dialog(name,
      status === "stale" && h("p", "notice warn", t("The skill has changed since this was proposed. Reject it, and ask the agent again.")),
      findings.map((each) => h("p", `notice ${each.severity === "critical" ? "bad" : "warn"}`, `${each.file}:${each.line}: ${each.reason}`)),
      changes.map((change) => [h("h3", "wrap", dotted(change.path, t(change.kind))), diff(change.diff ?? "")]),
      facts([[t("Scan"), findings.length === 0 && t("Nothing was found")], [t("Applying it grants"), described(permissions) || t("Only ordinary work")]]),
      h("div", "row", status !== "stale" && button(t("Apply"), decide("workshop.apply"), "primary"), button(t("Reject"), decide("workshop.reject"), "danger")));
  }
}

/** @param {Permissions} p */
const described = (p) => dotted(p.network && t("the network"), p.read?.length && t("reading {}", p.read.join(", ")),
  p.write?.length && t("writing {}", p.write.join(", ")), p.env?.length && t("the variables {}", p.env.join(", ")));

/** @param {string} unified */
const diff = (unified) => h("pre", "diff", visible(unified).trimEnd().split("\n").slice(2).map((line) =>
  h("span", { "+": "good", "-": "bad", "@": "muted" }[line[0]] ?? "", line)));
