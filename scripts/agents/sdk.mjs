// The official SDK's client against `routines mcp`, in both eras of the protocol. Usage: sdk.mjs SDK_FOLDER
import assert from "node:assert/strict";
import { createRequire } from "node:module";

const load = createRequire(`${process.argv[2]}/`);
const { Client } = load("@modelcontextprotocol/client");
const { StdioClientTransport } = load("@modelcontextprotocol/client/stdio");

// Each era has a routine of its own, so neither can pass on the other's result.
const eras = [
  { revision: "2025-11-25", mode: "legacy", routine: "quick", finding: /FRESH_FINDING/ },
  { revision: "2026-07-28", mode: { pin: "2026-07-28" }, routine: "slow", finding: /LATE_FINDING/ },
];

for (const { revision, mode, routine, finding } of eras) {
  const client = new Client({ name: "test", version: "0" }, { versionNegotiation: { mode } });
  const call = async (name, values = {}, isError = false) => {
    const result = await client.callTool({ name, arguments: values });
    assert.equal(result.isError ?? false, isError, result.content[0].text);
    return result.content[0].text;
  };
  let id;
  const checks = {
    async connects() {
      await client.connect(new StdioClientTransport({ command: "routines", args: ["mcp"] }));
      assert.equal(client.getNegotiatedProtocolVersion(), revision);
    },
    async "lists the five tools"() {
      const names = (await client.listTools()).tools.map((tool) => tool.name);
      assert.deepEqual(names.sort(), ["CronCreate", "CronDelete", "CronList", "RoutinesRun", "RoutinesStatus"]);
    },
    async "CronCreate gives an id"() {
      id = (await call("CronCreate", { cron: "0 9 * * *", prompt: "A_PROMPT" })).match(/id: ([0-9a-f]{8})/)[1];
    },
    async "CronList shows the task"() {
      assert.match(await call("CronList"), new RegExp(`${id}.*A_PROMPT`, "s"));
    },
    async "CronDelete removes it, and a second try is a tool error"() {
      await call("CronDelete", { id });
      assert.doesNotMatch(await call("CronList"), /A_PROMPT/);
      await call("CronDelete", { id }, true);
    },
    async "RoutinesRun gives the finding"() {
      assert.match(await call("RoutinesRun", { name: routine }), finding);
    },
    async "RoutinesStatus remembers it"() {
      assert.match(await call("RoutinesStatus"), finding);
    },
  };
  for (const [name, check] of Object.entries(checks)) {
    try {
      await check();
      console.log(`ok   sdk, ${revision}: ${name}`);
    } catch (error) {
      console.log(`FAIL sdk, ${revision}: ${name}: ${error.message.replace(/\s+/g, " ")}`);
      process.exitCode = 1;
    }
  }
  await client.close();
}
