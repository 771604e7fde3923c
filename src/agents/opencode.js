import { execFile } from "node:child_process";

const cwd = `${import.meta.dirname}/../..`;
const headless = process.argv.includes("run");

async function server({ client, directory }) {
  const turns = new Map();

  async function hook(event, session_id, fields) {
    const output = await new Promise((done) => {
      const child = execFile("sh", ["-c", commands[event]], { cwd }, (_, out) => done(out));
      const payload = { session_id, cwd: directory, headless, ...fields };
      child.stdin?.on("error", () => {}).end(JSON.stringify(payload));
    });
    const { text, systemMessage: message } = JSON.parse(output || "{}");
    if (message) client.tui.showToast({ body: { message, variant: "warning", duration: 15000 } });
    return text;
  }

  async function onMessage({ sessionID: id }, { message, parts }) {
    const last = turns.get(id);
    if (last?.sent && last.sent === parts[0]?.text) return;
    const { data } = await client.session.get({ path: { id } });
    if (!data || data.parentID) return;
    turns.set(id, { message, count: 0 });
    const text = await hook(last ? "prompt" : "start", id, { source: "new" });
    const ids = { id: `prt_${message.id.slice(4)}`, sessionID: id, messageID: message.id };
    if (text) parts.push({ ...ids, type: "text", text, synthetic: true });
  }

  async function onEvent({ event }) {
    const id = event.properties?.sessionID;
    const turn = turns.get(id);
    // `opencode run` exits when the turn ends.
    if (!turn || turn.ended || headless) return;
    if (event.type === "session.error") turn.ended = true;
    if (event.type !== "session.idle") return;
    turn.ended = true;
    const text = await hook("stop", id, { loop_count: turn.count });
    if (!text) return;
    const { agent, model } = turn.message;
    turns.set(id, { message: turn.message, count: turn.count + 1, sent: text });
    await client.session.promptAsync({ path: { id }, body: { agent, model, parts: [{ type: "text", text }] } });
  }

  return { "chat.message": onMessage, event: onEvent };
}

export default { id: "routines", server };
