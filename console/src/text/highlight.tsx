import bash from "highlight.js/lib/languages/bash";
import c from "highlight.js/lib/languages/c";
import css from "highlight.js/lib/languages/css";
import diff from "highlight.js/lib/languages/diff";
import go from "highlight.js/lib/languages/go";
import ini from "highlight.js/lib/languages/ini";
import java from "highlight.js/lib/languages/java";
import javascript from "highlight.js/lib/languages/javascript";
import json from "highlight.js/lib/languages/json";
import python from "highlight.js/lib/languages/python";
import ruby from "highlight.js/lib/languages/ruby";
import rust from "highlight.js/lib/languages/rust";
import sql from "highlight.js/lib/languages/sql";
import typescript from "highlight.js/lib/languages/typescript";
import xml from "highlight.js/lib/languages/xml";
import yaml from "highlight.js/lib/languages/yaml";
import { createLowlight } from "lowlight";
import type { ComponentChild } from "preact";

const LONGEST_HIGHLIGHTED = 20_000;
const lowlight = createLowlight({
  bash, c, css, diff, go, ini, java, javascript, json, python, ruby, rust, sql, typescript, xml, yaml,
});

type Node = ReturnType<typeof lowlight.highlight>["children"][number];

export function highlight(text: string, lang: string): ComponentChild {
  if (text.length > LONGEST_HIGHLIGHTED || !lowlight.registered(lang)) return text;
  return lowlight.highlight(lang, text).children.map(draw);
}

function draw(node: Node): ComponentChild {
  if (node.type !== "element") return node.type === "text" && node.value;
  return <span class={[node.properties["className"]].flat().join(" ")}>{node.children.map(draw)}</span>;
}
