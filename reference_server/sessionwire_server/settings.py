"""What can be configured.

A field of `Settings` is all that a setting needs. Its flag, its help (the docstring), its variable
`SESSIONWIRE_<NAME>` and its place in `--print-config` and `install` follow from it.
"""

import hashlib
import os
import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from sessionwire_server.addresses import allowed_hosts, allowed_networks, allowed_origins
from sessionwire_server.surfaces import SURFACES

ENV_PREFIX = "SESSIONWIRE_"


def _split(given: object) -> object:
    parts = [given] if isinstance(given, str) else given
    if not isinstance(parts, list | tuple):
        return given
    names = (name.strip() for part in parts for name in str(part).split(","))
    return tuple(dict.fromkeys(filter(None, names)))


Names = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split)]
"""Given by repeating a flag, or with commas."""
Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))


def _default_store() -> Path:
    state = os.environ.get("XDG_STATE_HOME") or "~/.local/state"
    return Path(state, "sessionwire", "journal.db")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=ENV_PREFIX, frozen=True, hide_input_in_errors=True, use_attribute_docstrings=True
    )

    host: Annotated[str, Field(min_length=1)] = "127.0.0.1"
    """The address to listen on. Any but loopback needs a token."""
    port: Annotated[int, Field(ge=0, le=65535)] = 4319
    """The port; 0 picks a free one."""
    store: Path | SecretStr = Field(default_factory=_default_store)
    """A SQLite file, or a postgresql:// URL. Default: sessionwire/journal.db in $XDG_STATE_HOME or
    ~/.local/state."""
    root: Path = Field(default_factory=Path)
    """The directory that sessions start in, and that no path may leave. Default: the current one."""
    token: SecretStr | None = None
    """What clients must send as `Authorization: Bearer`."""
    surfaces: Names = ("core", "rpc", "platform", "console", "metrics")
    """The surfaces to start."""
    rpc_socket: Annotated[str, Field(min_length=1)] | None = None
    """The path of the unix socket for `rpc`, or `off`. Default: rpc.sock in the store's .files folder."""
    rpc_handshake: Annotated[Seconds, Field(gt=0)] = 5.0
    """How long a connection to `rpc` has to send `hello`."""
    telegram_token: SecretStr | None = None
    """The bot's token, for the `telegram` surface."""
    telegram_users: Names = ()
    """The numeric id of a Telegram user who may use the bot."""
    telegram_api: str = "https://api.telegram.org"
    """The address of the Bot API."""

    agent: str | None = None
    """The command that starts an Agent Client Protocol agent. Default: the scripted agent."""
    max_agents: PositiveInt = 8
    """How many agent processes may run at once."""
    agent_idle: Annotated[Seconds, Field(gt=0)] = 600.0
    """How long an agent's process may be idle before it is shut down."""
    agent_timeout: Annotated[Seconds, Field(gt=0)] = 600.0
    """How long an agent may be silent before its turn fails."""
    permission_policy: Literal["wait", "deny", "allow"] = "wait"
    """What becomes of a request for permission that no client can answer."""
    permission_timeout: Annotated[Seconds, Field(gt=0)] = 3600.0
    """How long a request for permission waits for an answer."""
    review_agent: bool = True
    """The agent takes prompts in review threads."""
    report_receipts: str | None = None
    """Where the server's sessions report their receipts: OWNER/REPO#PULL or OWNER/REPO@SHA."""

    allow_origin: Annotated[Names, AfterValidator(allowed_origins)] = ()
    """Another origin whose pages may connect."""
    allow_host: Annotated[Names, AfterValidator(allowed_hosts)] = ()
    """Another name that the Host header may have."""
    allow_webhook: Annotated[Names, AfterValidator(allowed_networks)] = ()
    """A private or loopback address, or network, to which webhooks may go."""
    webhook_timeout: Annotated[Seconds, Field(gt=0, le=3600)] = 10.0
    """How long one attempt at a webhook may take."""
    webhook_retry: Annotated[Seconds, Field(gt=0, le=3600)] = 5.0
    """The delay before a webhook's first retry. Each later one is four times the last."""
    max_connections: PositiveInt = 10_000
    """How many WebSockets may be open at once."""
    max_rate: PositiveInt = 1000
    """How many commands one connection may send in a second."""
    api_rate: PositiveInt = 500
    """How many requests one person or agent may make of the platform's API in a second."""

    drain: Seconds = 10.0
    """How long SIGTERM lets running turns finish."""
    lease: Annotated[Seconds, Field(ge=1, le=3600)] = 8.0
    """On PostgreSQL, how long a node may be silent before the others take its work over."""
    supervised: bool = False
    """Something starts the server again when it exits, so `reload` may stop it."""
    log_format: Literal["text", "json"] = "text"
    """The form of the log, which goes to standard error."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """The least that is logged."""

    @property
    def local_store(self) -> Path:
        """What this machine's files are named after. For PostgreSQL, it is not itself a file."""
        if isinstance(self.store, Path):
            return self.store
        place = re.sub(r"(?<=://)[^/]*@|password=[^&]*", "", self.store.get_secret_value())
        name = f"postgresql-{hashlib.sha256(os.fsencode(place)).hexdigest()[:12]}"
        return _absolute(_default_store().with_name(name))

    @field_validator("store", mode="before")
    @classmethod
    def _a_file_or_a_url(cls, store: object) -> object:
        text = store.get_secret_value() if isinstance(store, SecretStr) else store
        if not isinstance(text, str):
            return store
        if text.startswith(("postgresql://", "postgres://")):
            # Otherwise a part of the password would be taken for the host, and be shown as that.
            if not re.fullmatch(r"\w+://([^@/]*@)?[^@]*", text):
                raise ValueError("in the URL's user, password and parameters, write @ as %40 and / as %2F")
            return SecretStr(text)
        if re.search(r"://|^postgres(ql)?:|\b(dbname|password)=", text) or text in ("", ":memory:"):
            raise ValueError("give the path of a SQLite file, or a URL that starts with postgresql://")
        return Path(text)

    @field_validator("agent")
    @classmethod
    def _blank_is_none(cls, command: str | None) -> str | None:
        return command if command and command.strip() else None

    @field_validator("report_receipts")
    @classmethod
    def _a_target(cls, where: str | None) -> str | None:
        if where and not re.fullmatch(r"[\w-]+/[\w.-]+(#[1-9]\d{0,9}|@[\da-fA-F]{40})", where, re.ASCII):
            raise ValueError("write OWNER/REPO#PULL, or OWNER/REPO@SHA with all 40 digits")
        return where or None

    @field_validator("telegram_token")
    @classmethod
    def _trimmed(cls, token: SecretStr | None) -> SecretStr | None:
        """Its form is for the surface to judge, so that a bad one stops nothing else."""
        text = token.get_secret_value().strip() if token else ""
        return SecretStr(text) if text else None

    @field_validator("store", "root")
    @classmethod
    def _absolute_if_path(cls, place: Path | SecretStr) -> Path | SecretStr:
        return _absolute(place) if isinstance(place, Path) else place

    @field_validator("rpc_socket")
    @classmethod
    def _absolute_or_off(cls, path: str | None) -> str | None:
        return path if path is None or path == "off" else os.path.abspath(os.path.expanduser(path))

    @field_validator("surfaces")
    @classmethod
    def _known(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if unknown := [name for name in names if name not in SURFACES]:
            raise ValueError(f"there is no surface {unknown[0]!r}; choose from {', '.join(sorted(SURFACES))}")
        if not names:
            raise ValueError(f"name at least one of {', '.join(sorted(SURFACES))}")
        return names

    @field_validator("token")
    @classmethod
    def _fits_a_header(cls, token: SecretStr | None) -> SecretStr | None:
        text = "-" if token is None else token.get_secret_value()
        if not text or not all("!" <= character <= "~" for character in text):
            raise ValueError("use one or more printable ASCII characters, and no spaces")
        return token
