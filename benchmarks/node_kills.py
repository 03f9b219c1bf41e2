"""Check several nodes, and kill them in turn. `python -m benchmarks.kills --nodes 3` runs it."""

import asyncio
import json
import math
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from random import Random

import httpx
import psycopg
from websockets.asyncio.client import connect

from benchmarks.ledger import Ledger
from benchmarks.session_client import CUT_OFF, PATIENCE, SESSIONS, Client, totals
from sessionwire.spec import load
from sessionwire_conformance import Options, Report, check
from sessionwire_conformance.report.conversation import as_text
from tests.cluster.nodes import Nodes, start_nodes
from tests.postgres import own_postgres

FAILOVER = 15
"""The seconds in which another node must have taken a session over."""
WEBHOOKS = ("--allow-webhook", "127.0.0.1", "--webhook-retry", "0.05")
TAKEN_BACK = "SELECT payload_json FROM events WHERE type = 'USER_FOLLOWUP_DROPPED'"


def check_while_killing(nodes: Nodes, every: int, most: float = math.inf, **options) -> tuple[Report, int]:
    """Kill the next node after `every` plans, once the last is back. Also returns how many were killed."""
    kills, killed_at = 0, 0
    with ThreadPoolExecutor(1) as pool:
        revived = pool.submit(lambda: None)

        def on_progress(progress) -> None:
            nonlocal kills, killed_at, revived
            if progress.plans - killed_at >= every and kills < most and revived.done():
                revived.result()
                revived = pool.submit(nodes.revive, kills % len(nodes))
                kills, killed_at = kills + 1, progress.plans

        report = check(
            load("sessionwire"), Options(url=nodes.urls, failover=FAILOVER, **options), on_progress
        )
        revived.result()
    return report, kills


def problems_in(report: Report) -> list[str]:
    return [
        *(as_text(rule, report) for rule in report.having("failed")),
        *filter(None, [report.incomplete]),
    ]


