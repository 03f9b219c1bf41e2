"""Whether generated Python, generated TypeScript and the schema files give one verdict on random frames.

Run `python -m benchmarks.agreement --help`. docs/performance.md has the method and the last results.
"""

import argparse
import sys
import tempfile
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from tests.emit.agreement.compare import Tally, compare, draw
from tests.emit.agreement.planted import BUGS, caught

BUNDLED = sorted(path.name for path in (Path(__file__).parents[1] / "spec").iterdir())
BATCH = 10
LEAST_SHARE = 0.3
"""Of valid frames, and of invalid ones. Agreement on a lopsided sample would prove little."""

COUNTS = {
    "valid": "valid, and written back by both languages",
    "not_json": "not JSON",
    "beyond_bounds": "too deep, or with a number too large for a double",
    "beyond_schema": "invalid only by a check or a byte limit, which a schema cannot say",
    "rounded": "with an integer that JSON.parse rounds; TypeScript is held to the rounded frame",
    "changed_by_rounding": "whose verdict that rounding changes",
}


def run_batch(frames: int, keep: Path | None, sources: list[int | str]) -> Tally:
    warnings.simplefilter("error")
    with tempfile.TemporaryDirectory() as scratch:
        folder = keep / f"from-{sources[0]}" if keep else Path(scratch)
        return compare([draw(source, frames, folder) for source in sources], folder)


def plant_bugs() -> dict[str, int]:
    with tempfile.TemporaryDirectory() as folder:
        return caught(
            BUGS, [draw(seed, 400, Path(folder)) for seed in [*range(BATCH), "edges"]], Path(folder)
        )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--specs", type=int, default=100, help="random specs, beside the bundled ones")
    parser.add_argument("--frames", type=int, default=1000, help="frames for each spec")
    parser.add_argument("--seed", type=int, default=0, help="the first spec's; the others count up")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the specs and their code here")
    parser.add_argument("--no-planted", action="store_true", help="skip the planted bugs")
    options = parser.parse_args()
    sources = [*range(options.seed, options.seed + options.specs), *BUNDLED, "edges"]
    batches = [sources[start : start + BATCH] for start in range(0, len(sources), BATCH)]
    with ProcessPoolExecutor(options.jobs) as pool:
        planted = None if options.no_planted else pool.submit(plant_bugs)
        tallies = list(pool.map(partial(run_batch, options.frames, options.keep), batches))
        catches = planted.result() if planted else {}

    counts = sum((tally.counts for tally in tallies), Counter())
    disagreements = [one for tally in tallies for one in tally.disagreements]
    print(f"{counts['frames']:,} frames of {len(sources)} specs: {len(disagreements)} disagreements")
    for key, meaning in COUNTS.items():
        print(f"  {counts[key]:>7,} ({counts[key] / counts['frames']:.1%}) {meaning}")
    longest_first = sorted(disagreements, key=lambda one: -len(one[-1]))
    for who, what, name, side, text in {(one[0], one[2]): one for one in longest_first}.values():
        print(f"spec {name}: {who} {what[:300]}: {side} {text[:300]!a}")
    for bug, frames in catches.items():
        print(f"planted, {bug}: {f'caught by {frames} frames' if frames else 'MISSED'}")
    is_balanced = LEAST_SHARE <= counts["valid"] / counts["frames"] <= 1 - LEAST_SHARE
    return 0 if is_balanced and not disagreements and all(catches.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
