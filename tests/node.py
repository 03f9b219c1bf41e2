"""Node for the tests: installs the packages pinned in package.json on demand, and runs scripts."""

import hashlib
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
CACHE = ROOT / ".sessionwire" / "npm"


def install(*names):
    """A folder whose node_modules holds these packages, at the versions in package.json.

    The folder is filled under another name and then renamed, so parallel workers never see half of one.
    """
    pinned = json.loads((ROOT / "package.json").read_text(encoding="utf-8"))["devDependencies"]
    manifest = json.dumps({"private": True, "dependencies": {name: pinned[name] for name in sorted(names)}})
    folder = CACHE / hashlib.sha256(manifest.encode()).hexdigest()[:16]
    if folder.exists():
        return folder
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        staged = Path(scratch) / "staged"
        staged.mkdir()
        (staged / "package.json").write_text(manifest, encoding="utf-8")
        run("npm", "install", "--no-audit", "--no-fund", "--no-package-lock", "--ignore-scripts", cwd=staged)
        try:
            staged.rename(folder)
        except OSError:
            if not folder.exists():  # otherwise another worker got there first
                raise
    return folder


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
