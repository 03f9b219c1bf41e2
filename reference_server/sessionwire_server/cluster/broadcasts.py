"""What every connection hears, on every node, and from it the status of each session that is not idle."""

import json
from collections.abc import Callable, Collection, Iterable

from sessionwire_protocol import SessionActivityEvent, SessionStatus, StreamEvent, encode
from sessionwire_server.cluster.mirror import read_event
from sessionwire_server.cluster.post import Post
from sessionwire_server.sessions import Frame, Session
from sessionwire_server.sessions.feed import Feed


class Broadcasts:
    def __init__(self, feed: Feed, post: Post, may_speak: Callable[[], bool]) -> None:
        self.statuses: dict[str, SessionStatus] = {}
        self._feed = feed
        self._post = post
        self._may_speak = may_speak
        self._only_here = False
        self._doubted: set[str] = set()
        feed.subscribe(self._heard)
        post.on("broadcast", lambda _, text: self.publish_here(read_event(text)))

    def publish_here(self, event: StreamEvent) -> None:
        if isinstance(event, SessionActivityEvent) and event.status == self.statuses.get(
            event.session_id, "idle"
        ):
            return
        self._only_here = True
        try:
            self._feed.publish(event)
        finally:
            self._only_here = False

    def retell(self, node: str | None, held: Iterable[Session]) -> None:
        for session in held:
            if session.run and session.row.parent_id is None:
                activity = SessionActivityEvent(session_id=session.id, status=session.status)
                self._post.send("broadcast", body=encode(activity), to=node)

    def check(self, running: Collection[str]) -> None:
        """Word that a session went idle can be lost with its node. The store has the last word."""
        doubted = self.statuses.keys() - set(running)
        for session_id in doubted & self._doubted:
            self.publish_here(SessionActivityEvent(session_id=session_id, status="idle"))
        self._doubted = doubted

    def _heard(self, frame: Frame) -> None:
        event = json.loads(frame.text)
        if event["type"] == "session_activity":
            self._doubted.discard(event["sessionId"])
            self.statuses[event["sessionId"]] = event["status"]
            if event["status"] == "idle":
                del self.statuses[event["sessionId"]]
        if not self._only_here and self._may_speak():
            self._post.send("broadcast", body=frame.text)
