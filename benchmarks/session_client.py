"""The client that keeps a session busy while servers are killed, and then reads it back."""

import asyncio
import json
from collections import Counter
from contextlib import suppress
from random import Random

import httpx
from websockets.exceptions import ConnectionClosed

from benchmarks.ledger import Ledger, said

SESSIONS = 6
PATIENCE = 120
PROMPTS = ("Hello", "/long", "/tools", "/image", "/subagent", "/fail")
CUT_OFF = (ConnectionClosed, httpx.TransportError)
ANSWER_LOST = "this was done, but its answer was lost"
"""How a living node says that the kill cut a response off."""


class Client:
    """One connection. It writes what it is told in the session's ledger."""

    def __init__(self, socket, address: str, ledger: Ledger, trial) -> None:
        """`trial` has what its clients share: `tags`, `counts`, `http` and whether it is `loading`."""
        self.socket, self.address, self.ledger, self.trial = socket, address, ledger, trial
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
            response = await self.ask(command, sessionId=self.ledger.session_id)
        except ConnectionClosed:
            self.ledger.recalled |= self.ledger.waiting()
            raise
        self.ledger.hand_back(response.get("restored", []))
        if ANSWER_LOST in response.get("error", ""):
            self.ledger.recalled |= self.ledger.waiting()
            self.trial.counts["answers lost with the node that held the session"] += 1

    async def upload(self, content: bytes) -> dict:
        address = f"http://{self.address}/upload?session={self.ledger.session_id}"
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
            if (await self.trial.http.get(f"http://{self.address}{url}")).content != content:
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
        """Keep the session busy until the server is gone, or the load is over."""
        with suppress(*CUT_OFF):
            while self.trial.loading:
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

    async def drain(self) -> None:
        """What arrived before the kill has been seen too."""
        with suppress(ConnectionClosed):
            while True:
                await self.receive()


def totals(ledgers: list[Ledger], counts: Counter[str]) -> dict[str, int]:
    return {
        "sessions": len(ledgers),
        "texts acknowledged": sum(len(ledger.acknowledged) for ledger in ledgers),
        "texts handed back": sum(len(ledger.handed_back) for ledger in ledgers),
        "texts taken back, with the response cut off": sum(len(ledger.recalled) for ledger in ledgers),
        "durable events seen": sum(len(ledger.seen) for ledger in ledgers),
        "uploads": sum(len(ledger.uploads) for ledger in ledgers),
        **dict(sorted(counts.items())),
    }
