// Times generated guards against Zod on the same parsed frames, and prints CPU seconds per frame.
const assert = require("node:assert");
const { readFileSync } = require("node:fs");
const { pathToFileURL } = require("node:url");

// Zod is ten times slower until V8 has optimised it, which takes more than a second.
const WARM_UP_ROUNDS = 10;

const [zodFolder, index, rounds] = process.argv.slice(2);
const { z } = require(`${zodFolder}/node_modules/zod`);

/** Zod as a person would write it: unions told apart by their tag, and unknown fields let through. */
function toZod(root) {
  const named = {};
  const resolve = (schema) => (schema.$ref ? resolve(root.$defs[nameIn(schema)]) : schema);
  const nameIn = (schema) => decodeURIComponent(schema.$ref.split("/").pop());
  const tags = (schema, key) => {
    const { oneOf, anyOf, properties } = resolve(schema);
    return (oneOf ?? anyOf)?.flatMap((one) => tags(one, key)) ?? [resolve(properties?.[key] ?? {}).const];
  };

  function union(members) {
    if (members.length === 2 && members[1].type === "null") return convert(members[0]).nullable();
    let first = resolve(members[0]);
    while (first.oneOf ?? first.anyOf) first = resolve((first.oneOf ?? first.anyOf)[0]);
    const key = Object.keys(first.properties ?? {}).find((key) => {
      const values = members.flatMap((member) => [...new Set(tags(member, key))]);
      return !values.includes(undefined) && new Set(values).size === values.length;
    });
    return key ? z.discriminatedUnion(key, members.map(convert)) : z.union(members.map(convert));
  }

  function convert(schema) {
    if (schema.$ref) {
      const name = nameIn(schema);
      if (!named[name]) {
        named[name] = z.lazy(() => named[name]); // seen only by a type that holds itself
        named[name] = convert(root.$defs[name]);
      }
      return named[name];
    }
    if (schema.oneOf ?? schema.anyOf) return union(schema.oneOf ?? schema.anyOf);
    if (schema.items) return z.array(convert(schema.items));
    if (schema.prefixItems) return z.tuple(schema.prefixItems.map(convert));
    if ("const" in schema) return z.literal(schema.const);
    if (schema.enum) return z.literal(schema.enum);
    if (schema.type !== "object") return z.fromJSONSchema(schema);
    if (schema.additionalProperties) return z.record(z.string(), convert(schema.additionalProperties));
    const fields = Object.entries(schema.properties ?? {}).map(([name, field]) => [
      name,
      schema.required?.includes(name) ? convert(field) : convert(field).optional(),
    ]);
    return (schema.additionalProperties === false ? z.strictObject : z.object)(Object.fromEntries(fields));
  }

  return convert(root);
}

function secondsPerFrame(sides, contender) {
  const start = process.cpuUsage();
  let [count, accepted, spent] = [0, 0, 0];
  while (spent < 0.3e6) {
    for (const { frames, [contender]: accepts } of sides) {
      for (let pass = 0; pass < 500; pass++) {
        for (let i = 0; i < frames.length; i++) if (accepts(frames[i])) accepted++;
      }
      count += 500 * frames.length;
    }
    const { user, system } = process.cpuUsage(start);
    spent = user + system;
  }
  assert.equal(accepted, count);
  return spent / 1e6 / count;
}

import(pathToFileURL(index)).then((protocol) => {
  const sides = Object.entries(JSON.parse(readFileSync(0, "utf8"))).map(([guard, { schema, frames }]) => {
    const parser = toZod(schema);
    const side = { frames, guards: protocol[guard], zod: (frame) => parser.safeParse(frame).success };
    for (const frame of frames) assert(!side.guards({ ...frame, type: 1 }) && !side.zod({ ...frame, type: 1 }));
    return side;
  });
  const times = { guards: [], zod: [] };
  for (let round = -WARM_UP_ROUNDS; round < Number(rounds); round++) {
    for (const name in times) {
      const seconds = secondsPerFrame(sides, name);
      if (round >= 0) times[name].push(seconds);
    }
  }
  console.log(JSON.stringify(times));
});
