"""Turns AsyncAPI 2 or 3, or JSON Schema, into the text of a spec."""

import os
from dataclasses import dataclass
from pathlib import Path

from sessionwire.spec.importing.asyncapi import read_asyncapi
from sessionwire.spec.importing.draft import Draft
from sessionwire.spec.importing.repair import loadable
from sessionwire.spec.importing.schemas import read_schemas
from sessionwire.spec.importing.writer import write
from sessionwire.spec.model import Spec
from sessionwire.spec.problems import Location, Problem, mistake
from sessionwire.spec.read.schema_documents import keys_of


@dataclass(frozen=True)
class Imported:
    text: str
    spec: Spec
    """What `text` loads as."""
    notes: tuple[Problem, ...]
    """Whatever was left out or carried loosely, each at its place in the source."""


def import_file(path: Path) -> Imported:
    """Raises `SpecError` if the file cannot be read, or is of neither format."""
    try:
        draft = Draft()
        root = draft.importer.documents.open(os.path.normpath(path))
        (read_asyncapi if "asyncapi" in keys_of(root.node) else read_schemas)(root, draft)
        draft.notes.found += draft.importer.liberties()
        text, spec = loadable(write(draft), draft.notes, root.node.at)
    except RecursionError:
        raise mistake(Location(str(path)), "too-deep", "these schemas are nested too deeply") from None
    return Imported(text, spec, tuple(sorted(set(draft.notes.found))))