class NodeTrial:
    """Sessions under load on nodes that die. Each client is at any node, whichever holds its session."""

    def __init__(self, nodes: Nodes, seed: int) -> None:
        self.nodes, self.random = nodes, Random(seed)
        self.ledgers: list[Ledger] = []
        self.tags = count()
        self.counts: Counter[str] = Counter()
        self.problems: list[str] = []
        self.takeovers: list[float] = []
        """For each kill, the seconds until every session had answered a command."""
        self.loading = False
        self._clients: list[Client] = []

    async def run(self, kills: int, progress=lambda done: None) -> None:
        """Stops at the first kill that shows a problem."""
        async with httpx.AsyncClient(trust_env=False, timeout=PATIENCE) as self.http:
            for done in range(1, kills + 1):
                # Half of the sessions are new, and so held by the node that the next client finds.
                kept = self.random.sample(self.ledgers, min(len(self.ledgers), SESSIONS // 2))
                fresh = [Ledger() for _ in range(SESSIONS - len(kept))]
                self.ledgers += fresh
                try:
                    async with asyncio.timeout(PATIENCE):
                        await self._check(fresh)
                        await self._kill_under_load(kept + fresh)
                        await self._check(kept + fresh)
                except (TimeoutError, httpx.HTTPError, *CUT_OFF) as error:
                    logs = "".join(node.log.read_text() for node in self.nodes)
                    self.problems.append(f"the deployment failed ({error!r}): {logs}")
                finally:
                    await asyncio.gather(*(client.socket.close() for client in self._clients))
                    self._clients.clear()
                if self.problems:
                    return
                self.counts["kills under load"] += 1
                progress(done)
        notices = (event for ledger in self.ledgers for event in ledger.seen if event["type"] == "notice")
        self.counts["interrupted turns"] = sum("interrupted" in notice["text"] for notice in notices)
        taken_back = self._taken_back()
        recalled = (tag for ledger in self.ledgers for tag in ledger.recalled)
        self.problems += [f"{tag} was acknowledged, and is lost" for tag in recalled if tag not in taken_back]

    async def _connect(self, ledger: Ledger, but: int | None = None) -> Client:
        node = self.random.choice([node for index, node in enumerate(self.nodes) if index != but])
        socket = await connect(node.url, proxy=None, max_queue=None, open_timeout=None)
        self._clients.append(Client(socket, f"127.0.0.1:{node.port}", ledger, self))
        return self._clients[-1]

    async def _check(self, ledgers: list[Ledger]) -> None:
        for ledger in ledgers:
            client = await self._connect(ledger)
            self.problems += [f"{ledger.session_id}: {problem}" for problem in await client.check()]

    async def _attach(self, ledger: Ledger, but: int | None = None) -> Client:
        """Read on from the last event that the session's clients have seen."""
        client = await self._connect(ledger, but)
        client.history = ledger.seen
        await client.ask(
            "attach", protocolVersion=1, sessionId=ledger.session_id, fromSeq=ledger.seen[-1]["seq"]
        )
        return client

    async def _kill_under_load(self, ledgers: list[Ledger]) -> None:
        victim = self.random.randrange(len(self.nodes))
        doomed = f"127.0.0.1:{self.nodes[victim].port}"
        clients = [await self._attach(ledger) for ledger in ledgers]
        killed_at, answered_at = 0.0, []

        async def kill() -> None:
            nonlocal killed_at
            await asyncio.sleep(self.random.uniform(0, 1))
            self.nodes[victim].kill()
            killed_at, self.loading = time.monotonic(), False

        async def work(client: Client, random: Random) -> None:
            await client.work(random)
            if client.address == doomed:
                await client.drain()
                client = await self._attach(client.ledger, but=victim)
                self.counts["clients that moved to another node"] += 1
            await client.take_back("cancel")
            answered_at.append(time.monotonic())
            while client.status != "idle":
                await client.receive()

        self.loading = True
        await asyncio.gather(kill(), *(work(client, Random(self.random.random())) for client in clients))
        self.takeovers.append(seconds := max(answered_at) - killed_at)
        if seconds > FAILOVER:
            self.problems.append(f"a session answered only {seconds:.1f} s after the kill")
        await asyncio.to_thread(self.nodes.revive, victim)

    def _taken_back(self) -> str:
        with psycopg.connect(self.nodes.store) as store:
            ids = [
                each for (row,) in store.execute(TAKEN_BACK) for each in json.loads(row)["dropped_event_ids"]
            ]
            rows = store.execute("SELECT payload_json FROM events WHERE event_id = ANY(%s)", [ids])
            return " ".join(json.dumps(json.loads(row)["content"]) for (row,) in rows)


def run(folder: Path, nodes: int, kills: int, seed: int, progress: Callable[[int], None]) -> list[str]:
    """Prints what was done, and returns the problems."""
    with own_postgres() as postgres:
        with start_nodes(folder / "calm", postgres.database(), *WEBHOOKS, count=nodes) as calm:
            (calm.root / "notes.txt").write_text("A file for the pickers to find.\n")
            whole = check(load("sessionwire"), Options(url=calm.urls, seed=seed, max_time=900))
        print(f"{len(whole.having('passed')):>8,}  rules passed on {nodes} nodes, in {whole.plans:,} plans")
        with start_nodes(folder / "checked", postgres.database(), "--lease", 2, count=nodes) as dying:
            logs, killed = check_while_killing(dying, 10, seed=seed, plans=10 * kills, max_time=900)
        passed = len(logs.having("passed"))
        print(f"{passed:>8,}  rules passed with --failover, in {logs.plans:,} plans and {killed} kills")
        with start_nodes(folder / "loaded", postgres.database(), count=nodes) as loaded:
            trial = NodeTrial(loaded, seed)
            asyncio.run(trial.run(kills, progress))
    for name, total in totals(trial.ledgers, trial.counts).items():
        print(f"{total:>8,}  {name}")
    print(
        f"{max(trial.takeovers, default=0):>8.1f}  seconds at most from a kill until every session answered"
    )
    for rule in (*whole.having("not_exercised"), *logs.having("not_exercised")):
        print(f"{rule.id} was not exercised: {rule.message}")
    return [*problems_in(whole), *problems_in(logs), *trial.problems]
