"""How fast code is generated, and how fast generated guards run, as ratios to peers in the same run.

Run `python -m benchmarks.generation`. docs/performance.md has the method and the last results.
"""

import argparse
import json
import os
import random
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from sessionwire.spec import load
from sessionwire.spec.examples import Examples
from sessionwire.spec.schema import frames_schema
from tests import node
from tests.emit.typescript_harness import build

HERE = Path(__file__).parent
TYPES = 150
FIELDS = [
    *("string", "integer", "number", "boolean", "string | null", "string[]", "map<integer>"),
    {"type": "integer", "minimum": 0},
    {"type": "string", "minLength": 1, "maxLength": 200},
    {"type": "string", "pattern": "^[a-z][a-z0-9-]*$"},
]


def sample_spec(size: int) -> dict:
    """`size` named types: a tenth are enums, a tenth commands, a fifth events and the rest records."""
    rng = random.Random(0)
    tenth = size // 10
    types = {f"Kind{n}": {"enum": ["low", "middle", "high", f"other{n}"]} for n in range(tenth)}

    def record(uses: list[str]) -> dict:
        shapes = [*rng.sample(FIELDS, 4), f"Kind{rng.randrange(tenth)}", *uses]
        fields = {f"someField{n}{'?' * (rng.random() < 0.3)}": shape for n, shape in enumerate(shapes)}
        return {"description": "One of the things that this protocol speaks of.", "fields": fields}

    for n in range(3 * tenth):
        types[f"Part{n}"] = record([])
        types[f"Item{n}"] = record([f"Part{n}{rng.choice(['', '[]'])}"])
    messages = [record([f"Item{n}"]) for n in range(3 * tenth)]
    return {
        "sessionwire": 1,
        "name": "sample",
        "version": "1.0.0",
        "types": types,
        "commands": {f"do_{n}": message for n, message in enumerate(messages[:tenth])},
        "events": {f"did_{n}": message for n, message in enumerate(messages[tenth:])},
    }


def modelina_input(spec_file: Path) -> dict:
    """The same types in draft 7, the latest JSON Schema that Modelina reads."""
    sides = [frames_schema(load(spec_file), side) for side in ("client", "server")]
    named = {name: {"title": name} | schema for side in sides for name, schema in side["$defs"].items()}
    assert len(named) >= TYPES * 0.98, "Modelina generates only what the root refers to"
    root = {"title": "Frame", "oneOf": [one for side in sides for one in side["anyOf"]], "definitions": named}
    text = json.dumps({"$schema": "http://json-schema.org/draft-07/schema#", **root})
    return json.loads(text.replace("#/$defs/", "#/definitions/"))


def cpu_seconds(command: list, folder: Path) -> float:
    """User and system time of a whole process that writes `folder/out` from nothing."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    # An installed package has its bytecode compiled; a checkout gets it from the warm-up run.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "pyc")}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, cwd=folder, env=environment, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    for suffix in ("py", "ts"):
        written = "".join(path.read_text("utf-8") for path in (folder / "out").rglob(f"*.{suffix}"))
        assert written.count("class " if suffix == "py" else "interface ") >= TYPES * 0.9, command
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def time_generation(folder: Path, rounds: int) -> dict[str, list[float]]:
    commands = {}
    for name, size in ("ours", TYPES), ("tenfold", TYPES * 10):
        (folder / f"{name}.yaml").write_text(json.dumps(sample_spec(size), indent=1))
        targets = ["--target", "python", "--target", "typescript", "--out", "out"]
        commands[name] = [sys.executable, "-m", "sessionwire", "generate", f"{name}.yaml", *targets]
    (folder / "schema.json").write_text(json.dumps(modelina_input(folder / "ours.yaml")))
    commands["modelina"] = ["node", HERE / "modelina.cjs", node.install("@asyncapi/modelina")]
    for name in "ours", "modelina":  # Warms the caches up.
        cpu_seconds(commands[name], folder)
    runs = [{name: cpu_seconds(commands[name], folder) for name in commands} for _ in range(rounds)]
    return {name: [run[name] for run in runs] for name in commands}


def time_guards(folder: Path, rounds: int) -> dict[str, list[float]]:
    """Seconds per value, on an example of each of the canonical protocol's commands and events."""
    spec = load("sessionwire")
    examples = Examples(spec)
    sides = {
        guard: {
            "schema": frames_schema(spec, side),
            "frames": [
                frame
                for message in spec.messages(side).values()
                for frame in message.shape.examples or [examples.of(message.shape)]
            ],
        }
        for guard, side in (("isCommand", "client"), ("isServerEvent", "server"))
    }
    package = build(spec, folder / "package")
    script = [HERE / "guards.cjs", node.install("zod"), package / "dist/index.js", rounds]
    return json.loads(node.run("node", *script, input=json.dumps(sides)))


def spread(values: list[float]) -> str:
    return f"{statistics.median(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def meets(label: str, over: list[float], under: list[float], least: float = 0, most: float = 1e9) -> bool:
    """Prints the median of the ratios of each round, and whether it is within the target."""
    ratios = [a / b for a, b in zip(over, under, strict=True)]
    met = least <= statistics.median(ratios) <= most
    target = f"at least {least}" if least else f"at most {most}"
    print(f"{label}: {spread(ratios)}; target {target}: {'met' if met else 'MISSED'}")
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as folder:
        seconds, guards = time_generation(Path(folder), rounds), time_guards(Path(folder), rounds)
    for name, values in seconds.items():
        print(f"generate, {name}: {spread(values)} CPU seconds")
    for name, values in guards.items():
        print(f"validate, {name}: {spread([value * 1e9 for value in values])} CPU nanoseconds a frame")
    met = [
        meets(f"{TYPES} types, ours / Modelina", seconds["ours"], seconds["modelina"], most=0.5),
        meets(f"{TYPES * 10} types / {TYPES} types", seconds["tenfold"], seconds["ours"], most=12),
        meets("Zod / our guards", guards["zod"], guards["guards"], least=5),
    ]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
