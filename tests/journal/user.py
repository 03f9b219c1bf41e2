"""A client of the journal."""

from tests.server.client import Client


def note(payload=0, **fields):
    return {"type": "NOTE", "actor_id": "test", "payload": payload, **fields}


class User(Client):
    def call(self, name, /, **fields):
        sent = self.send(f"journal.{name}", **fields)
        while True:
            for event in self.receive():
                if event.get("id") == sent:
                    return event

    def append(self, *events):
        return self.call("append_batch", events=events)["events"]

    def size(self):
        return self.call("head")["size"]

    def delivered(self, subscription):
        frames = self.all("journal.delivery", subscription_id=subscription)
        return [event for frame in frames for event in frame["events"]]
