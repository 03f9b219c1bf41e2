"""What a new spec starts from: a small protocol to edit, and a JSON Schema for the editor."""

import json
from importlib.resources import files

from sessionwire.starter.editor import editor_schema

SCHEMA_FILE = "sessionwire.schema.json"
"""JSON, because a folder spec takes every YAML file in the folder for a part of itself."""


def starter_spec(name: str) -> str:
    """`name` must be a valid name for a protocol."""
    spec = files(__name__).joinpath("starter.yaml").read_text(encoding="utf-8")
    reads_as_text = name.lower() not in ("true", "false", "null")
    return spec.replace("\nname: chat\n", f"\nname: {name if reads_as_text else json.dumps(name)}\n")


def schema_text() -> str:
    return json.dumps(editor_schema(), indent=2) + "\n"
