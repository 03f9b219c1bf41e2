"""How often the suite catches a planted fault, and how often it blames a lawful server.

`rules` seeks each fault with its own rule selected, `faults` without saying where to look, and
`false-alarms` checks the lawful servers. docs/detection.md has the method and the last results.
"""

import argparse
import json
import statistics
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass
from fnmatch import fnmatchcase
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from sessionwire_conformance.errors import CannotRun
from sessionwire_conformance.trace import frames_sent
from tests.detection.checking import rules, run_check, spec
from tests.detection.faults import FAULTS
from tests.detection.seeking import control, seek
from tests.detection.variants import VARIANTS

LEAST_CAUGHT = 0.95
MOST_FRAMES = 6


@dataclass(frozen=True)
class Found:
    rule: str
    level: str
    seconds: float
    frames: int
    message: str
    trace: list[dict]


@dataclass(frozen=True)
class Run:
    server: str
    seed: int
    findings: list[Found]
    """The earliest first."""
    plans: int = 0
    exercised: int = 0
    error: str | None = None

    @property
    def musts(self) -> list[Found]:
        return [found for found in self.findings if found.level == "MUST"]


def capability_of(fault: str) -> str:
    return FAULTS[fault].rule.partition(".")[0]


def problems_of(fault: str) -> list[str]:
    with tempfile.TemporaryDirectory(prefix="sessionwire-") as folder:
        return seek(fault, Path(folder)).problems


def check_rules(faults: list[str], jobs: int) -> bool:
    """Each fault, once, with its own rule selected. Then the same rules on the server with no fault."""
    wrong = 0
    with ProcessPoolExecutor(jobs, initializer=spec) as pool:
        for fault, problems in zip(faults, pool.map(problems_of, faults), strict=True):
            print(f"{fault}: {'; '.join(problems) or 'caught'}", flush=True)
            wrong += bool(problems)
    with tempfile.TemporaryDirectory(prefix="sessionwire-") as folder:
        problems = control({FAULTS[fault].rule for fault in faults}, Path(folder))
    print(f"\n{len(faults) - wrong} of {len(faults)} faults broke their own rule and no undeclared one.")
    print("With no fault:", "; ".join(problems) or "each of those rules passed")
    print("\n| Capability | Faults | The server's MUST rules | Of those, with a fault |\n|---|---|---|---|")
    planted = {fault.rule for fault in FAULTS.values()}
    for name, count in Counter(map(capability_of, FAULTS)).most_common():
        musts = {
            r.id for r in rules().values() if (r.capability, r.level, r.binds) == (name, "MUST", "server")
        }
        print(f"| `{name}` | {count} | {len(musts)} | {len(musts & planted)} |")
    return not wrong and not problems


def play(max_time: float, server: str, seed: int) -> Run:
    """A fault is sought with every rule of its capability, and a false alarm with every rule."""
    scope = {"capabilities": [capability_of(server)], "fail_fast": True} if server in FAULTS else {}
    with tempfile.TemporaryDirectory(prefix="sessionwire-") as folder:
        try:
            report = run_check(server, Path(folder), restarts=True, seed=seed, max_time=max_time, **scope)
        except CannotRun as error:
            return Run(server, seed, [], error=str(error))
    findings = [
        Found(
            rule.id,
            rule.level,
            rule.finding.seconds,
            frames_sent(rule.finding.trace),
            rule.finding.message,
            [entry.to_json() for entry in rule.finding.trace],
        )
        for rule in report.having("failed")
    ]
    findings.sort(key=lambda found: found.seconds)
    return Run(server, seed, findings, report.plans, len(report.coverage["rules"].seen), report.incomplete)


