"""An import's states. It does no I/O and reads no clock: the time is always given."""

from datetime import datetime, timedelta
from typing import Any, Literal

from pydantic import BaseModel

from sessionwire_server.platform.errors import Conflict
from sessionwire_server.platform.imports.source import Forge

State = Literal["queued", "running", "complete", "mirroring", "failed", "cutover"]

SYNC_INTERVAL = timedelta(minutes=5)
MAX_LAPSES = 5
"""A source that kills every worker that tries it must not be handed out for ever."""


class Claim(BaseModel):
    lease: timedelta
    expires_at: datetime


class Import(BaseModel):
    source: str
    forge: Forge
    mirror: bool
    source_token: str | None
    updated_at: datetime
    state: State = "queued"
    claim: Claim | None = None
    token_id: str | None = None
    """That of the latest claim, which may have ended."""
    lapses: int = 0
    next_sync: datetime | None = None
    progress: dict[str, Any] = {"phase": "git", "completed": 0, "message": "Waiting for a worker"}
    warnings: list[str] = []
    error: str | None = None
    summary: dict[str, Any] | None = None

    def catch_up(self, now: datetime) -> None:
        """End a claim whose lease has run out. Every reader does this, so no timer has to."""
        if self.claim is None or now < self.claim.expires_at:
            return
        lapsed_at, self.lapses = self.claim.expires_at, self.lapses + 1
        if self.lapses < MAX_LAPSES:
            self._enter("queued", lapsed_at)
        else:
            self.error = f"{MAX_LAPSES} claims in a row lapsed"
            self._enter("failed", lapsed_at)

    def has_work(self, now: datetime) -> bool:
        return self.state == "queued" or (self.next_sync is not None and self.next_sync <= now)

    def start(self, token_id: str, lease: timedelta, now: datetime) -> None:
        self._enter("running", now)
        self.token_id, self.claim = token_id, Claim(lease=lease, expires_at=now + lease)

    def renew(self, token_id: str, now: datetime) -> Claim:
        """The fence: all that a worker does goes through here first."""
        self._require("running", "take a worker's call")
        if self.claim is None or self.token_id != token_id:
            raise Conflict("this token does not hold the claim; use the one that the claim gave")
        self.claim.expires_at, self.updated_at = now + self.claim.lease, now
        return self.claim

    def report(self, progress: dict[str, Any]) -> None:
        lasting = ("checkpoint", "default_branch", "internal_prefix")
        self.progress = {key: self.progress[key] for key in lasting if key in self.progress} | progress

    def finish(self, error: str | None, now: datetime) -> None:
        self.error, self.lapses = error, 0
        self._enter("failed" if error is not None else "mirroring" if self.mirror else "complete", now)

    def retry(self, source_token: str | None, now: datetime) -> None:
        self._require("failed", "be retried")
        self.error, self.lapses = None, 0
        if source_token is not None:
            self.source_token = source_token
        self._enter("queued", now)

    def cut_over(self, now: datetime) -> None:
        self._require("mirroring", "be cut over")
        self.mirror = False
        self._enter("cutover", now)

    def _require(self, state: State, doing: str) -> None:
        if self.state != state:
            raise Conflict(f"the import's state is `{self.state}`, and must be `{state}` for it to {doing}")

    def _enter(self, state: State, now: datetime) -> None:
        self.state, self.updated_at, self.claim = state, now, None
        self.next_sync = now + SYNC_INTERVAL if state == "mirroring" else None
        if state in ("complete", "cutover"):
            self.source_token = None
