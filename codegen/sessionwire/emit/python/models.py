"""Writes the models module, with datamodel-code-generator's Pydantic model classes and its formatter.

They are filled from the spec's shapes rather than by its JSON Schema parser, whose reading of a schema
differs from a validator's on `1.0`, on `true` against `1`, on patterns and on limits beside a `$ref`.
"""

import json
import re
import textwrap
from collections import defaultdict
from typing import Any

from datamodel_code_generator.format import PythonVersion, apply_builtin_formatter
from datamodel_code_generator.model.pydantic_v2 import BaseModel, DataModelField
from datamodel_code_generator.model.type_alias import TypeAlias, TypeAliasTypeBackport
from datamodel_code_generator.reference import Reference
from datamodel_code_generator.types import DataType
from pydantic import MISSING

from sessionwire.emit.python.annotations import source
from sessionwire.emit.python.declarations import Alias, Attribute, Class
from sessionwire.emit.python.names import IMPORTS, Namespace, snake
from sessionwire.spec.model import Spec
from sessionwire.spec.shapes import Shape

LINE_LENGTH = 110

_PLAIN_LINE = re.compile(r'    (""".+"""|\w+: [^\']+)')
_SIMPLE_ALIAS = re.compile(r"^(    \w+: .*, Field\(alias=)'([\w-]+)'(\)\](?: = .*)?)$", re.MULTILINE)
_WORD = re.compile(r"\w+")
_STRING = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""")


def models_module(spec: Spec, declared: list[Class | Alias], runtime: str) -> str:
    blocks = [_class(item) if isinstance(item, Class) else _alias(item) for item in declared]
    body = "\n\n\n".join([*map(_formatted, blocks), _close_codes(spec)])
    used = {"IntEnum"}.union(*map(_names_used, declared))
    imports = [
        f"from {module.replace('.', runtime)} import {', '.join(needed)}"
        for module, names in IMPORTS.items()
        if (needed := [name for name in names if name in used])
    ]
    head = [
        '"""The types, messages and close codes of the protocol."""',
        "",
        "from __future__ import annotations",
    ]
    gap = "\n\n" if body.startswith(("class ", "@")) else "\n"
    return format_code("\n".join([*head, *imports, ""])) + f"{gap}{body}\n"


def _names_used(item: Class | Alias) -> set[str]:
    if isinstance(item, Alias):
        code = [item.annotation, "TypeAliasType" if item.is_recursive else "TypeAlias"]
    else:
        code = [*item.limits, _base(item), "ConfigDict" * item.shape.strict]
        for one in item.attributes:
            code += [one.annotation, "MISSING" * (not one.field.required)]
            code.append("Annotated Field" * (one.name != one.field.name))
    return set(_WORD.findall(_STRING.sub(" ", " ".join(code))))


def _formatted(block: str) -> str:
    """The formatter takes longer than all else together, so it is spared a class that is plain and fits."""
    head, *lines = block.strip().splitlines()
    if head.startswith("class ") and all(_is_plain(line) for line in lines) and len(head) <= LINE_LENGTH:
        gap = [""] if len(lines) > 1 and lines[0].startswith('    """') else []
        return "\n".join([head, lines[0], *gap, *lines[1:]])
    return format_code(block).strip()


def _is_plain(line: str) -> bool:
    return len(line.encode()) <= LINE_LENGTH and bool(_PLAIN_LINE.fullmatch(line))


def format_code(code: str) -> str:
    """Called directly, the formatter reads no configuration from the folder that it runs in."""
    return apply_builtin_formatter(
        code, line_length=LINE_LENGTH, string_normalization=True, python_version=PythonVersion.PY_311
    )


def prose(text: str, indent: int) -> str:
    """Text for a docstring: printable, and wrapped to fit."""
    lines = ("".join(c if c.isprintable() else " " for c in line).rstrip() for line in text.splitlines())
    width = LINE_LENGTH - indent - 6
    wrapped = (textwrap.fill(line, width, break_long_words=False, break_on_hyphens=False) for line in lines)
    return "\n".join(wrapped).strip()


def _documentation(shape: Shape, indent: int) -> str | None:
    notes = [shape.description]
    if "default" in shape.keywords:
        notes.append(f"When absent, it means {json.dumps(shape.keywords['default'], ensure_ascii=False)}.")
    if shape.deprecated is not None:
        notes.append(f"Deprecated. {shape.deprecated}")
    return prose("\n\n".join(filter(None, notes)), indent) or None


def _options(name: str, **more: bool) -> defaultdict[str, dict[str, Any]]:
    return defaultdict(dict, {name: {"use_single_line_docstring": True, **more}})


def _base(item: Class) -> str:
    return "CheckedModel" if item.limits else "WireModel"


def _class(item: Class) -> str:
    model = BaseModel(
        reference=Reference(path=item.name, name=item.name),
        fields=[_field(attribute) for attribute in item.attributes],
        custom_base_class=_base(item),
        decorators=[f"@{limit}" for limit in item.limits],
        description=_documentation(item.shape, 4),
        extra_template_data=_options(
            item.name, **({"additionalProperties": False} if item.shape.strict else {})
        ),
    )
    return _SIMPLE_ALIAS.sub(r'\1"\2"\3', model.render())


def _field(attribute: Attribute) -> DataModelField:
    field = attribute.field
    documentation = _documentation(field.shape, 4)
    annotation, default = attribute.annotation, attribute.constant
    if not field.required:
        members = annotation.removesuffix(" | None")
        annotation = (
            f"{members} | MISSING{annotation[len(members) :]}" if members != "None" else "MISSING | None"
        )
        default = (MISSING,)
    return DataModelField(
        name=attribute.name,
        alias=None if attribute.name == field.name else field.name,
        data_type=DataType(type=annotation, use_union_operator=True),
        required=True,  # Left to itself, an optional field would also take null.
        default=default[0] if default else None,
        has_default=bool(default),
        use_default_with_required=bool(default),
        extras={"description": documentation} if documentation else {},
        use_annotated=True,
        use_field_description=True,
    )


def _alias(item: Alias) -> str:
    kind = TypeAliasTypeBackport if item.is_recursive else TypeAlias
    value = DataType(type=source(item.annotation) if item.is_recursive else item.annotation)
    return kind(
        reference=Reference(path=item.name, name=item.name),
        fields=[DataModelField(data_type=value, required=True)],
        description=_documentation(item.shape, 0),
        extra_template_data=_options(item.name),
    ).render()


def _close_codes(spec: Spec) -> str:
    namespace = Namespace((), "_")
    lines = ["class CloseCode(IntEnum):", '    """Why a connection was closed."""', ""]
    retried = []
    for code in sorted(spec.close_codes.values(), key=lambda one: one.code):
        lines.append(f"    {namespace.claim(snake(code.name).upper())} = {code.code}")
        if text := prose(code.description, 4).replace("\\", "\\\\").replace('"', '\\"'):
            lines.append(textwrap.indent(f'"""{text}"""', "    "))
        retried += [code.code] * code.retry
    lines += [
        "",
        "    @property",
        "    def retry(self) -> bool:",
        '        """Whether a client should reconnect."""',
        f"        return self.value in {retried}" if retried else "        return False",
    ]
    return "\n".join(lines)
