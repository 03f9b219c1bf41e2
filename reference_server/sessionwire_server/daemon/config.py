"""Settings as a person meets them: as flags, as variables and printed."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import SecretStr, ValidationError
from pydantic.fields import FieldInfo

from sessionwire_server.errors import StartupError
from sessionwire_server.settings import ENV_PREFIX, Settings

_METAVARS: dict[object, str] = {int: "N", float: "SECONDS", Path: "PATH"}


@dataclass(frozen=True)
class Option:
    name: str
    field: FieldInfo

    @property
    def flag(self) -> str:
        return f"--{self.name.replace('_', '-')}"

    @property
    def variable(self) -> str:
        return f"{ENV_PREFIX}{self.name.upper()}"

    @property
    def is_switch(self) -> bool:
        return self.field.annotation is bool

    @property
    def is_list(self) -> bool:
        return get_origin(self.field.annotation) is tuple

    @property
    def metavar(self) -> str:
        kind = self.field.annotation
        if get_origin(kind) is Literal:
            return "|".join(get_args(kind))
        return "NAMES" if self.is_list else _METAVARS.get(kind, "TEXT")

    @property
    def default(self) -> str:
        """Empty if there is none, or if it depends on the machine."""
        return "" if self.field.default_factory or self.is_switch else as_text(self.field.default)

    @property
    def help(self) -> str:
        return (
            f"{self.field.description} Default: {self.default}."
            if self.default
            else str(self.field.description)
        )


OPTIONS = {name: Option(name, field) for name, field in Settings.model_fields.items()}


def as_text(value: object) -> str:
    """A setting's value as a flag or a variable would give it."""
    match value:
        case None:
            return ""
        case SecretStr():
            return value.get_secret_value()
        case bool():
            return str(value).lower()
        case tuple() | list():
            return ",".join(value)
        case float():
            return str(value).removesuffix(".0")
    return str(value)


def read_settings(flags: Mapping[str, Any]) -> Settings:
    """Settings from the flags that were given, and otherwise from the environment."""
    try:
        return Settings(**flags)
    except ValidationError as error:
        problem = error.errors()[0]
        option = OPTIONS[str(problem["loc"][0])]
        source = option.flag if option.name in flags else option.variable
        raise StartupError(f"{source}: {problem['msg'].removeprefix('Value error, ')}") from None
