"""Asking another node. A question is repeated until it is answered, and answered by doing it once."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from typing import Any

from sessionwire_server.cluster import codec
from sessionwire_server.cluster.post import Post
from sessionwire_server.errors import Refusal
from sessionwire_server.journal import new_id
from sessionwire_server.sessions import Sessions

_KEEP_SECONDS = 30

logger = logging.getLogger("sessionwire")


@dataclass
class Question:
    node: str
    fields: tuple[Any, ...]
    body: str
    answer: asyncio.Future[str]
    beats: int = 0


class Calls:
    def __init__(self, host: Sessions, post: Post, serve: Callable[..., Awaitable[str]]) -> None:
        """`serve` is given the asker, the body, whether the question was put before, and its fields."""
        self.waiting: dict[str, Question] = {}
        self._host = host
        self._post = post
        self._serve = serve
        self._answers: dict[str, tuple[bool, str] | None] = {}
        post.on("ask", self._asked)
        post.on("answer", self._answered)

    async def ask(self, node: str, *fields: Any, body: str = "") -> str:
        key = new_id()
        question = self.waiting[key] = Question(node, fields, body, asyncio.Future())
        self._post.send("ask", key, False, *fields, body=body, to=node)
        try:
            return await question.answer
        finally:
            del self.waiting[key]

    def repeat(self) -> None:
        """Called at every beat. Each question is put again after 2, 4, 8 and so on of them."""
        for key, question in self.waiting.items():
            question.beats += 1
            if question.beats > 1 and question.beats.bit_count() == 1:
                self._post.send("ask", key, True, *question.fields, body=question.body, to=question.node)

    def fail(self, questions: Collection[Question], error: Refusal) -> None:
        for question in questions:
            if not question.answer.done():
                question.answer.set_exception(error)

    def _asked(self, node: str, body: str, key: str, *fields: Any) -> None:
        if key not in self._answers:
            self._answers[key] = None
            self._host.spawn(self._answer(node, body, key, *fields))
        elif known := self._answers[key]:
            self._post.send("answer", key, known[0], body=known[1], to=node)

    async def _answer(self, node: str, body: str, key: str, *fields: Any) -> None:
        try:
            answer = True, await self._serve(node, body, *fields)
        except Refusal as refusal:
            answer = False, codec.write_refusal(refusal)
        except Exception:
            logger.exception("a command from node %s failed", node)
            answer = False, codec.write_refusal(Refusal("internal error; the server's log has the cause"))
        self._answers[key] = answer
        self._post.send("answer", key, answer[0], body=answer[1], to=node)
        asyncio.get_running_loop().call_later(_KEEP_SECONDS, self._answers.pop, key)

    async def _answered(self, node: str, body: str, key: str, succeeded: bool) -> None:
        if (question := self.waiting.get(key)) and not question.answer.done():
            if succeeded:
                question.answer.set_result(body)
            else:
                question.answer.set_exception(codec.read_refusal(body))
            await asyncio.sleep(0)  # so that a client has its response before the frames that followed it
