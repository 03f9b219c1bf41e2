"""Writes the imports of `client.py`, `contracts.py` and `handler.py`: just those that the module uses."""

import re

_GROUPS = (
    {
        "": "builtins json os",
        "abc": "abstractmethod",
        "collections.abc": "AsyncGenerator Awaitable Callable Mapping Sequence",
        "functools": "partial",
        "typing": "Annotated Any Literal Never Protocol TypeAlias TypedDict",
    },
    {"pydantic": "MISSING Field StrictBool StrictBytes StrictStr"},
    {
        ".": "wire parse_command parse_event",
        "._base": "Exact Integer Number Tagged Where plain",
        "._cbor": "Cbor",
        "._channel": "Channel Opener",
        "._checks": "Check FirstFit",
        "._client": "BaseClient Reconnect backoff",
        "._codec": "Codec",
        "._contracts": "Content Contract Defaults Param Security Stream Webhook",
        "._errors": "ClientError ConnectionLost RpcError StatusError error_fields",
        "._http": "BaseHttpClient File Response",
        "._patterns": "Matches",
        "._plan": "Command Exchange Log Pattern Plan Test",
        "._streams": "open_stdio open_tcp open_unix",
        "._websocket": "open_websocket",
        ".contracts": "CONTRACTS",
    },
)
_TEXT = re.compile(r'''"""(?:\\.|[^\\])*?"""|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|#.*''')
_CALLED = ("error_fields", "partial", "plain", "open_stdio", "open_tcp", "open_unix", "open_websocket")
_PLACE = "# imports\n"


def with_imports(module: str, runtime: str) -> str:
    """Puts them in place of the first `# imports` line. `runtime` is the package of `_base`."""
    exported = re.search(r"^__all__ = \[(.*?)\]", module, re.DOTALL | re.MULTILINE)
    code = _TEXT.sub("", module) + (exported[1] if exported else "")
    used = set(re.findall(r"(?<![\w.])[A-Za-z_]\w*", code))
    # These may also be the names of methods and parameters.
    used -= {name for name in ("builtins", "json", "os", "wire") if not re.search(rf"\b{name}\.", code)}
    used -= {name for name in _CALLED if not re.search(rf"(?<!def )(?<![\w.]){name}\(", code)}
    used -= set(re.findall(r"^([A-Z]+): ", code, re.MULTILINE))
    local = {name.replace("._", f"{runtime}_"): names for name, names in _GROUPS[-1].items()}
    local = dict(sorted(local.items(), key=lambda item: -item[0].count(".")))
    groups = ["".join(_statements(group, used)) for group in (*_GROUPS[:-1], local)]
    return module.replace(_PLACE, "\n".join(filter(None, groups)), 1)


def _statements(group: dict[str, str], used: set[str]) -> list[str]:
    lines = []
    for module, offered in group.items():
        names = [name for name in offered.split() if name in used]
        if not module:
            lines += [f"import {name}\n" for name in names]
            continue
        if "wire" in names:
            lines.append("from . import models as wire\n")
            names.remove("wire")
        if names:
            lines.append(f"from {module} import {', '.join(names)}\n")
    return lines
