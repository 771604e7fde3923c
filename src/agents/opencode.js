import { execFile } from "node:child_process";

const headless = process.argv.includes("run");

function hook(event, payload) {
  const cwd = `${import.meta.dirname}/../..`;
  return new Promise((done) => {
    const child = execFile("sh", ["-c", commands[event]], { cwd }, (_, out) => done(out));
    child.stdin?.on("error", () => {}).end(JSON.stringify({ ...payload, source: "new", headless }));
  }).then((out) => JSON.parse(out || "{}"));
}

// OpenCode 1
async function server({ client, directory: cwd }) {
  const turns = new Map();

  async function ask(event, session_id, loop_count) {
    const { text, systemMessage: message } = await hook(event, { session_id, cwd, loop_count });
    if (message) client.tui.showToast({ body: { message, variant: "warning", duration: 15000 } });
    return text;
  }

  async function onMessage({ sessionID: id }, { message, parts }) {
    const last = turns.get(id);
    if (last?.sent && last.sent === parts[0]?.text) return;
    const { data } = await client.session.get({ path: { id } });
    if (!data || data.parentID) return;
    turns.set(id, { message, count: 0 });
    const text = await ask(last ? "prompt" : "start", id);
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
    const text = await ask("stop", id, turn.count);
    if (!text) return;
    const { agent, model } = turn.message;
    turns.set(id, { message: turn.message, count: turn.count + 1, sent: text });
    await client.session.promptAsync({ path: { id }, body: { agent, model, parts: [{ type: "text", text }] } });
  }

  return { "chat.message": onMessage, event: onEvent };
}

// OpenCode 2
async function setup({ session, location }) {
  if (!session) return;
  const counts = new Map();

  async function tell(event, sessionID, loop_count) {
    const { text } = await hook(event, { session_id: sessionID, cwd: location.directory, loop_count });
    counts.set(sessionID, event === "stop" ? loop_count + 1 : 0);
    if (text) await session.synthetic({ sessionID, text, resume: false });
  }

  await session.hook("prompt", async ({ sessionID }) => {
    if ((await session.get({ sessionID })).parentID) return;
    await tell(counts.has(sessionID) ? "prompt" : "start", sessionID);
  });
  await session.hook("experimental.idle", async ({ sessionID }) => {
    if (counts.has(sessionID)) await tell("stop", sessionID, counts.get(sessionID));
  });
}

export default { id: "routines", server, setup };