def play_all(servers: list[str], arguments: argparse.Namespace) -> list[Run]:
    runs = []
    seeds = range(arguments.seed, arguments.seed + len(servers))
    with ProcessPoolExecutor(arguments.jobs, initializer=spec) as pool:
        for run in pool.map(partial(play, arguments.max_time), servers, seeds):
            shown = [f"{each.rule} ({each.seconds:.1f} s, {each.frames} sent)" for each in run.findings]
            outcome = ", ".join(shown) or run.error or "no finding"
            print(f"{run.server}, seed {run.seed}, {run.plans} plans: {outcome}", flush=True)
            runs.append(run)
            if arguments.record:
                with arguments.record.open("a") as record:
                    print(json.dumps(asdict(run)), file=record)
    return runs


def report_faults(runs: list[Run]) -> bool:
    caught = [run for run in runs if run.musts]
    print(f"\nCaught {len(caught)} of {len(runs)} faults ({len(caught) / len(runs):.1%}).")
    tried, hit = (Counter(capability_of(run.server) for run in some) for some in (runs, caught))
    print("By capability:", ", ".join(f"{name} {hit[name]} of {count}" for name, count in tried.items()))
    print("Missed:", ", ".join(run.server for run in runs if not run.musts) or "none")
    if not caught:
        return False
    right = sum(FAULTS[run.server].rule in [found.rule for found in run.musts] for run in caught)
    seconds = sorted(run.musts[0].seconds for run in caught)
    frames = [found.frames for run in caught for found in run.musts]
    print(f"Caught first by the rule named for the fault: {right}")
    print(
        f"Seconds to the first finding: median {statistics.median(seconds):.1f}, "
        f"90th percentile {seconds[len(seconds) * 9 // 10]:.1f}, most {seconds[-1]:.1f}"
    )
    print(f"Frames sent in a finding: median {statistics.median(frames):g}, most {max(frames)}")
    return len(caught) >= LEAST_CAUGHT * len(runs) and statistics.median(frames) <= MOST_FRAMES


def report_alarms(runs: list[Run]) -> bool:
    alarms = [r for r in runs if any(found.rule not in VARIANTS[r.server].breaks for found in r.findings)]
    void = [run for run in runs if run.error]
    exercised = [run.exercised for run in runs]
    print(f"\nFalse alarms in {len(alarms)} of {len(runs)} runs; {len(void)} runs reached no verdict.")
    print(f"Plans played: {sum(run.plans for run in runs)}")
    print(f"Rules exercised in a run: median {statistics.median(exercised):g}, least {min(exercised)}")
    return not alarms and not void


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.detection", description=__doc__)
    parser.add_argument("part", nargs="?", choices=["rules", "faults", "false-alarms"], help="default: all")
    parser.add_argument("--only", action="append", metavar="GLOB", help="the faults or variants to run")
    parser.add_argument("--runs", type=int, default=100, help="runs against lawful servers (100)")
    parser.add_argument("--max-time", type=float, default=60, help="seconds for each run (60)")
    parser.add_argument("--jobs", type=int, default=2, help="runs at a time (2)")
    parser.add_argument("--seed", type=int, default=1, help="of the first run; the others count up (1)")
    parser.add_argument("--record", type=Path, metavar="FILE", help="append each run and its traces as JSON")
    arguments = parser.parse_args()
    if min(arguments.runs, arguments.jobs, arguments.max_time) <= 0:
        parser.error("--runs, --jobs and --max-time must be above 0")

    def chosen(names: dict, part: str) -> list[str]:
        wanted = (arguments.only or ["*"]) if arguments.part in (None, part) else []
        return [name for name in names if any(fnmatchcase(name, glob) for glob in wanted)]

    aimed, faults = chosen(FAULTS, "rules"), chosen(FAULTS, "faults")
    variants = chosen(VARIANTS, "false-alarms")
    if not (aimed or faults or variants):
        parser.error("--only matches no fault or variant")
    met = [check_rules(aimed, arguments.jobs)] if aimed else []
    if faults:
        met.append(report_faults(play_all(faults, arguments)))
    if variants:
        met.append(report_alarms(play_all(list(islice(cycle(variants), arguments.runs)), arguments)))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
