"""Kill the server at random points under load, and look for anything acknowledged and lost.

Run `python -m benchmarks.kills --help`. docs/store.md has the method and the last results.
"""

import argparse
import asyncio
import json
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
from websockets.exceptions import ConnectionClosed

from benchmarks.ledger import Ledger, said
from sessionwire_server import Settings, serving

SESSIONS = 6
PATIENCE = 120
PROMPTS = ("Hello", "/long", "/tools", "/image", "/subagent", "/fail")
MOMENTS = {"under load": 8, "on start": 1, "at the first write of recovery": 1}
CUT_OFF = (ConnectionClosed, httpx.TransportError)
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


class Client:
    """One connection. It writes what it is told in the session's ledger."""

    def __init__(self, socket, ledger: Ledger, trial: "Trial") -> None:
        self.socket, self.ledger, self.trial = socket, ledger, trial
        self.history: list[dict] = []
        self.status = None

    async def receive(self) -> dict:
        frame = json.loads(await self.socket.recv())
        for event in frame["events"] if frame["type"] == "replay" else [frame]:
            if "seq" in event:
                self.history.append(event)
            elif event["type"] == "session_state":
                self.status = event["status"]
            elif event["type"] == "attached":
                self.ledger.session_id = event["sessionId"]
        return frame

    async def ask(self, type: str, **fields) -> dict:
        await self.socket.send(json.dumps({"id": "c", "type": type, **fields}))
        while (frame := await self.receive())["type"] != "response":
            pass
        return frame

    async def say(self, prompt: str, uploads=()) -> bool:
        tag, steering = f"<{next(self.trial.tags)}>", self.status != "idle"
        attachments = [{"id": upload["id"]} for upload in uploads]
        response = await self.ask(
            "user_message", sessionId=self.ledger.session_id, text=f"{prompt} {tag}", attachments=attachments
        )
        if response["success"]:
            self.ledger.acknowledged[tag] = [upload["url"] for upload in uploads]
            self.trial.counts["texts acknowledged mid-turn"] += steering
        else:
            self.ledger.refused.add(tag)
        return response["success"]

    async def take_back(self, command: str) -> None:
        try:
            self.ledger.hand_back(
                (await self.ask(command, sessionId=self.ledger.session_id)).get("restored", [])
            )
        except ConnectionClosed:
            self.ledger.recalled |= self.ledger.waiting()
            raise

    async def upload(self, content: bytes) -> dict:
        address = f"http://{self.trial.address}/upload?session={self.ledger.session_id}"
        stored = (await self.trial.http.post(address, files={"file": content})).raise_for_status().json()
        self.ledger.uploads[stored["url"]] = content
        return stored

    async def check(self) -> list[str]:
        """Read the whole history, judge it, and run a turn."""
        ledger = self.ledger
        joining = {"sessionId": ledger.session_id} if ledger.session_id else {}
        if not (await self.ask("attach", protocolVersion=1, fromSeq=0, **joining))["success"]:
            return ["the session is lost"]
        problems = ledger.problems(self.history, self.status)
        self.trial.counts["interrupted turns"] += ledger.interrupted
        ledger.seen, ledger.interrupted = self.history, False
        ledger.recalled -= said(self.history).keys()
        for url, content in ledger.uploads.items():
            if (await self.trial.http.get(f"http://{self.trial.address}{url}")).content != content:
                problems.append(f"the upload {url} is lost or changed")
        before = len(self.history)
        if not await self.say("Hello"):
            return [*problems, "the session refuses a prompt"]
        while len(self.history) < before + 2 or self.status != "idle":
            await self.receive()
        if "You said" not in self.history[-1].get("text", ""):
            problems.append("the session does not answer a prompt")
        return problems

    async def work(self, random: Random) -> None:
        """Keep the session busy until the server is gone."""
        with suppress(*CUT_OFF):
            while True:
                match random.choices(("say", "upload", "cancel", "dequeue"), (12, 2, 2, 1))[0]:
                    case "say":
                        await self.say(random.choice(PROMPTS))
                    case "upload":
                        upload = await self.upload(random.randbytes(random.randrange(1, 50_000)))
                        await self.say(random.choice(PROMPTS), [upload])
                    case command:
                        await self.take_back(command)
                with suppress(TimeoutError):
                    async with asyncio.timeout(random.expovariate(1 / 0.02)):
                        while True:
                            await self.receive()
        with suppress(ConnectionClosed):  # what arrived before the kill has been seen too
            while True:
                await self.receive()


class Trial:
    """Many lives of a server on one store. The seed fixes the choices, but not how processes interleave."""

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
        ledgers = self.ledgers + self.retired
        return {
            "sessions": len(ledgers),
            "texts acknowledged": sum(len(ledger.acknowledged) for ledger in ledgers),
            "texts handed back": sum(len(ledger.handed_back) for ledger in ledgers),
            "texts taken back, with the response cut off": sum(len(ledger.recalled) for ledger in ledgers),
            "durable events seen": sum(len(ledger.seen) for ledger in ledgers),
            "uploads": sum(len(ledger.uploads) for ledger in ledgers),
            **dict(sorted(self.counts.items())),
        }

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
            clients.append(Client(socket, ledger, self))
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
            clients[index] = Client(clients[index].socket, self.ledgers[index], self)
            self.problems += await clients[index].check()
        await asyncio.gather(kill(), *(client.work(Random(self.random.random())) for client in clients))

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


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.kills", description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=200, metavar="N", help="default: 200")
    parser.add_argument("--seed", type=int, default=1, metavar="N", help="default: 1")
    options = parser.parse_args()
    if options.kills < 1:
        parser.error("--kills must be at least 1")

    def progress(done: int) -> None:
        if done % 10 == 0:
            print(f"{done} of {options.kills} kills", file=sys.stderr)

    with tempfile.TemporaryDirectory() as folder:
        trial = Trial(Path(folder), options.seed)
        asyncio.run(trial.run(options.kills, progress))
    for name, total in trial.totals().items():
        print(f"{total:>8,}  {name}")
    print("\n".join(trial.problems) or "nothing acknowledged was lost")
    return 1 if trial.problems else 0


if __name__ == "__main__":
    sys.exit(main())
