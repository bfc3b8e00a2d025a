import { call, insist } from "../api.js";
import { add, fill, h } from "../dom.js";
import { graph } from "../graph.js";
import { badge, button, confirm, dialog, empty, facts, field, form, item, list, pageSize, paged, select, tabs, toast } from "../ui.js";
import { dotted, t, when } from "../words.js";

/** @import { Memory, Page } from "../../types.js" */

/** @type {Record<string, string>} */
const layers = { fact: t("Facts"), vector: t("Notes"), episode: t("Episodes"), procedure: t("Procedures"), graph: t("Connections") };

/** @param {Page} page */
export default async function memory({ body, tools, signal, agent, agentPicker }) {
  const [results, picture] = [h("div"), h("div")];
  const words = h("input", { type: "search", name: "words" });
  const layer = select({ name: "layer" }, [["", t("All")], ...Object.entries(layers)]);
  const entity = h("input", { name: "entity", required: true });
  add(tools, agentPicker());
  const searching = h("div", "card stack", form("row", t("Search"), search, field(t("Words, or a question"), words), field(t("Layer"), layer)), results);
  const exploring = h("div", "card stack", form("row", t("Show"), () => explore(entity.value), field(t("A person, place or thing"), entity)), picture);
  const views = tabs([["list", t("Memories")], ["graph", t("Graph")]], (view) => {
    [searching.hidden, exploring.hidden] = [view === "graph", view !== "graph"];
    return view === "graph" && explore(entity.value);
  });
  add(body, views, searching, exploring);

  /** @param {string} text */
  const find = (text) => call("memory.search", { agent, args: { texts: [text], scope: "all", layer: layer.value, limit: pageSize, peek: true } });
  // The first search loads the index, which can happen while the words are typed. A fault shows at the search itself.
  words.addEventListener("input", () => find(words.value).catch(() => {}), { once: true });

  async function search() {
    if (words.value.trim()) {
      const [found] = await find(words.value);
      fill(results, list((found.results ?? []).map(memoryItem), t("Nothing matches. Try other words, or another layer.")));
    } else {
      let cursor = 0;
      const next = async (limit = pageSize) => {
        const page = await call("memory.list", { agent, args: { layer: layer.value, limit, cursor } });
        cursor = page.next || 1;
        return page.memories ?? [];
      };
      fill(results, paged(await next(), () => next(), memoryItem, t("Nothing is remembered yet. Tell the agent something in Chat, or run `pinza memory import`.")));
    }
  }

  /** @param {Memory} each */
  const memoryItem = (each) => item(button(each.fidelity === "hash" ? t("(only a hash is left)") : each.text.slice(0, 240), () => showMemory(each.id), "title"),
    dotted(layers[each.layer], each.speaker, each.source, when(each.time), each.supersededBy && t("superseded")), badge(each.fidelity));

  /** @param {string} id */
  async function showMemory(id) {
    const it = await call("memory.show", { agent, args: id });
    /** @param {Promise<unknown>} change @param {string} done */
    async function after(change, done) {
      await change;
      opened.close();
      toast(done);
      await search();
    }
    async function forget() {
      const left = await call("memory.forget", { agent, args: id });
      const places = [...(left.files ?? []), ...(left.sessions ?? [])];
      await after(Promise.resolve(), t("Forgotten."));
      if (places.length > 0) dialog(t("Forgotten."), h("p", {}, t("These still hold the text, and are not read into memory again:")), h("pre", {}, places.join("\n")));
    }
    const opened = dialog(layers[it.layer], h("p", "wrap", it.text),
      facts([[t("Fidelity"), badge(it.fidelity)], [t("Source"), it.source], [t("Scope"), it.scope], [t("Time"), when(it.time)], [t("Importance"), it.importance.toFixed(2)],
        [t("Confidence"), it.confidence?.toFixed(2)], [t("Effectiveness"), it.effectiveness?.toFixed(2)], [t("Earlier"), it.history?.map((old) => h("p", {}, old.text))]]),
      form("row", t("Correct"), ({ text }) => after(call("memory.correct", { agent, args: it.relation ? { id, value: text } : { id, text } }), t("Corrected.")),
        field(it.relation ? `${it.entity} · ${it.relation}` : t("What is right"), h("input", { name: "text", required: true, value: it.relation ? it.value : it.text }))),
      h("div", "row",
        it.fidelity !== "full" && button(t("Promote to full text"), () => after(call("memory.promote", { agent, args: id }), t("Promoted."))),
        it.entity && button(t("Show in the graph"), () => {
          opened.close();
          entity.value = it.entity ?? "";
          views.querySelectorAll("button")[1].click();
        }),
        button(t("Forget"), () => confirm(t("This erases the memory for good, from every layer and from the archive."), t("Forget for good"), forget), "danger")));
  }

  /** @param {string} asked Empty is whoever was last connected. */
  async function explore(asked) {
    const name = asked || (await call("memory.list", { agent, args: { layer: "graph", limit: 1 } })).memories?.[0]?.entity;
    if (!name) return fill(picture, empty(t("No connections yet. Tell the agent who is who, such as “Ana is my sister”.")));
    const { edges } = await call("memory.graph", { agent, args: { entity: (entity.value = name), scope: "all", hops: 2, limit: 30 } });
    fill(picture, edges.length > 0 ? graph(name, edges, picture.clientWidth, explore) : empty(t("Nothing is connected to that name. Try one from Memories.")));
  }

  await insist(search, signal);
}
