// pizza's own event store, on a file. It answers calls as client.cjs does.
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const [modules, file] = process.argv.slice(2);
const source = `${modules}/@tomsun28/pizza/dist/src/core/event-store/sqlite-store.js`;
const { SqliteEventStore } = await import(pathToFileURL(source));
const store = new SqliteEventStore("ws_default", file);

for await (const line of createInterface({ input: process.stdin })) {
  const { writers, times, event } = JSON.parse(line);
  const write = async () => {
    for (let left = times; left--; ) await store.append(event);
  };
  const [before, began] = [store.size, performance.now()];
  await Promise.all(Array.from({ length: writers }, write));
  const seconds = (performance.now() - began) / 1000;
  console.log(JSON.stringify({ stored: store.size - before, seconds }));
}
