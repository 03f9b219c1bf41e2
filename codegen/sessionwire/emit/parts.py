"""Where a target puts the files of a spec's parts."""

import re
from collections.abc import Callable, Collection, Iterable

from sessionwire.spec.model import Spec


def stems(names: Iterable[str], reserved: Collection[str] = ()) -> dict[str, str]:
    """A file name for each name, distinct even where case is ignored."""
    found: dict[str, str] = {}
    for name in names:
        stem = re.sub(r"[^a-z0-9_]+", "-", name.lower())
        while stem in reserved or stem in found.values():
            stem += "_"
        found[name] = stem
    return found


def with_parts(
    spec: Spec, files: Callable[[Spec], dict[str, str]], reserved: Collection[str] = ()
) -> dict[str, str]:
    """The spec's files, and those of each part in a folder of its own."""
    found = files(spec)
    for name, folder in stems(spec.parts, reserved).items():
        found |= {f"{folder}/{path}": text for path, text in files(spec.parts[name]).items()}
    return found
