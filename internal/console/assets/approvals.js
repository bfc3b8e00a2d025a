import { h } from "./dom.js";
import { button } from "./ui.js";
import { dotted, t, when } from "./words.js";

/** @import { Approval } from "../types.js" */

/** Spells out the characters that could hide part of a text. @param {string} text */
export const visible = (text) =>
  text.replaceAll(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, (c) => `<U+${(c.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0")}>`);

/** @param {Approval} approval @param {(decision: string) => unknown} decide */
export function approvalCard(approval, decide) {
  const broad = (approval.always ?? []).filter((rule) => !rule.startsWith("command ")).map((rule) => rule.slice(rule.indexOf(" ") + 1));
  return h("div", "card waiting stack",
    h("p", {}, h("strong", {}, t("Needs your approval")), ": ", approval.reason),
    h("pre", {}, visible(approval.command)),
    h("p", "muted small wrap", dotted(approval.agent, approval.from, t("until {}", when(approval.expiresAt)),
      broad.length > 0 && t("Always allows any use of {}", broad.join(", ")))),
    h("div", "row",
      button(t("Allow once"), () => decide("allow-once"), "primary"),
      approval.always && button(t("Always"), () => decide("allow-always")),
      button(t("Deny"), () => decide("deny"), "danger")));
}
