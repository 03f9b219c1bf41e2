"""What can be configured. Each setting is also read from `SESSIONWIRE_<NAME>`."""

import os
from pathlib import Path
from typing import Annotated

from pydantic import Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict


def _default_store() -> Path:
    state = os.environ.get("XDG_STATE_HOME") or "~/.local/state"
    return Path(state, "sessionwire", "journal.db")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SESSIONWIRE_", frozen=True, hide_input_in_errors=True)

    host: Annotated[str, Field(min_length=1)] = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65535)] = 4319
    store: Path = Field(default_factory=_default_store)
    """The SQLite journal. Uploads and images go in a folder beside it."""
    root: Path = Path()
    """The directory that sessions start in, and that no path may leave."""
    token: SecretStr | None = None
    """What clients must send as `Authorization: Bearer`."""
    supervised: bool = False
    """Whether something starts the server again when it exits, so that `reload` may stop it."""

    @field_validator("store", mode="before")
    @classmethod
    def _a_file(cls, store: object) -> object:
        if isinstance(store, str) and ("://" in store or store in ("", ":memory:")):
            raise ValueError("give the path of a SQLite file; this version has no other kind of store")
        return store

    @field_validator("store", "root")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return Path(os.path.abspath(os.path.expanduser(path)))

    @field_validator("token")
    @classmethod
    def _fits_a_header(cls, token: SecretStr | None) -> SecretStr | None:
        text = "-" if token is None else token.get_secret_value()
        if not text or not all("!" <= character <= "~" for character in text):
            raise ValueError("use one or more printable ASCII characters, and no spaces")
        return token
