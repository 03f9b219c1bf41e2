"""A spec as it was at a git ref."""

import os
import posixpath
import re
import subprocess
from pathlib import Path

from sessionwire.spec.problems import Location, SpecError, mistake

_REFERENCE = re.compile(rb"""\$ref["']?\s*:\s*["']?([^#"'\s,}]+)""")


def copy_at_ref(ref: str, path: Path, into: Path) -> Path:
    """Write out the spec at `path` as `ref` has it, with the files that it refers to. Returns the copy."""
    path = path.resolve()
    folder = next(each for each in (path, *path.parents) if each.is_dir())
    top = _git(folder, "rev-parse", "--show-toplevel")
    if top is None:
        raise _absent(ref, f"no such file, folder or bundled spec, and {folder} is in no git repository")
    root = Path(os.fsdecode(top.rstrip(b"\n")))
    tree = _git(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{tree}}")
    if tree is None:
        raise _absent(ref, "no such file, folder, bundled spec or git ref")
    revision, inside = tree.decode().strip(), path.relative_to(root).as_posix()
    listing = (
        _git(root, "--literal-pathspecs", "ls-tree", "-rz", "--name-only", revision, "--", inside) or b""
    )
    names = [os.fsdecode(name) for name in listing.split(b"\0") if name]
    wanted = [name for name in names if name == inside or name.lower().endswith((".yaml", ".yml"))]
    if not wanted:
        raise _absent(ref, f"there is no spec at {inside} in this ref")
    for name in wanted:
        copy = (into / name).resolve()
        content = (
            _git(root, "cat-file", "blob", f"{revision}:{name}")
            if copy.is_relative_to(into.resolve())
            else None
        )
        if content is not None:
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(content)
            targets = (os.fsdecode(target) for target in _REFERENCE.findall(content))
            referred = {posixpath.normpath(posixpath.join(posixpath.dirname(name), each)) for each in targets}
            wanted += sorted(referred.difference(wanted))
    return into / inside


def _absent(ref: str, message: str) -> SpecError:
    return mistake(Location(ref), "not-found", message)


def _git(folder: Path, *arguments: str) -> bytes | None:
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=False)
    except (OSError, ValueError):
        return None
    return done.stdout if done.returncode == 0 else None
