// The gateway's operations. Each answers with lines of JSON: events, and then a result or an error.

/** @import { Operations, TurnEvent } from "../types.js" */

/** The gateway did not answer, which is not the same as a refusal. */
export class Unreachable extends Error {}

const visit = new AbortController();

/** Ends every call and answers no more. After a sign-out each would be refused, and reload a page that is being left. */
export const hangUp = () => visit.abort();

/** @param {boolean} reachable */
const report = (reachable) => document.querySelector(".offline")?.toggleAttribute("hidden", reachable);

/** @param {ReadableStream<BufferSource>} body */
async function* frames(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", piece = await reader.read(); !piece.done; piece = await reader.read()) {
    const lines = (rest + piece.value).split("\n");
    rest = lines.pop() ?? "";
    yield* lines.map((line) => JSON.parse(line));
  }
}

/**
 * @template {keyof Operations} Op
 * @param {Op} op @param {Operations[Op][0]} input
 * @param {{watch?: (event: TurnEvent) => void, signal?: AbortSignal}} [options]
 * @returns {Promise<Operations[Op][1]>}
 */
export async function call(op, input, { watch, signal } = {}) {
  let last;
  try {
    const until = AbortSignal.any(signal ? [signal, visit.signal] : [visit.signal]);
    const response = await fetch(`/api/${op}`, { method: "POST", body: JSON.stringify(input), signal: until });
    if (response.status === 401) location.reload();
    if (response.status === 403) last = { error: await response.text() };
    for await (const frame of response.ok && response.body ? frames(response.body) : []) {
      if (frame.event) watch?.(frame.event);
      else last = frame;
    }
  } catch {
    signal?.throwIfAborted();
  }
  if (visit.signal.aborted) return new Promise(() => {});
  report(last && !last.gone);
  if (!last || last.gone) throw new Unreachable();
  if (last.error) throw new Error(last.error);
  return last.result;
}

/** @param {number} ms */
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Repeats what is safe to repeat, until the gateway is back.
 * @template T
 * @param {() => Promise<T>} attempt @param {AbortSignal} [signal]
 */
export async function insist(attempt, signal) {
  for (let wait = 300; ; wait = Math.min(2 * wait, 5000)) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof Unreachable)) throw error;
    }
    await pause(wait);
    signal?.throwIfAborted();
  }
}

/** An id that makes a request safe to repeat. randomUUID is missing on plain HTTP. */
export const newId = () => `web-${Date.now().toString(16)}-${crypto.getRandomValues(new Uint32Array(2)).join("")}`;
