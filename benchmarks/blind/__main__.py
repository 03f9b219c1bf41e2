"""Run `python -m benchmarks.blind --help`. docs/detection.md has the method and the results."""

import argparse
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

from benchmarks.blind.rounds import HERE, Round, every_round
from sessionwire.spec import load
from sessionwire_conformance import Options, check
from sessionwire_conformance.report import ReportFile
from sessionwire_conformance.trace import frames_sent

LEAST_CAUGHT = 0.9

_load = cache(load)


def play(arguments, trial, fault, seed):
    """With a fault, the run ends at its first finding. Gives the failed rules that count, and a line."""
    with trial.serving(fault) as port:
        options = Options(
            url=f"ws://127.0.0.1:{port}/",
            allow=["spends"],
            params=trial.settings["set"],
            max_time=arguments.max_time,
            seed=seed,
            fail_fast=fault is not None,
        )
        report = check(_load(trial.settings["spec"]), options)
    name = f"{trial.folder.name}-{fault or 'sound'}-{seed}"
    if arguments.reports:
        ReportFile("json", arguments.reports / f"{name}.json").write(report)
    failed = [rule for rule in report.having("failed") if rule.level == "MUST" or not fault]
    failed.sort(key=lambda rule: rule.finding.seconds)
    found = [(rule.finding.seconds, frames_sent(rule.finding.trace)) for rule in failed]
    outcome = ", ".join(rule.id for rule in failed) or report.incomplete or "no finding"
    return found, f"{name}: {outcome} ({report.plans} plans in {report.seconds:.0f} s)"


def play_all(arguments, runs):
    seeds = range(arguments.seed, arguments.seed + len(runs))
    with ProcessPoolExecutor(arguments.jobs) as pool:
        for found, line in pool.map(partial(play, arguments), *zip(*runs, strict=True), seeds):
            print(line, flush=True)
            yield found


def seek(arguments, trial, faults):
    caught = [found[0] for found in play_all(arguments, [(trial, name) for name in faults]) if found]
    seconds, frames = (statistics.median(each) for each in zip(*caught or [(0, 0)], strict=True))
    print(
        f"{trial.folder.name}: caught {len(caught)} of {len(faults)}, "
        f"after a median of {seconds:.1f} s, with a median of {frames:g} frames sent"
    )
    return len(caught) >= LEAST_CAUGHT * len(faults)


def prove(trial, faults):
    unproved = [name for name in faults if trial.shows(name, None) or not trial.shows(name, name)]
    print(f"{trial.folder.name}: {len(faults) - len(unproved)} of {len(faults)} shown to be real", *unproved)
    return not unproved


def main():
    parser = argparse.ArgumentParser(
        description="Check independent servers that have faults planted in them."
    )
    parser.add_argument("rounds", nargs="*", help="names or folders; all by default")
    parser.add_argument("--fault", action="append", help="only this one")
    parser.add_argument("--sound", type=int, metavar="RUNS", help="count false alarms on the sound servers")
    parser.add_argument("--prove", action="store_true", help="show each fault with its bare client instead")
    parser.add_argument("--max-time", type=float, default=60)
    parser.add_argument("--seed", type=int, default=1, help="that of the first run")
    parser.add_argument("--jobs", type=int, default=2, help="runs at a time")
    parser.add_argument("--reports", type=Path, metavar="DIR", help="keep each run's JSON report")
    arguments = parser.parse_args()
    rounds = [Round(HERE / name) for name in arguments.rounds] or every_round()
    if arguments.sound:
        runs = [(rounds[number % len(rounds)], None) for number in range(arguments.sound)]
        alarms = sum(map(bool, play_all(arguments, runs)))
        print(f"false alarms in {alarms} of {len(runs)} runs")
        return int(alarms > 0)
    measure = prove if arguments.prove else partial(seek, arguments)
    chosen = [
        (each, [name for name in each.faults if name in (arguments.fault or [name])]) for each in rounds
    ]
    verdicts = [measure(each, faults) for each, faults in chosen if faults]
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
