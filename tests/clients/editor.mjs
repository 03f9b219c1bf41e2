// The TypeScript client of ACP, over stdio. Run with `agent`, it is the other end.
import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { Client } from "acp-protocol/client";
import { agent } from "./agent.js";

if (process.argv[2] === "agent") {
  createInterface(process.stdin).on("line", agent(console.log));
} else {
  const answers = { "fs/read_text_file": ({ params }) => ({ content: params.path }) };
  const client = await new Client([process.execPath, process.argv[1], "agent"], { answers }).connect();
  await assert.rejects(client.authenticate({ methodId: "m" }), { name: "RpcError", code: -32000, data: "m" });
  assert.equal(await client.sessionCancel({ sessionId: "s" }), undefined);
  assert.deepEqual(await client.sessionPrompt({ sessionId: "s", prompt: [] }), { stopReason: "end_turn" });
  await client.close();
  for await (const event of client) console.log(event.params.update.content.text);

  const failing = await new Client([process.execPath, "-e", "process.stdin.on('data', () => process.exit(3))"]).connect();
  await assert.rejects(failing.sessionwireProbe(), /exited with status 3/);
  await assert.rejects(new Client(["./no-such-program"]).connect(), /could not connect.*ENOENT/);
}
