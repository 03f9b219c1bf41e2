// Writes Pydantic models and TypeScript interfaces for ./schema.json to ./out, in one process.
const { readFileSync } = require("node:fs");
const modelina = require(`${process.argv[2]}/node_modules/@asyncapi/modelina`);

async function main() {
  const schema = () => JSON.parse(readFileSync("schema.json", "utf8"));
  const python = new modelina.PythonFileGenerator({ presets: [modelina.PYTHON_PYDANTIC_PRESET] });
  await python.generateToFiles(schema(), "out/python", {});
  const typescript = new modelina.TypeScriptFileGenerator({ modelType: "interface" });
  await typescript.generateToFiles(schema(), "out/typescript", {});
}

main();
