"""Compiles a spec's TypeScript and asks it for verdicts."""

import json

from sessionwire.emit import typescript
from sessionwire.spec import load
from tests import node

STRICTEST = [
    "--noUnusedLocals",
    "--noUnusedParameters",
    "--noUncheckedIndexedAccess",
    "--exactOptionalPropertyTypes",
    "--noImplicitOverride",
    "--noFallthroughCasesInSwitch",
    "--verbatimModuleSyntax",
]
JUDGE = """
import { readFileSync } from "node:fs";
import * as protocol from "./dist/index.js";

const verdicts = JSON.parse(readFileSync(0, "utf8")).map(([sender, text]) => {
  const [parse, guard] =
    sender === "client"
      ? [protocol.parseCommand, protocol.isCommand]
      : [protocol.parseEvent, protocol.isServerEvent];
  try {
    if (!guard(parse(text))) throw new Error(`the guard refuses what was parsed: ${text}`);
    return null;
  } catch (error) {
    if (!(error instanceof protocol.ValidationError)) throw error;
    if (!error.reason.startsWith("is not JSON") && guard(JSON.parse(text))) throw error;
    return { path: error.path, message: error.message };
  }
});
console.log(JSON.stringify(verdicts));
"""


def spec_from(folder, **sections):
    """JSON is YAML, and spares the tests any doubt about quoting."""
    head = {"sessionwire": 1, "name": "probe", "version": "1.0.0", "transport": {"kind": "websocket"}}
    path = folder / "probe.yaml"
    text = json.dumps(head | sections, indent=1, ensure_ascii=False)
    path.write_text("".join(c if c.isprintable() or c == "\n" else f"\\U{ord(c):08x}" for c in text), "utf-8")
    return load(path)


def write(spec, folder):
    for path, text in typescript.emit(spec).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")


def build(spec, folder):
    write(spec, folder)
    node.tsc(*STRICTEST, cwd=folder)
    (folder / "judge.mjs").write_text(JUDGE, encoding="utf-8")
    return folder


def verdicts(package, texts):
    """For each (sender, text): None if it is valid, or else the error's path and message."""
    return json.loads(node.run("node", "judge.mjs", cwd=package, input=json.dumps(list(texts))))
