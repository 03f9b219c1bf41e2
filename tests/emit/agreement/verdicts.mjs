// Reads {package: [[side, text], ...]}. Prints each frame written back, or null where it is refused.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const answers = {};
for (const [name, frames] of Object.entries(JSON.parse(readFileSync(0, "utf8")))) {
  const protocol = await import(pathToFileURL(`dist/${name}/typescript/src/index.js`));
  answers[name] = frames.map(([side, text]) => {
    try {
      return JSON.stringify(side === "client" ? protocol.parseCommand(text) : protocol.parseEvent(text));
    } catch (error) {
      if (error instanceof protocol.ValidationError) return null;
      throw error;
    }
  });
}
console.log(JSON.stringify(answers));
