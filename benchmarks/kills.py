"""Kill the server at random points under load, and look for anything acknowledged and lost.

Run `python -m benchmarks.kills --help`. docs/store.md and docs/check.md have the method and the last results.
"""

import argparse
import asyncio
import multiprocessing
import os
import re
import sqlite3
import sys
import tempfile
from collections import Counter
from contextlib import closing, suppress
from itertools import count
from pathlib import Path
from random import Random

import httpx
from websockets.asyncio.client import connect

from benchmarks.ledger import Ledger
from benchmarks.session_client import CUT_OFF, PATIENCE, SESSIONS, Client, totals
from sessionwire_server import Settings, serving

MOMENTS = {"under load": 8, "on start": 1, "at the first write of recovery": 1}
OPEN_RUNS = "SELECT id FROM sessions WHERE open_run IS NOT NULL"
TAKEN_BACK = """
SELECT json_extract(queued.payload_json, '$.content')
FROM events AS dropped, json_each(dropped.payload_json, '$.dropped_event_ids') AS each
JOIN events AS queued ON queued.event_id = each.value
WHERE dropped.type = 'USER_FOLLOWUP_DROPPED'
"""

# Each server is forked from a process that has done the imports, which take far longer than the start.
_processes = multiprocessing.get_context("forkserver")
_processes.set_forkserver_preload(["httpx", "sessionwire_server.serving", "websockets.asyncio.client"])


def serve(folder: Path) -> None:
    """The server's process."""
    for name in [name for name in os.environ if name.startswith("SESSIONWIRE_")]:
        del os.environ[name]
    with (folder / "output").open("a") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
    serving.serve(Settings(port=0, root=folder / "root", store=folder / "journal.db"))


class Trial:
    """Many lives of a server on one store. The seed fixes the choices, but not how processes interleave."""

    loading = True
    """Only a kill ends the load."""

    def __init__(self, folder: Path, seed: int, server=serve) -> None:
        self.folder, self.random, self.server = folder, Random(seed), server
        self.ledgers = [Ledger() for _ in range(SESSIONS)]
        self.retired: list[Ledger] = []
        self.tags = count()
        self.counts: Counter[str] = Counter()
        self.problems: list[str] = []
        (folder / "root").mkdir()

    async def run(self, kills: int, progress=lambda done: None) -> None:
        """Stops at the first life that shows a problem."""
        async with httpx.AsyncClient(trust_env=False, timeout=PATIENCE) as self.http:
            open_runs: set[str] = set()
            for done in range(1, kills + 1):
                moment = (
                    self.random.choices(*zip(*MOMENTS.items(), strict=True))[0] if open_runs else "under load"
                )
                await self._life(moment)
                if self.problems:
                    return
                before, open_runs = open_runs, self._query(OPEN_RUNS)
                self.counts[f"kills {moment}"] += 1
                self.counts["kills that left recovery half done"] += (
                    set() < open_runs < before and moment != "under load"
                )
                for ledger in self.ledgers:
                    ledger.interrupted |= ledger.session_id in open_runs
                progress(done)
            self.ledgers, self.retired = self.ledgers + self.retired, []
            await self._life("after the last check")
        taken_back = " ".join(self._query(TAKEN_BACK))
        recalled = (tag for ledger in self.ledgers for tag in ledger.recalled)
        self.problems += [f"{tag} was acknowledged, and is lost" for tag in recalled if tag not in taken_back]

    def totals(self) -> dict[str, int]:
        return totals(self.ledgers + self.retired, self.counts)

    async def _life(self, moment: str) -> None:
        (self.folder / "output").write_text("")
        written = self._last_write()
        process = _processes.Process(target=self.server, args=(self.folder,))
        process.start()
        clients: list[Client] = []
        try:
            async with asyncio.timeout(PATIENCE):
                if moment == "on start":
                    await asyncio.sleep(self.random.uniform(0, 0.1))
                elif moment == "at the first write of recovery":
                    await self._until(process, lambda: self._last_write() != written or self._listening())
                else:
                    await self._until(process, self._listening)
                    await self._check(clients)
                    if moment == "under load" and not self.problems:
                        await self._load(clients, process)
        except (TimeoutError, ChildProcessError, httpx.HTTPError, *CUT_OFF) as error:
            self.problems.append(f"the server failed ({error!r}): {(self.folder / 'output').read_text()}")
        finally:
            process.kill()
            process.join()
            process.close()
            await asyncio.gather(*(client.socket.close() for client in clients))

    async def _check(self, clients: list[Client]) -> None:
        for ledger in self.ledgers:
            socket = await connect(f"ws://{self.address}/", proxy=None, max_queue=None, open_timeout=None)
            clients.append(Client(socket, self.address, ledger, self))
            self.problems += [f"{ledger.session_id}: {problem}" for problem in await clients[-1].check()]

    async def _load(self, clients: list[Client], process) -> None:
        async def kill() -> None:
            await asyncio.sleep(self.random.uniform(0, 0.5))
            if not process.is_alive():
                raise ChildProcessError
            process.kill()

        if self.random.random() < 0.5:  # sessions come and go, so that not every history is long
            index = self.random.randrange(SESSIONS)
            self.retired.append(self.ledgers[index])
            self.ledgers[index] = Ledger()
            clients[index] = Client(clients[index].socket, self.address, self.ledgers[index], self)
            self.problems += await clients[index].check()
        await asyncio.gather(kill(), *(client.work(Random(self.random.random())) for client in clients))
        await asyncio.gather(*(client.drain() for client in clients))

    async def _until(self, process, condition) -> None:
        while not condition():
            if not process.is_alive():
                raise ChildProcessError
            await asyncio.sleep(0.001)

    def _listening(self) -> bool:
        found = re.search(r"ws://(\S+:\d+)/", (self.folder / "output").read_text())
        self.address = found and found[1]
        return bool(found)

    def _last_write(self) -> int | None:
        with suppress(FileNotFoundError):
            return (self.folder / "journal.db-wal").stat().st_mtime_ns
        return None

    def _query(self, sql: str) -> set[str]:
        """Read only, so that the next server finds the journal and its log as the kill left them."""
        with closing(sqlite3.connect(f"{(self.folder / 'journal.db').as_uri()}?mode=ro", uri=True)) as store:
            return {row[0] for row in store.execute(sql)}


def on_one_server(folder: Path, kills: int, seed: int, progress) -> list[str]:
    trial = Trial(folder, seed)
    asyncio.run(trial.run(kills, progress))
    for name, total in trial.totals().items():
        print(f"{total:>8,}  {name}")
    return trial.problems


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.kills", description=__doc__.splitlines()[0])
    parser.add_argument("--nodes", type=int, default=1, metavar="N", help="more than 1 run on PostgreSQL")
    parser.add_argument("--kills", type=int, metavar="N", help="default: 200, or 20 on several nodes")
    parser.add_argument("--seed", type=int, default=1, metavar="N", help="default: 1")
    options = parser.parse_args()
    kills = (200 if options.nodes == 1 else 20) if options.kills is None else options.kills
    if min(kills, options.nodes) < 1:
        parser.error("--kills and --nodes must be at least 1")

    def progress(done: int) -> None:
        if done % 10 == 0:
            print(f"{done} of {kills} kills", file=sys.stderr)

    with tempfile.TemporaryDirectory() as folder:
        if options.nodes == 1:
            problems = on_one_server(Path(folder), kills, options.seed, progress)
        else:
            from benchmarks import node_kills

            problems = node_kills.run(Path(folder), options.nodes, kills, options.seed, progress)
    print("\n".join(problems) or "nothing acknowledged was lost")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
