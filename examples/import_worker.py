"""A worker that takes one import from its claim to its end.

    python examples/import_worker.py http://127.0.0.1:4319 OWNER/REPO --sources ~/code --into ~/hosted

The server keeps the records, and the worker moves the git data. This one copies a local repository that lies
under `--sources` to `--into`/OWNER/REPO.git. It takes the server's token from SESSIONWIRE_TOKEN.
"""

import argparse
import asyncio
import json
import os
import sys
import time
from pathlib import Path
from typing import Any

import sessionwire_protocol as wire
from sessionwire_protocol.client import ClientError, HttpClient

LEASE_MS = 30_000
BATCH_RECORDS, BATCH_BYTES = 40, 200_000
MAX_WORKFLOW_BYTES = 32_000  # JSON may take six bytes for one, and a request has at most 256 KiB


class Failed(Exception):
    """The source cannot be imported. The server is told why."""


class Refused(Exception):
    """The server said no. If the claim was lost, the import is now another worker's."""


def accepted(response: Any) -> Any:
    if response.status >= 400:
        kind = Failed if response.status in (413, 422) else Refused  # no other worker would do better
        raise kind(f"the server answered {response.status}: {response.body.message}")
    return response.body


def connect(url: str, token: str | None) -> HttpClient:
    return HttpClient(url, headers={"Authorization": f"Bearer {token}"} if token else None)


async def git(folder: Path, *arguments: str) -> str:
    pipe, local_only = asyncio.subprocess.PIPE, os.environ | {"GIT_ALLOW_PROTOCOL": "file"}
    process = await asyncio.create_subprocess_exec(
        "git", "-C", folder, *arguments, stdout=pipe, stderr=pipe, env=local_only
    )
    try:
        output, errors = await process.communicate()
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if process.returncode:
        raise Failed(f"git {arguments[0]}: {errors.decode(errors='replace').strip()}")
    return output.decode(errors="replace")


class Job:
    """One claim. `http` has the claim's own token, which is how the server tells it from a stale worker."""

    def __init__(self, http: HttpClient, claim: wire.ImportAssignment, options: argparse.Namespace) -> None:
        self.http, self.claim, self.options = http, claim, options
        owner, repo = claim.repository.split("/")
        self.at: dict[str, Any] = {"owner": owner, "repo": repo}
        self.copy: Path = options.into / owner / f"{repo}.git"

    async def run(self) -> wire.ImportStatus:
        working = asyncio.create_task(self.work())
        try:
            while not (await asyncio.wait([working], timeout=LEASE_MS / 3000))[0]:
                accepted(await self.http.import_heartbeat(**self.at, body=wire.ImportHeartbeat()))
            outcome = working.result()
        except (Failed, OSError) as error:
            outcome = wire.ImportOutcome(warnings=[], error=str(error)[:200])
        finally:
            working.cancel()
        status: wire.ImportStatus = accepted(await self.http.finish_import(**self.at, body=outcome))
        return status

    async def work(self) -> wire.ImportOutcome:
        began = time.monotonic()
        branch = await self.fetch()
        records = await self.send_records()
        warnings = await self.send_workflows(branch)
        summary = wire.ImportSummary(
            branches=len((await git(self.copy, "for-each-ref", "refs/heads")).splitlines()),
            tags=len((await git(self.copy, "for-each-ref", "refs/tags")).splitlines()),
            commits=int(await git(self.copy, "rev-list", "--all", "--count")),
            records=records,
            elapsed_ms=round((time.monotonic() - began) * 1000),
        )
        warnings = [warning[:500] for warning in warnings[:500]]
        return wire.ImportOutcome(warnings=warnings, default_branch=branch, summary=summary)

    async def fetch(self) -> str:
        """Whoever made the import chose its source, so the worker decides what may be read."""
        source = (self.options.sources / self.claim.source).resolve()
        if not source.is_relative_to(self.options.sources.resolve()) or not source.is_dir():
            raise Failed("the source is not a folder under this worker's --sources")
        self.copy.mkdir(parents=True, exist_ok=True)
        await git(self.copy, "init", "--bare", "--quiet")
        refs = "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"
        await git(self.copy, "fetch", "--quiet", "--prune", str(source), *refs)
        head = (await git(source, "symbolic-ref", "HEAD")).strip()
        await git(self.copy, "symbolic-ref", "HEAD", head)
        return head.removeprefix("refs/heads/")

    async def send_records(self) -> int:
        """The checkpoint is the number of lines sent, so a second worker goes on where the first stopped."""
        lines = self.options.records.read_bytes().splitlines() if self.options.records else []
        done = int(self.claim.checkpoint) if self.claim.checkpoint.isdecimal() else 0
        while done < len(lines):
            part = lines[done : done + BATCH_RECORDS]
            while len(part) > 1 and sum(map(len, part)) > BATCH_BYTES:
                part.pop()
            end = done + len(part)
            progress = {"phase": "metadata", "completed": end, "message": "Records", "checkpoint": str(end)}
            try:
                records = [json.loads(line) for line in part if line.strip()]
                batch = wire.ImportBatch.model_validate({"records": records, "progress": progress})
            except ValueError:
                raise Failed(
                    f"one of lines {done + 1} to {end} of --records is not a record in UTF-8"
                ) from None
            accepted(await self.http.import_batch(**self.at, body=batch))
            done = end
        return sum(1 for line in lines if line.strip())

    async def send_workflows(self, branch: str) -> list[str]:
        warnings: list[str] = []
        if not await git(self.copy, "for-each-ref", f"refs/heads/{branch}"):
            return warnings
        listing = await git(self.copy, "ls-tree", "-rlz", "HEAD", ".github/workflows/")
        for entry in filter(None, listing.split("\0")):
            about, _, file = entry.partition("\t")
            _, kind, blob, size = about.split()
            if kind != "blob" or int(size) > MAX_WORKFLOW_BYTES:
                warnings.append(f"{file} was left out: it is too large, or not a file")
                continue
            workflow = wire.ImportWorkflow(file=file, text=await git(self.copy, "cat-file", "blob", blob))
            warnings += accepted(await self.http.import_workflow(**self.at, body=workflow)).warnings
        return warnings


async def main(options: argparse.Namespace) -> int:
    owner, _, repo = options.repository.partition("/")
    if not (owner and repo):
        raise Failed("name the repository as OWNER/REPO")
    async with connect(options.url, os.environ.get("SESSIONWIRE_TOKEN")) as http:
        claim = accepted(await http.claim_import(owner=owner, repo=repo, lease_ms=LEASE_MS))
    if claim is None:
        print(f"{options.repository}: nothing to do")
        return 0
    async with connect(options.url, claim.token) as http:
        status = await Job(http, claim, options).run()
    print(f"{status.repository}: {status.state}" + (f": {status.error}" if status.error else ""))
    return 1 if status.state == "failed" else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Take one import from its claim to its end.")
    parser.add_argument("url")
    parser.add_argument("repository", metavar="OWNER/REPO")
    parser.add_argument("--sources", type=Path, required=True, help="the only folder that it imports from")
    parser.add_argument("--into", type=Path, required=True, help="where the copies go")
    parser.add_argument("--records", type=Path, help="issues and the like: one ImportRecord on each line")
    try:
        sys.exit(asyncio.run(main(parser.parse_args())))
    except (Failed, Refused, ClientError, TimeoutError, ValueError) as error:
        sys.exit(f"import_worker: {error}")
