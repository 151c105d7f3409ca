// Lists and calls through the console with the TypeScript SDK, and prints what it got.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const [kind, base, token, binary] = process.argv.slice(2);
const url = new URL("/mcp", base);
const options = { requestInit: { headers: { Authorization: `Bearer ${token}` } } };
const transports = {
  "streamable-http": () => new StreamableHTTPClientTransport(url, options),
  sse: () => new SSEClientTransport(url, options),
  stdio: () => new StdioClientTransport({ command: binary, args: ["connect"], env: { CONSOLE_URL: base, CONSOLE_TOKEN: token } }),
};

const client = new Client({ name: "typescript", version: "1" }, { capabilities: { elicitation: {} } });
client.setRequestHandler(ElicitRequestSchema, () => ({ action: "accept", content: { name: "Ada" } }));
await client.connect(transports[kind]());

const call = async (name, args, extra) => console.log(JSON.stringify(await client.callTool({ name, arguments: args }, undefined, extra)));
console.log((await client.listTools()).tools.map((tool) => tool.name).join(" "));
console.log("prompts:", (await client.listPrompts()).prompts.length);
console.log((await client.listResources()).resources.map((resource) => resource.uri).join(" "));
await call("everything__echo", { message: "from TypeScript" });
await call("everything__trigger-elicitation-request", {});
await call("everything__trigger-long-running-operation", { duration: 0.6, steps: 3 }, { onprogress: ({ progress }) => console.log("progress", progress) });
await client.close();
