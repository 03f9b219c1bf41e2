"""The figures as Markdown."""

import statistics
from collections.abc import Sequence
from typing import TypedDict

from benchmarks.speed.rows import Figures, Measure

HEADER = "| Measure | Unit | Ours | Against | Ratio | Target |\n|---|---|---|---|---|---|"


class Result(TypedDict):
    rounds: list[Figures]
    notes: list[str]
    failure: str | None
    seconds: float


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def spread(values: Sequence[float]) -> str:
    """The median, and the range if there were several rounds."""
    median = number(statistics.median(values))
    return f"{median} ({number(min(values))} to {number(max(values))})" if len(values) > 1 else median


def judged(measure: Measure, rounds: Sequence[Figures]) -> list[float]:
    """What the target is about, in each round."""
    return [each[measure.ours] / (each[measure.against] if measure.against else 1) for each in rounds]


def meets(measure: Measure, rounds: Sequence[Figures]) -> bool:
    median = statistics.median(judged(measure, rounds))
    too_high = measure.at_most is not None and median > measure.at_most
    too_low = measure.at_least is not None and median < measure.at_least
    return not (too_high or too_low)


def line(measure: Measure, rounds: Sequence[Figures]) -> str:
    figures = [spread(judged(measure, rounds)), "", ""]
    if measure.against:
        medians = (
            statistics.median(each[name] for each in rounds) for name in (measure.ours, measure.against)
        )
        figures = [*map(number, medians), figures[0]]
    bounds = (("at most", measure.at_most), ("at least", measure.at_least))
    target = ", ".join(f"{words} {bound:,g}" for words, bound in bounds if bound is not None)
    if target:
        target += ": met" if meets(measure, rounds) else ": **missed**"
    return f"| {' | '.join([measure.label, measure.unit, *figures, target])} |"


def footnote(name: str, result: Result) -> str:
    failure = [f"**Failed:** {result['failure']}"] if result["failure"] else []
    return " ".join([f"- `{name}`:", *result["notes"], f"Rounds: {len(result['rounds'])}.", *failure])
