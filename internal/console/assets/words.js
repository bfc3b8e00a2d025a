// The console's language. The English text is the key to the Spanish one.

export const language = localStorage.getItem("language") ?? document.documentElement.lang;
document.documentElement.lang = language;

/** @type {Record<string, string>} */
const dictionary = language === "es" ? (await import("./es.js")).default : {};
const locale = navigator.language.startsWith(language) ? navigator.language : language;

/** @param {string} text @param {(string | number)[]} values For each {} in turn. */
export const t = (text, ...values) => (dictionary[text] ?? text).replaceAll("{}", () => String(values.shift()));

/** @param {number} n */
export const count = (n) => n.toLocaleString(locale, { notation: n >= 100_000 ? "compact" : "standard", maximumFractionDigits: 1 });

/** @param {number} usd */
export const money = (usd) => `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;

/** @param {number} ms */
export const duration = (ms) => (ms < 1000 ? `${Math.round(ms)} ms` : ms < 120_000 ? `${count(ms / 1000)} s` : `${count(ms / 60_000)} min`);

/** @param {string} time */
export const day = (time) => new Date(time).toLocaleDateString(locale, { day: "numeric", month: "short" });

/** @param {string} time */
export function when(time) {
  const [date, now] = [new Date(time), new Date()];
  const clock = date.toLocaleTimeString(locale, { hour: "2-digit", minute: "2-digit" });
  if (date.toDateString() === now.toDateString()) return clock;
  return `${date.getFullYear() === now.getFullYear() ? day(time) : date.toLocaleDateString(locale, { dateStyle: "medium" })}, ${clock}`;
}

/** @param {(string | false | 0 | null | undefined)[]} parts */
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");
