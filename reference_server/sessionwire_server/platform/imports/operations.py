"""The contracts of imports: who may make each move, and the token that goes with a claim."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

import sessionwire_protocol as wire
from sessionwire_server.platform import (
    Area,
    Call,
    Forbidden,
    Invalid,
    NotFound,
    Repository,
    Token,
    repositories,
    timestamp,
)
from sessionwire_server.platform import store as platform
from sessionwire_server.platform.imports import source, store
from sessionwire_server.platform.imports.machine import Import

AREA = Area()

Json = dict[str, Any]
_RECORD_KEY = ("kind", "target", "record", "number", "id", "part")


@AREA.operation("create_import")
def create(call: Call[wire.ImportInput]) -> Json:
    body, url = call.body.model_dump(by_alias=True), call.body.url
    if fault := source.fault(url):
        raise Invalid("url", fault)
    if not (name := body.get("name") or source.name_of(url)):
        raise Invalid("name", "the address does not end in a repository's name, so give one")
    repository = repositories.make(call, name, body["private"])
    job = Import(
        source=url,
        forge=body.get("forge") or source.forge_of(url),
        mirror=body["mirror"],
        source_token=body.get("source_token"),
        updated_at=_now(call),
    )
    store.save(call.sql, repository.id, job)
    return _status(repository, job)


@AREA.operation("get_import")
def status(call: Call[None]) -> Json:
    return _status(call.repo, _load(call))


@AREA.operation("list_import_records")
def records(call: Call[None]) -> list[Json]:
    return _listed(call, "record")


@AREA.operation("list_import_workflows")
def workflows(call: Call[None]) -> list[Json]:
    return _listed(call, "workflow")


@AREA.operation("claim_import", secret=True)
def claim(call: Call[None]) -> Json | None:
    now, lease = _now(call), timedelta(milliseconds=call.params["lease_ms"])
    with _managing(call) as job:
        if not job.has_work(now):
            return None
        if job.token_id:
            platform.revoke_token(call.sql, job.token_id, call.now)
        token, secret = platform.mint_token(
            call.sql,
            call.caller.account,
            scopes=["repo:write"],
            repos=[call.repo.id],
            note="An import's claim",
            parent_id=call.caller.token.id,
            expires_at=_expiry(now + lease, call.caller.token),
            at=call.now,
        )
        job.start(token.id, lease, now)
    shared = job.model_dump(include={"source", "forge", "mirror", "source_token"}, exclude_none=True)
    checkpoint = job.progress.get("checkpoint", "")
    return shared | {"repository": call.repo.full_name, "token": secret, "checkpoint": checkpoint}


@AREA.operation("import_credentials", secret=True)
def credentials(call: Call[None]) -> Json:
    with _working(call) as job:
        return {"url": job.source, "token": job.source_token or ""}


@AREA.operation("import_heartbeat")
def heartbeat(call: Call[wire.ImportHeartbeat]) -> Json:
    with _working(call) as job:
        if progress := call.body.model_dump(by_alias=True).get("progress"):
            job.report(progress)
    return _status(call.repo, job)


@AREA.operation("import_batch")
def batch(call: Call[wire.ImportBatch]) -> Json:
    body = call.body.model_dump(by_alias=True)
    with _working(call) as job:
        for record in body["records"]:
            store.put(call.sql, call.repo.id, "record", [record.get(key) for key in _RECORD_KEY], record)
            if record["kind"] == "pull":
                platform.add_pull(call.sql, call.repo.id, record["number"])
        job.report(body["progress"])
    return {"ok": True}


@AREA.operation("import_workflow")
def workflow(call: Call[wire.ImportWorkflow]) -> Json:
    body = call.body.model_dump(by_alias=True)
    with _working(call):
        store.put(call.sql, call.repo.id, "workflow", body["file"], body)
    return {"warnings": [f"{body['file']} is kept, but this server runs no workflows"]}


@AREA.operation("finish_import")
def finish(call: Call[wire.ImportOutcome]) -> Json:
    body = call.body.model_dump(by_alias=True)
    with _working(call) as job:
        job.warnings, job.summary = body["warnings"], body.get("summary")
        if "default_branch" in body:
            job.progress["default_branch"] = body["default_branch"]
        job.finish(body.get("error"), _now(call))
    return _status(call.repo, job)


@AREA.operation("retry_import")
def retry(call: Call[wire.ImportRetry]) -> Json:
    with _managing(call) as job:
        job.retry(call.body.model_dump(by_alias=True).get("source_token"), _now(call))
    return _status(call.repo, job)


@AREA.operation("cut_over_import")
def cut_over(call: Call[None]) -> Json:
    with _managing(call) as job:
        job.cut_over(_now(call))
    return _status(call.repo, job)


@contextmanager
def _managing(call: Call[Any]) -> Iterator[Import]:
    """The import, for a move that is not a worker's to make. It is saved afterwards."""
    job = _load(call)
    if call.caller.token.id == job.token_id:
        raise Forbidden("a claim's token is for that claim alone")
    yield job
    store.save(call.sql, call.repo.id, job)


@contextmanager
def _working(call: Call[Any]) -> Iterator[Import]:
    """The import, for the holder of its claim, whose lease is renewed. It is saved afterwards."""
    job, token = _load(call), call.caller.token
    renewed = job.renew(token.id, _now(call))
    maker = platform.token_by_id(call.sql, token.parent_id) if token.parent_id else None
    platform.set_expiry(call.sql, token.id, _expiry(renewed.expires_at, maker))
    yield job
    store.save(call.sql, call.repo.id, job)


def _expiry(lease_end: datetime, maker: Token | None) -> str:
    """A claim's token lasts as long as its lease, and never longer than the token that claimed."""
    end = timestamp(lease_end)
    return min(end, maker.expires_at) if maker and maker.expires_at else end


def _load(call: Call[Any]) -> Import:
    if (job := store.load(call.sql, call.repo.id)) is None:
        raise NotFound(f"{call.repo.full_name} was not imported")
    job.catch_up(_now(call))
    return job


def _listed(call: Call[None], shelf: store.Shelf) -> list[Json]:
    _load(call)
    return call.page.cut(store.items(call.sql, call.repo.id, shelf, call.page.window))


def _now(call: Call[Any]) -> datetime:
    return datetime.fromisoformat(call.now)


def _status(repository: Repository, job: Import) -> Json:
    return {
        "repository": repository.full_name,
        **job.model_dump(include={"source", "mirror", "state", "progress", "warnings", "error"}),
        **job.model_dump(include={"summary"}, exclude_none=True),
        "updated_at": timestamp(job.updated_at),
        "next_sync": job.next_sync and timestamp(job.next_sync),
    }
