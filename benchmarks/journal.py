"""How long each read of the journal takes on a million events, as a ratio to ten thousand in the same run.

Run `python -m benchmarks.journal`. docs/journal.md has the method and the last results.
"""

import argparse
import asyncio
import statistics
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path

from sessionwire_server.journal import Event, SqliteJournal
from sessionwire_server.journal.queries import Filter

SMALL = 10_000
RUN = 50
THREAD = 500
PAGE = 20
REPEATS = 15


def events(first: int, size: int) -> Iterator[Event]:
    """Runs in which each event causes the next. 25 events, evenly spread, have a rare type and actor."""
    for n in range(first, first + SMALL):
        rare = n % (size // 25) == 0
        yield Event(
            event_id=f"e{n}",
            type="RARE" if rare else f"TYPE_{n % 10}",
            actor_id="rare" if rare else ("user", "coder_agent")[n % 2],
            thread_id=f"t{n // THREAD}",
            caused_by=f"e{n - 1}" if n % RUN else None,
            payload={"text": "x" * 200},
        )


def reads(journal: SqliteJournal, size: int) -> dict[str, Callable[[], Awaitable[object]]]:
    middle = size // 2

    def query(reverse: bool = False, **wanted: object) -> Callable[[], Awaitable[object]]:
        return lambda: journal.queries.page(Filter(**wanted), reverse=reverse, limit=PAGE)

    return {
        "get": lambda: journal.get(f"e{middle}"),
        "head": journal.queries.status,
        "latest": query(reverse=True),
        "after a sequence": query(after=middle),
        "three common types": query(types=["TYPE_1", "TYPE_2", "TYPE_3"], after=middle),
        "a rare type": query(types=["RARE"]),
        "a rare actor": query(actor_ids=["rare"], reverse=True),
        "a thread and a type": query(thread_id=f"t{middle // THREAD}", types=["TYPE_1"]),
        "common types and a rare actor": query(types=["TYPE_1", "RARE"], actor_ids=["rare"]),
        "descendants": query(caused_by=f"e{middle}"),
        "causal chain": lambda: journal.queries.chain(f"e{middle - 1}"),
        "a common type and actor that never meet": query(types=["TYPE_1"], actor_ids=["user"]),
    }


async def seconds(read: Callable[[], Awaitable[object]]) -> float:
    began = time.process_time()
    await read()
    return time.process_time() - began


async def measure(folder: Path, large: int) -> None:
    journals = {size: SqliteJournal(folder / f"{size}.db") for size in (SMALL, large)}
    try:
        for size, journal in journals.items():
            for first in range(0, size, SMALL):
                await journal.append(list(events(first, size)))
        few, many = (reads(journal, size) for size, journal in journals.items())
        print(f"| Read | {SMALL:,} events, ms | {large:,} events, ms | Ratio |\n|---|---|---|---|")
        for name in few:
            pairs = [(await seconds(few[name]), await seconds(many[name])) for _ in range(REPEATS)]
            small, big = (1000 * statistics.median(times) for times in zip(*pairs, strict=True))
            print(f"| {name} | {small:.2f} | {big:.2f} | {big / small:.1f} |")
    finally:
        for journal in journals.values():
            await journal.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, default=100, help="how many times larger the large journal is")
    times = parser.parse_args().times
    if times < 2:
        parser.error("--times must be at least 2")
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(measure(Path(folder), SMALL * times))


if __name__ == "__main__":
    main()
