"""A command with an answer of its own is refused if any of its fields is null, at any depth."""

import json

from tests.detection.change import spec

OPTIONAL = {
    "channel.open": ["maxBytes"],
    "channel.post": ["note", "answers", "automatic", "key"],
    "journal.query": ["after", "before", "after_sequence", "caused_by", "thread_id", "limit"],
    "journal.subscribe": ["after", "actor_ids"],
    "journal.causal_chain": ["limit"],
    "journal.fork": ["at_event_id", "name"],
}


def with_a_null(value):
    if isinstance(value, dict):
        for name, item in value.items():
            if name != "payload":
                yield from (value | {name: changed} for changed in (None, *with_a_null(item)))


def test_a_null_field_gets_a_failed_response(server):
    client = server.connect()
    for name, command in spec().commands.items():
        if command.capability in ("channel", "journal", "review"):
            example = {
                key: value for key, value in command.shape.examples[0].items() if key not in ("id", "type")
            }
            for fields in [*with_a_null(example), *(example | {key: None} for key in OPTIONAL.get(name, ()))]:
                client.socket.send(json.dumps(fields | {"id": "n", "type": name}))
                [answer] = client.receive()
                assert (answer["type"], answer.get("success")) == ("response", False), (name, fields)
