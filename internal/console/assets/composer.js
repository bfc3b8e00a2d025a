// Where a message is written, and its files are chosen.

import { fill, h, icon } from "./dom.js";
import { button, complain, toast } from "./ui.js";
import { t } from "./words.js";

const maxBytes = 20 << 20;

/** @param {File} file @returns {Promise<{name: string, data: string}>} */
const encoded = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.addEventListener("load", () => resolve({ name: file.name, data: String(reader.result).replace(/^.*?base64,/, "") }));
    reader.addEventListener("error", () => reject(reader.error));
    reader.readAsDataURL(file);
  });

/** @param {string} key Under which a draft is kept. @param {(text: string, files: {name: string, data: string}[]) => Promise<void>} send @param {() => unknown} stop */
export function composer(key, send, stop) {
  /** @type {File[]} */
  let files = [];
  const chips = h("div", "row");
  const text = h("textarea", { rows: 1, "aria-label": t("Message"), placeholder: t("Write a message, or /help") }, sessionStorage.getItem(key));
  const chooser = h("input", { type: "file", multiple: true, hidden: true });
  const stopper = button(t("Stop"), stop, "danger");
  stopper.hidden = true;

  /** @param {File[]} chosen */
  function choose(chosen) {
    if (chosen.reduce((sum, file) => sum + file.size, 0) > maxBytes) return toast(t("The files of one message may hold 20 MB."), "bad");
    files = chosen;
    fill(chips, files.map((file) => button([file.name, " ", icon("close")], () => choose(files.filter((other) => other !== file)), "small", t("Remove {}", file.name))));
  }

  /** @param {Event} event */
  async function submit(event) {
    event.preventDefault();
    const [words, chosen] = [text.value.trim(), files];
    if (!words && chosen.length === 0) return;
    sessionStorage.setItem(key, (text.value = ""));
    choose([]);
    try {
      await send(words, await Promise.all(chosen.map(encoded)));
    } catch (error) {
      if (error instanceof Error && error.name === "AbortError") return;
      text.value ||= words; // it was refused, so it is not lost
      choose(chosen);
      complain(error);
    }
  }

  chooser.addEventListener("change", () => {
    choose([...files, ...(chooser.files ?? [])]);
    chooser.value = "";
  });
  text.addEventListener("input", () => sessionStorage.setItem(key, text.value));
  text.addEventListener("paste", (event) => choose([...files, ...(event.clipboardData?.files ?? [])]));
  // The Enter that accepts a Chinese word sends nothing. Safari has ended the composition by then, and marks that key as 229.
  text.addEventListener("keydown", (event) => event.key === "Enter" && !event.shiftKey && !event.isComposing && event.keyCode !== 229 && submit(event));
  const element = h("form", { class: "composer", onsubmit: submit }, chips, chooser,
    button(icon("attach"), () => chooser.click(), "quiet", t("Attach files")), text, stopper, h("button", "primary", t("Send")));
  return { element, text, stopper };
}
