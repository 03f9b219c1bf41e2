"""Loads a spec: merges its files, and reads each of its endpoints."""

from dataclasses import replace
from pathlib import Path
from types import MappingProxyType

from sessionwire.spec.model import (
    Spec,
)
from sessionwire.spec.problems import Location, Problems
from sessionwire.spec.read.documents import read_document
from sessionwire.spec.read.merging import LANGUAGE_VERSION, Merged, merge
from sessionwire.spec.read.sources import spec_files
from sessionwire.spec.read.spec import SpecReader


def load(source: str | Path) -> Spec:
    """Read a spec from a file, a folder or a bundled name. `SpecError` lists every mistake in it."""
    problems = Problems()
    files = spec_files(source)
    documents = []
    for path in files:
        with problems.collect():
            document = read_document(path, problems)
            document.entries()  # Refuses whatever is not a mapping.
            documents.append(document)
    merged = merge(documents, problems)
    if len(documents) < len(files):
        problems.raise_any()  # Names declared in an unreadable file would all look unknown.
    whole = Location(str(files[0] if len(files) == 1 else source))
    try:
        with problems.collect():
            spec = _read_endpoints(merged, problems, whole)
    except RecursionError:
        problems.add(whole, "too-deep", "the types of this spec are built on one another too deeply")
    problems.raise_any()
    return spec


def _read_endpoints(merged: Merged, problems: Problems, whole: Location) -> Spec:
    _require_header(merged, whole)
    owned = {
        name: f"it belongs to the endpoint `{owner}`"
        for owner, part in merged.parts.items()
        for name in part.tables["types"]
    }
    spec = SpecReader(merged, problems, owned).read()
    is_sound = not problems.found
    parts = {}
    paths = {spec.transport.path: "the spec"} if spec.transport.kind == "websocket" else {}
    for name, capability in spec.capabilities.items():
        if capability.transport is None:
            continue
        part, path = merged.parts[name], capability.transport.path
        if capability.transport.kind == "websocket":
            if path in paths:
                message = f"{paths[path]} already has a WebSocket at `{path}`; give this one another `path`"
                problems.add(part.header["transport"].at, "duplicate-route", message)
            paths[path] = f"`{name}`"
        # Its behaviour may lean on the parent's, whose mistakes it would repeat.
        part = part if is_sound else replace(part, behaviour=[])
        apart = f"the endpoint `{name}` has names of its own, so declare it there too"
        parts[name] = SpecReader(part, problems, owned | dict.fromkeys(spec.types, apart)).read(
            name=f"{spec.name}.{name}",
            version=spec.version,
            description=capability.description,
            discovery=spec.discovery,
            docs=spec.docs,
            capabilities=MappingProxyType({name: capability}),
            parent=spec,
        )
    return replace(spec, parts=MappingProxyType(parts))


def _require_header(merged: Merged, whole: Location) -> None:
    hints = " ".join(found.message for found in merged.problems.found)
    missing = [
        f"`{key}`"
        for key in ("sessionwire", "name", "version")
        if key not in merged.header and f"did you mean `{key}`" not in hints
    ]
    if missing:
        example = f"`sessionwire: {LANGUAGE_VERSION}`, `name: ticker`, `version: 1.0.0`"
        message = f"{', '.join(missing)} not given; a spec starts like {example}"
        merged.problems.add(whole, "missing-key", message)
