"""What the monitor keeps does not grow with what has closed."""

import gc
import json
import tracemalloc
from random import Random

from sessionwire.spec import load
from sessionwire_conformance import Options
from sessionwire_conformance.monitor.numbers import Numbers
from sessionwire_conformance.observe.observer import Observer
from sessionwire_conformance.trace import Entry

SPEC = {
    "sessionwire": 1,
    "name": "feed",
    "version": "1.0.0",
    "transport": {"kind": "websocket"},
    "commands": {"follow": {"fields": {"after": "integer"}}},
    "events": {"line": {"fields": {"n": "integer", "text": "string"}}},
    "logs": {"lines": {"entries": "line", "position": "n", "resume": "follow", "after": "after"}},
}


def test_numbers_are_a_set():
    random, numbers, plain = Random(1), Numbers(), set()
    for _ in range(500):
        change, number = random.choice(["add", "discard"]), random.randrange(-5, 15)
        getattr(numbers, change)(number)
        getattr(plain, change)(number)
        assert {each for each in range(-7, 17) if each in numbers} == plain


def test_a_closed_connection_leaves_only_four_numbers_for_each_new_entry(tmp_path):
    (tmp_path / "feed.yaml").write_text(json.dumps(SPEC))
    observer = Observer(load(tmp_path / "feed.yaml"), Options())

    def kept_after(conns: range) -> int:
        for n in conns:
            observer.feed(Entry(n, n, "send", "frame", {"type": "follow", "after": n - 1}))
            observer.feed(Entry(n, n, "recv", "frame", {"type": "line", "n": n, "text": f"{n:1000}"}))
            observer.feed(Entry(n, n, "send", "close", {"code": 1000}))
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        early, late = kept_after(range(1, 400)), kept_after(range(400, 1400))
    finally:
        tracemalloc.stop()
    assert observer.report("").ok
    assert (late - early) / 1000 < 90  # The fourth, the connection's, is a Python `int` of its own here.
