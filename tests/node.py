"""Node for the tests: installs the packages pinned in package.json on demand, and runs scripts."""

import json
import shutil
import subprocess

from tests.cache import ROOT, cached_folder


def pins():
    return json.loads((ROOT / "package.json").read_text(encoding="utf-8"))["devDependencies"]


def install(*names):
    """A folder whose node_modules holds these packages, at the versions in package.json."""
    pinned = pins()
    manifest = json.dumps({"private": True, "dependencies": {name: pinned[name] for name in sorted(names)}})

    def fill(folder):
        (folder / "package.json").write_text(manifest, encoding="utf-8")
        run("npm", "install", "--no-audit", "--no-fund", "--no-package-lock", "--ignore-scripts", cwd=folder)

    return cached_folder("npm", manifest, fill)


def run(program, *args, cwd=None, input=None):
    """What the program printed. A failure shows all of its output."""
    path = shutil.which(program)
    assert path, f"these tests need `{program}` on PATH: install Node 20 or later"
    done = subprocess.run(
        [path, *map(str, args)], cwd=cwd, input=input, capture_output=True, encoding="utf-8", timeout=300
    )
    assert done.returncode == 0, f"{program} exited with {done.returncode}:\n{done.stdout}{done.stderr}"
    return done.stdout


def tsc(*args, cwd=None):
    return run("node", install("typescript") / "node_modules/typescript/bin/tsc", *args, cwd=cwd)
