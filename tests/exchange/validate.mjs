// Prints the errors in each document on stdin. The first argument is the folder with node_modules.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

const { Parser } = createRequire(join(process.argv[2], "x.js"))("@asyncapi/parser");
const parser = new Parser();
const errors = {};
for (const [name, text] of Object.entries(JSON.parse(readFileSync(0, "utf8")))) {
  const { document, diagnostics } = await parser.parse(text);
  errors[name] = diagnostics.filter((one) => one.severity === 0).map((one) => `${one.path.join("/")}: ${one.message}`);
  if (!document && errors[name].length === 0) errors[name].push("no document");
}
console.log(JSON.stringify(errors));
