"""Measure the server beside its peers, and print a table in Markdown for each size and store.

The exit status is 1 if a row fails or misses a target.
"""

import argparse
import importlib
import itertools
import json
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from types import ModuleType

from benchmarks.speed import report
from benchmarks.speed.rows import Measure, Run

ROWS = ("fanout", "commands", "memory", "reconnect", "appends", "resume", "stalled", "verify")
WITHOUT_A_SERVER = {"verify"}


def row(name: str) -> ModuleType:
    return importlib.import_module(f"benchmarks.speed.{name}")


def measure(name: str, rounds: int | None, scale: float, nodes: int, node: str = "node") -> report.Result:
    """A failure ends the row, and keeps the rounds that came before it."""
    began, done, failure = time.monotonic(), [], None
    with tempfile.TemporaryDirectory(prefix="speed") as folder:
        run = Run(Path(folder), scale, nodes, node)
        try:
            with closing(row(name).rounds(run)) as endless:
                done.extend(itertools.islice(endless, rounds or row(name).ROUNDS))
        except Exception as error:
            failure = f"{type(error).__name__}: {error}"
    return {"rounds": done, "notes": run.notes, "failure": failure, "seconds": time.monotonic() - began}


def title(scale: float, nodes: int) -> str:
    store = f"{nodes} node{'s' * (nodes > 1)} on PostgreSQL" if nodes else "SQLite"
    return store if scale == 1 else f"{store}, {scale:g} times the size"


def taken(name: str, result: report.Result) -> list[Measure]:
    """The row's measures that have figures."""
    figures = {None, *result["rounds"][0]} if result["rounds"] else set()
    return [each for each in row(name).MEASURES if {each.ours, each.against} <= figures]


def table(heading: str, results: dict[str, report.Result]) -> str:
    lines = [report.line(each, got["rounds"]) for name, got in results.items() for each in taken(name, got)]
    notes = [report.footnote(name, result) for name, result in results.items()]
    return "\n".join([f"### {heading}\n", report.HEADER, *lines, "", *notes, ""])


def passes(name: str, result: report.Result) -> bool:
    return not result["failure"] and all(report.meets(each, result["rounds"]) for each in taken(name, result))


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="nox -s bench --", description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}; by default, all")
    add("--scale", type=float, default=1, help="how many times the stated size, such as 10")
    add(
        "--nodes", type=int, action="append", help="servers on one PostgreSQL, in place of SQLite; repeatable"
    )
    add("--rounds", type=int, help="for every row, in place of its own number")
    add("--node", default="node", metavar="PROGRAM", help="Node.js; pizza needs 22.13 or later")
    add("--keep", type=Path, metavar="FILE", help="save each row here as JSON, and skip those already there")
    add("--again", action="store_true", help="measure even the rows that --keep has")
    given = parser.parse_args()
    if unknown := set(given.rows) - set(ROWS):
        parser.error(f"there is no row {min(unknown)}; choose from {', '.join(ROWS)}")
    if not given.scale > 0 or min(given.nodes or [0]) < 0 or (given.rounds is not None and given.rounds < 1):
        parser.error("--scale and --rounds must be above 0, and --nodes cannot be negative")
    if sys.platform != "linux":
        parser.error("this reads other processes' clocks, which needs Linux")
    return given


def main() -> int:
    given, passed = arguments(), True
    kept = json.loads(given.keep.read_text()) if given.keep and given.keep.exists() else {}
    for nodes in given.nodes or [0]:
        heading = title(given.scale, nodes)
        results = kept.setdefault(heading, {})
        names = given.rows or [name for name in ROWS if not (nodes and name in WITHOUT_A_SERVER)]
        for name in names:
            if given.again or name not in results or results[name]["failure"]:
                result = results[name] = measure(name, given.rounds, given.scale, nodes, given.node)
                outcome = "failed" if result["failure"] else "done"
                print(f"{heading}: {name} {outcome} in {result['seconds']:.0f} s", file=sys.stderr)
                if given.keep:
                    given.keep.write_text(json.dumps(kept, indent=1))
        print(table(heading, {name: results[name] for name in names}), flush=True)
        passed &= all(passes(name, results[name]) for name in names)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
