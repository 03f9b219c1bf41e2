"""A file of `NAME=value` lines, which keeps secrets off the command line."""

import codecs
import io
from collections.abc import Mapping
from pathlib import Path

from dotenv.parser import parse_stream

from sessionwire_server.errors import StartupError


def read(path: Path) -> dict[str, str]:
    """Values are taken as they stand: `$` means nothing."""
    try:
        content = path.read_bytes()
        wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = content.decode("utf-16" if wide else "utf-8-sig")
    except OSError as error:
        raise StartupError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise StartupError(f"cannot read {path}: save it as UTF-8") from None
    variables = {}
    for binding in parse_stream(io.StringIO(text)):
        source, line = binding.original
        if binding.error or "\0" in source or (binding.key and (binding.value is None or "=" in binding.key)):
            line += source[: -len(source.lstrip())].count("\n")
            raise StartupError(f"{path}:{line}: expected NAME=value")  # the line may hold a secret
        if binding.key:
            variables[binding.key] = binding.value or ""
    return variables


def render(variables: Mapping[str, str]) -> str:
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"})
    return "".join(f'{name}="{value.translate(escapes)}"\n' for name, value in variables.items())
