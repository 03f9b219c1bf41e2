"""What the clients of one session were told, and whether its history bears that out."""

import re
from collections import Counter
from dataclasses import dataclass, field

_TAG = re.compile(r"<\d+>")


@dataclass
class Ledger:
    """Each text that is sent holds a tag of its own, such as `<17>`."""

    session_id: str | None = None
    acknowledged: dict[str, list[str]] = field(default_factory=dict)
    """Each tag, and the addresses of the files that went with it."""
    refused: set[str] = field(default_factory=set)
    handed_back: Counter[str] = field(default_factory=Counter)
    recalled: set[str] = field(default_factory=set)
    """Not yet in the history when a `cancel` or `dequeue` was sent whose response the kill cut off."""
    uploads: dict[str, bytes] = field(default_factory=dict)
    seen: list[dict] = field(default_factory=list)
    """Every durable event that has arrived."""
    interrupted: bool = False
    """Whether the last kill left a run open."""

    def hand_back(self, texts: list[str]) -> None:
        self.handed_back.update(_TAG.findall(" ".join(texts)))

    def waiting(self) -> set[str]:
        return self.acknowledged.keys() - said(self.seen).keys() - self.handed_back.keys()

    def problems(self, history: list[dict], status: str) -> list[str]:
        """Judge the whole history, as a server gives it just after it has started."""
        return [*self._texts(history), *self._events(history), *self._ending(history, status)]

    def _texts(self, history):
        found = said(history) + self.handed_back
        yield from (f"{tag} appears {times} times" for tag, times in found.items() if times > 1)
        yield from (f"{tag} was refused, yet appears" for tag in self.refused if tag in found)
        for tag in self.acknowledged.keys() - found.keys() - self.recalled:
            yield f"{tag} was acknowledged, and is lost"
        for message in _user_messages(history):
            attached = {file["url"] for file in message.get("attachments", ())}
            for tag in _TAG.findall(message["text"]):
                if not attached.issuperset(self.acknowledged.get(tag, ())):
                    yield f"{tag} has lost its attachment"

    def _events(self, history):
        for index, event in enumerate(self.seen):
            if history[index : index + 1] != [event]:
                yield f"the event with seq {event['seq']} is lost, moved or changed"
                break
        numbers = [event["seq"] for event in history]
        if numbers != sorted(set(numbers)):
            yield "the history is out of order"

    def _ending(self, history, status):
        if status != "idle":
            yield f"the session is {status}, with nothing to do"
        calls = Counter(call["callId"] for event in history for call in event.get("toolCalls", ()))
        if calls != Counter(event["callId"] for event in history if event["type"] == "tool_result"):
            yield "tool calls and results do not pair up"
        last = history[-1] if history else {}
        announced = last.get("type") == "notice" and "interrupted" in last["text"]
        if (self.interrupted or last.get("role") == "user") and not announced:
            yield "the interrupted turn was not closed with a notice"


def said(history: list[dict]) -> Counter[str]:
    return Counter(tag for message in _user_messages(history) for tag in _TAG.findall(message["text"]))


def _user_messages(history):
    return (event for event in history if event.get("role") == "user")
