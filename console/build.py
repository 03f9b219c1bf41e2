"""Type-check and bundle the console into the server's package: `python -m console.build [--check]`."""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path

from tests import node

STATIC = node.ROOT / "reference_server/sessionwire_server/surfaces/console/static"
# What ends up in the bundle. Each is pinned, even if only another one imports it, so that builds agree.
LIBRARIES = (
    "@fontsource-variable/inter",
    "@preact/signals",
    "@preact/signals-core",
    "devlop",
    "entities",
    "highlight.js",
    "linkify-it",
    "lowlight",
    "markdown-it",
    "mdurl",
    "preact",
    "punycode.js",
    "uc.micro",
)
_OPTIONS = {
    "entryPoints": [
        {"in": f"console/src/{name}", "out": "console"} for name in ("main.tsx", "styles/index.css")
    ],
    "outdir": "out",
    "tsconfig": "console/tsconfig.json",
    "bundle": True,
    "minify": True,
    "format": "esm",
    "target": ["es2022", "chrome120", "firefox120", "safari17"],
    "loader": {".woff2": "file"},
    "assetNames": "[name]",
    "legalComments": "none",
    "banner": {"js": "// Built from console/src. The notices of its libraries are in licenses.txt."},
    "metafile": True,
}
_BUNDLE = "console.log(JSON.stringify(require('esbuild').buildSync(JSON.parse(process.argv[1])).metafile))"


def build() -> dict[str, bytes]:
    """The files of static/, by name."""
    installed = node.install("esbuild", *LIBRARIES)
    # The sources are copied beside node_modules, where both tools look for it.
    with tempfile.TemporaryDirectory(dir=installed) as scratch:
        stage = Path(scratch)
        for folder in ("console", "generated/typescript/src"):
            shutil.copytree(node.ROOT / folder, stage / folder)
        node.tsc("--project", "console", cwd=stage)
        report = json.loads(node.run("node", "--eval", _BUNDLE, json.dumps(_OPTIONS), cwd=stage))
        files = [*(stage / "out").iterdir(), stage / "console/src/index.html", stage / "console/src/icon.svg"]
        built = {path.name: path.read_bytes() for path in files}
    if unpinned := _packages(report) - set(LIBRARIES):
        raise SystemExit(f"add {', '.join(sorted(unpinned))} to LIBRARIES and to package.json")
    notices = (_notice(installed / "node_modules" / name) for name in sorted(_packages(report)))
    return {**built, "licenses.txt": f"\n{'-' * 80}\n\n".join(notices).encode()}


def stale(built: dict[str, bytes], folder: Path = STATIC) -> list[str]:
    found = {path.name: path.read_bytes() for path in folder.iterdir() if not path.name.startswith(".")}
    return sorted(name for name in built.keys() | found.keys() if built.get(name) != found.get(name))


def _packages(report: dict) -> set[str]:
    inputs = (name for output in report["outputs"].values() for name in output["inputs"])
    paths = (name.rpartition("node_modules/")[2].split("/") for name in inputs if "node_modules/" in name)
    return {"/".join(parts[: 2 if parts[0].startswith("@") else 1]) for parts in paths}


def _notice(package: Path) -> str:
    about = json.loads((package / "package.json").read_text(encoding="utf-8"))
    licence = min(path for path in package.iterdir() if path.name.lower().startswith("licen"))
    return f"{about['name']} {about['version']}\n\n{licence.read_text(encoding='utf-8').strip()}\n"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m console.build", description=__doc__)
    parser.add_argument(
        "--check", action="store_true", help="write nothing, and exit 1 if the bundle is stale"
    )
    check = parser.parse_args().check
    try:
        built = build()
    except AssertionError as failure:  # how `node.run` reports what a tool printed
        print(failure, file=sys.stderr)
        return 2
    names = stale(built)
    if check and names:
        print(f"the console is stale ({', '.join(names)}): run `nox -s console`", file=sys.stderr)
        return 1
    for name in names:
        if name in built:
            (STATIC / name).write_bytes(built[name])
        else:
            (STATIC / name).unlink()
    print(f"rebuilt {', '.join(names)}" if names else "the console is up to date")
    return 0


if __name__ == "__main__":
    sys.exit(main())
