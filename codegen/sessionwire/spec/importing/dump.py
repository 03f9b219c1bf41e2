"""Data as YAML 1.2 that is pleasant to read."""

import re
from typing import Any

import yaml

from sessionwire.spec.importing.shapes import Written

_SURROGATE = re.compile("[\ud800-\udfff]")
_NEEDS_ESCAPE = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff]")
_HEADER = ("sessionwire", "name", "version", "description")


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: _Dumper, text: str) -> yaml.Node:
    text = _SURROGATE.sub("\ufffd", text)
    style = None
    if _NEEDS_ESCAPE.search(text) or (text.startswith(("'", "[")) and "\n" not in text):
        style = '"'
    elif "\n" in text:
        style = "|"
    elif len(text) > 80 and " " in text:
        style = ">"
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


def _list(dumper: _Dumper, items: list[Any]) -> yaml.Node:
    is_short = all(not isinstance(item, list | dict) and len(str(item)) < 40 for item in items)
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=is_short)


_Dumper.add_representer(str, _text)
_Dumper.add_representer(list, _list)
_Dumper.add_representer(Written, lambda dumper, keys: dumper.represent_dict(keys))
# Text that only YAML 1.2 takes for a number needs quotes too.
_Dumper.add_implicit_resolver(
    "tag:yaml.org,2002:float",
    re.compile(r"([-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?|0o[0-7]+)$"),
    list("-+.0123456789"),
)


def has_surrogate(text: str) -> bool:
    """YAML cannot hold half a surrogate pair, so `dump` writes U+FFFD for it."""
    return bool(_SURROGATE.search(text))


def dump(data: dict[str, Any]) -> str:
    header = {key: value for key, value in data.items() if key in _HEADER}
    blocks = [header, *({key: value} for key, value in data.items() if key not in _HEADER)]
    texts = (yaml.dump(one, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100) for one in blocks)
    return "\n".join(text.removesuffix("...\n") if text.endswith("\n...\n") else text for text in texts)
