// The scenarios of test_relay.py, for the TypeScript client. They share a server, so each has its own jobs.
import assert from "node:assert/strict";
import { Client, ConnectionLost, TimeoutError } from "./dist/client.js";
import { ValidationError } from "./dist/index.js";

const address = JSON.parse(process.argv[2]);
const next = async (client) => (await client[Symbol.asyncIterator]().next()).value;

async function play(options, scenario) {
  const client = await new Client(address, { reconnect: () => 0, ...options }).connect();
  await scenario(client).finally(() => client.close());
}

async function seen(client, count) {
  const events = [];
  for await (const event of client) {
    if (events.push(event.job ? event.job + event.n : (event.value ?? event.type)) === count) break;
  }
  return events;
}

await play({ handshake: (client) => client.login() }, async (client) => {
  for (const job of "abc") {
    await client.print({ job, text: "x" });
    await client.follow({ job, after: 0 });
  }
  await client.print({ job: "b", text: "x" });
  assert.equal((await client.follow({ job: "unknown", after: 0 })).ok, false);
  client.forgetStream("output", "c");
  await client.history();
  await assert.rejects(client.drop({ code: 4000 }), { name: "ConnectionLost", sent: true });
  const sent = (await client.history()).commands.map(({ type, job, after }) => [type, job, after].join());
  assert.deepEqual(sent, ["drop,,", "login,,", "follow,a,10", "follow,b,20"]);
  assert.deepEqual(await seen(client, 8), ["a10", "b10", "c10", "b20", "a20", "result", "b30", "result"]);

  await client.erase({ job: "a" });
  await assert.rejects(client.drop({ code: 4000 }), ConnectionLost);
  await assert.rejects(next(client), /refused to resume `output`/);
  assert.deepEqual(await seen(client, 2), ["result", "b40"]);
});

await play({ maxBuffer: 1000 }, async (client) => {
  await client.print({ job: "slow", text: "" });
  await client.follow({ job: "slow", after: 0 });
  const text = "x".repeat(1000);
  await client.print({ job: "slow", text });
  await assert.rejects(client.print({ job: "slow", text }), /1000 bytes of events are unread/);
  await assert.rejects(client.login(), { sent: false });
  assert.deepEqual(await seen(client, 3), ["slow10", "slow20", "slow30"]);
});

await play({}, async (client) => {
  await assert.rejects(client.take({ value: "late" }, { timeoutMs: 20 }), TimeoutError);
  assert.equal(await client.take({ value: "unanswered", silent: true }), undefined);
  await assert.rejects(client.take({ value: NaN }), ValidationError);
  await assert.rejects(client.follow({ job: 7, after: 0 }), /job must be/);
  const numbers = [0, -1, 24, -300, 70_000, 2 ** 40, 1.5, -0.25, 2 ** -24, 100_000.5, 0.1];
  const value = { long: "é😀".repeat(50_000), numbers, none: null, yes: true, ["__proto__"]: [] };
  assert.deepEqual((await client.take({ value })).value, value);

  const good = { type: "question", question: "q" };
  await client.echo({ frames: [{ type: "lines", items: [{ type: "new" }, { type: "line" }, good] }, 7] });
  await assert.rejects(next(client), /job is missing/);
  assert.deepEqual(await next(client), good);
  await assert.rejects(next(client), ValidationError);
  await assert.rejects(client.echo({ id: 99, frames: [{ type: "result", id: 99 }] }), /ok is missing/);
});

const question = (request) => (request.question === "q" ? { type: "answer", text: "yes" } : assert.fail("no idea"));
await play({ answers: { question } }, async (client) => {
  await client.echo({ frames: [{ type: "question", question: "q" }, { type: "ping" }] });
  assert.deepEqual((await seen(client, 2)).sort(), ["pong", "q: yes"]);
  await client.echo({ frames: [{ type: "question", question: "bad" }] });
  await assert.rejects(next(client), /no idea/);

  const waiting = assert.rejects(client.take({ value: 1 }), /the client is closed/);
  await client.close();
  await waiting;
  assert.deepEqual(await seen(client, 1), []);
});

let attempts = 0;
await play({ reconnect: () => (++attempts < 3 ? 0 : undefined) }, async (client) => {
  for (const _ of "123") await assert.rejects(client.drop({ code: 4000 }), ConnectionLost);
  await assert.rejects(next(client), ConnectionLost);
  assert.equal(attempts, 3);
});

await assert.rejects(play({ handshake: () => assert.fail("wrong password") }), /wrong password/);

let stuck;
const isStuck = new Promise((resolve) => (stuck = resolve));
const hanging = new Client(address, { handshake: (client) => client.drop({ code: 4000 }).catch(() => new Promise(stuck)) });
const connecting = assert.rejects(hanging.connect(), /the client is closed/);
await isStuck;
await Promise.all([hanging.close(), connecting]);
console.log("done");
