"""`verify` on recorded traffic, under the whole bundled spec. Its start-up is counted."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed import traffic
from benchmarks.speed.rows import Figures, Measure, Run, require

ROUNDS = 1
MEASURES = [
    Measure("`verify`", "frames/CPU s", "rate", at_least=30_000),
    Measure("`verify`, against only parsing each line", "CPU s", "verifying", "parsing"),
    Measure("`verify`'s peak memory, against a tenth of the frames", "MiB", "peak", "a tenth", at_most=1.5),
]


def rounds(run: Run) -> Iterator[Figures]:
    frames, lines = run.size(1_000_000, least=1000), traffic.record(run.folder, min(6, run.size(6)))
    run.notes.append(f"`verify` read {frames:,} frames: a recording of {len(lines):,} lines, repeated.")
    while True:
        whole, tenth = (_verify(run.folder / "trace.jsonl", lines, each) for each in (frames, frames // 10))
        figures = {name: whole[name] for name in ("verifying", "parsing", "peak")}
        yield figures | {"rate": frames / whole["verifying"], "a tenth": tenth["peak"]}


def _verify(trace: Path, lines: list[dict], frames: int) -> dict:
    traffic.write(trace, lines, frames)
    command = [sys.executable, "-m", "benchmarks.speed.programs.verifier", trace]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    require(done.returncode == 0, f"`verify` ended:\n{done.stderr[-1500:]}")
    found = json.loads(done.stdout)
    require(not found["failed"], f"the recording breaks {', '.join(found['failed'])}")
    require(found["shapes"] == found["frames"] == frames, f"{found['shapes']} of {frames} frames were judged")
    return found
