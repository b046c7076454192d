// Drives a server with one of the official SDK's clients, and prints what it saw as JSON.
//
//   node mcp_client.mjs old|new PLAN
//
// PLAN has the server's `command` and `args`, and `calls`. A call with `cancelAt` is aborted when
// its progress has that text. The clients validate every result against the tool's output schema.
import { Client as NewClient } from "@modelcontextprotocol/client";
import { StdioClientTransport as NewTransport } from "@modelcontextprotocol/client/stdio";
import { Client as OldClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as OldTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const isNew = process.argv[2] === "new";
const plan = JSON.parse(process.argv[3]);
const identity = { name: "test", version: "1" };
const client = isNew
  ? new NewClient(identity, { versionNegotiation: { mode: "auto" } })
  : new OldClient(identity);
const transport = new (isNew ? NewTransport : OldTransport)({ ...plan.server, env: process.env });
const seen = { errors: [], results: [] };
client.onerror = (error) => seen.errors.push(String(error));

async function call({ cancelAt, ...parameters }) {
  const controller = new AbortController();
  const progress = [];
  const onprogress = (step) => {
    progress.push(step);
    if (cancelAt && step.message?.includes(cancelAt)) controller.abort();
  };
  const options = { onprogress, signal: controller.signal, timeout: 280_000 };
  try {
    const result = await (isNew
      ? client.callTool(parameters, options)
      : client.callTool(parameters, undefined, options));
    return { ...result, progress };
  } catch (error) {
    return { thrown: error.message, wasCancelled: controller.signal.aborted };
  }
}

await client.connect(transport);
seen.revision = isNew ? client.getNegotiatedProtocolVersion() : null;
seen.server = client.getServerVersion();
seen.instructions = client.getInstructions();
seen.tools = (await client.listTools()).tools;
for (const each of plan.calls) seen.results.push(await call(each));
await client.close();
console.log(JSON.stringify(seen));
