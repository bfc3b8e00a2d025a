// A coding agent on the official ACP SDK. What it does depends on the words of its task.
import { appendFileSync, readdirSync, writeFileSync } from "node:fs";
import { Readable, Writable } from "node:stream";

const acp = await import(`${process.env.MODULES}/@agentclientprotocol/sdk/dist/v1/stable/acp.js`);
const { agent, client } = acp.methods;
const note = (line) => appendFileSync(`${process.env.HOME}/coder.log`, `${line}\n`);
let cancel = () => {};

async function work({ params, client: peer }) {
  const { sessionId } = params;
  const task = params.prompt[0].text;
  const update = (change) => peer.notify(client.session.update, { sessionId, update: change });
  const say = (text) => update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
  const may = async (kind, path) => {
    const toolCallId = kind + path;
    await update({ sessionUpdate: "tool_call", toolCallId, kind, title: `${kind} ${path}`, locations: [{ path }], rawInput: { path } });
    const options = ["allow_always", "allow_once", "reject_once"].map((name) => ({ optionId: name, name, kind: name }));
    const { outcome } = await peer.request(client.session.requestPermission, { sessionId, toolCall: { toolCallId }, options });
    return outcome.optionId === "allow_once";
  };
  const cancelled = new Promise((resolve) => (cancel = resolve));
  note(`pid ${process.pid} in [${readdirSync(".")}]: ${task}`);
  await say("Looking.");
  if (task.includes("crash")) {
    console.error("out of cheese");
    process.exit(3);
  }
  if (task.includes("forever")) {
    await cancelled;
    note("cancelled");
    return { stopReason: "cancelled" };
  }
  if (task.includes("from scratch") && (await may("edit", "SKILL.md"))) {
    writeFileSync("SKILL.md", "---\nname: tides\ndescription: Built anew.\n---\nSteps.\n");
  }
  const read = await may("read", "notes.txt");
  const changed = task.includes("mend") && (await may("edit", "mended.txt"));
  if (changed) writeFileSync("mended.txt", "mended");
  await say(`Read: ${read}. `);
  await say(`Changed: ${changed}.`);
  return { stopReason: "end_turn" };
}

acp
  .agent({ name: "coder" })
  .onRequest(agent.initialize, () => ({ protocolVersion: acp.PROTOCOL_VERSION, agentCapabilities: {} }))
  .onRequest(agent.session.new, () => ({ sessionId: "one" }))
  .onRequest(agent.session.prompt, work)
  .onNotification(agent.session.cancel, () => cancel())
  .connect(acp.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
