"""Settings as a person meets them: as flags, as variables and printed."""

import difflib
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import SecretStr, ValidationError
from pydantic.fields import FieldInfo

from sessionwire_server.daemon import env_file
from sessionwire_server.daemon.logs import printable
from sessionwire_server.daemon.secrets import MASK, mask, secrets_of
from sessionwire_server.errors import StartupError
from sessionwire_server.settings import ENV_PREFIX, Settings

_METAVARS: dict[object, str] = {int: "N", float: "SECONDS", Path: "PATH", Path | SecretStr: "PATH|URL"}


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


@dataclass(frozen=True)
class Config:
    settings: Settings
    sources: Mapping[str, str]
    """Where each setting that is not a default came from."""

    def __str__(self) -> str:
        known = secrets_of(self.settings)
        rows = [("setting", "from", "value")]
        for name, value in self.settings:
            shown = MASK if isinstance(value, SecretStr) else printable(mask(as_text(value), known))
            rows.append((OPTIONS[name].flag[2:], self.sources.get(name, "default"), shown or "(none)"))
        widths = [max(len(row[column]) for row in rows) for column in (0, 1)]
        return "\n".join(f"{name:{widths[0]}}  {source:{widths[1]}}  {value}" for name, source, value in rows)


def resolve(flags: Mapping[str, Any], saved: Mapping[str, str] | None = None, saved_in: str = "") -> Config:
    """Settings from the flags, then the environment, and then the variables that were `saved`."""
    given, sources = dict(flags), {name: OPTIONS[name].flag for name in flags}
    environment = {name.upper() for name in os.environ}
    for name, option in OPTIONS.items():
        if name not in flags and option.variable in environment:
            sources[name] = option.variable
        elif name not in flags and saved and option.variable in saved:
            given[name], sources[name] = saved[option.variable], f"{option.variable} in {saved_in}"
    try:
        return Config(Settings(**given), sources)
    except ValidationError as error:
        problem = error.errors()[0]
        source = sources.get(str(problem["loc"][0]), "the settings") if problem["loc"] else "the settings"
        raise StartupError(f"{source}: {problem['msg'].removeprefix('Value error, ')}") from None


def read_settings(flags: Mapping[str, Any]) -> Settings:
    """Settings from the flags that were given, and otherwise from the environment."""
    return resolve(flags).settings


def load(flags: Mapping[str, Any], file: Path | None) -> Config:
    """As `resolve`, with a file of variables. Those that are no settings enter this process's environment."""
    saved = env_file.read(file) if file else {}
    variables = [option.variable for option in OPTIONS.values()]
    for name, value in saved.items():
        if not name.startswith(ENV_PREFIX):
            os.environ.setdefault(name, value)
        elif name not in variables:
            [nearest] = difflib.get_close_matches(name, variables, n=1, cutoff=0)
            raise StartupError(f"{file}: {printable(name)} is not a setting; is it {nearest}?")
    return resolve(flags, saved, str(file))
