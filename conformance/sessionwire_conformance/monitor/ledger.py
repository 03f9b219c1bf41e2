"""What the monitor has concluded so far, and what it is still waiting for."""

import heapq
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sessionwire.spec import expressions
from sessionwire.spec.behaviour import Behaviour, Seconds
from sessionwire_conformance.trace import Entry

HURRIED_SECONDS = 0.5


@dataclass(frozen=True)
class Violation:
    rule: str
    message: str
    conn: int
    index: int
    """How many entries of the trace had been read: the last of them is the one at fault, if any is."""
    t: float
    timed: bool = False
    """Whether it is something that did not happen in time."""
    cause: str = ""
    """Tells this way of breaking the rule from others. It holds no value, so every run gives the same."""
    related: tuple[Entry, ...] = ()
    """Frames of other plans that led to it."""


@dataclass(eq=False, slots=True)
class Duty:
    """Something that one side now has to do."""

    rule: str
    conn: int
    what: str
    """What is missing if it is not done."""
    since: float
    due: float
    """Infinite when the spec sets no deadline."""
    lazy: bool = False
    """Whether it falls due only if the client chooses to sit still, so that nobody need wait for it."""
    cause: str = ""
    """That of the violation, if it is not done."""


class Duties(dict[Duty, None]):
    """The open duties, oldest first. A deadline may be moved later, but not earlier."""

    def __init__(self) -> None:
        self.extra = 0.0
        """Seconds that are added to the deadline of each new duty that is not lazy."""
        self.earliest = math.inf
        """No duty is due before this."""
        self._by_conn: dict[int, dict[Duty, None]] = {}
        self._deadlines: list[tuple[float, int, Duty]] = []
        """A heap, which may hold duties that are no longer open."""
        self._order = itertools.count()

    def on(self, conn: int) -> dict[Duty, None]:
        return self._by_conn.get(conn, {})

    def add(self, duty: Duty) -> None:
        self[duty] = self._by_conn.setdefault(duty.conn, {})[duty] = None
        if len(self._deadlines) > 2 * len(self) + 64:
            self._deadlines = sorted(each for each in self._deadlines if each[2] in self)
        if duty.due < math.inf:
            heapq.heappush(self._deadlines, (duty.due, next(self._order), duty))
            self.earliest = self._deadlines[0][0]

    def remove(self, duty: Duty) -> None:
        own = self._by_conn[duty.conn]
        del self[duty], own[duty]
        if not own:
            del self._by_conn[duty.conn]

    def first_due(self) -> Duty | None:
        while self._deadlines:
            self.earliest, order, duty = self._deadlines[0]
            if duty not in self:
                heapq.heappop(self._deadlines)
            elif duty.due > self.earliest:
                heapq.heapreplace(self._deadlines, (duty.due, order, duty))
            else:
                return duty
        self.earliest = math.inf
        return None

    def next_due(self) -> float:
        return duty.due if (duty := self.first_due()) else math.inf


class Ledger:
    def __init__(self, behaviour: Behaviour, params: dict[str, Any], hurried: Collection[str]) -> None:
        self.checks: dict[str, int] = defaultdict(int)
        self.violations: list[Violation] = []
        self.covered: set[tuple[str, str]] = set()
        """What has been seen, as (`commands` | `events` | `transitions`, name)."""
        self.duties = Duties()
        self.gaps: dict[str, str] = {}
        """Why what was seen of a rule does not count as a check."""
        self.unjudged: Counter[tuple[str, str]] = Counter()
        """How often judging stopped, by rule and reason. With no rule, it stopped for a connection."""
        self.index = 0
        self.now = 0.0
        self.skipped = {
            rule.id
            for rule in behaviour.rules.values()
            if any(params.get(name) is None for name in rule.parameters)
        }
        """The rules that cannot be judged. They neither fail nor make anything due."""
        self._params = params
        self._clients = {rule.id for rule in behaviour.rules.values() if rule.binds == "client"}
        self._hurried = hurried
        self._durations: dict[int, tuple[Seconds | None, float]] = {}
        """By `id`, which holding the duration keeps from being used again."""
        self.patience = self.seconds(behaviour.patience)

    def join(self, other: "Ledger") -> None:
        """Keep the same books as another endpoint's ledger, from where that has got to."""
        self.checks, self.violations, self.duties = other.checks, other.violations, other.duties
        self.index, self.now, self.gaps = other.index, other.now, other.gaps
        self.unjudged = other.unjudged
        other._clients |= self._clients
        self._clients = other._clients

    def tick(self, t: float) -> None:
        """Turn to the next entry of the trace."""
        now = self.now = t if t >= self.now else self.now
        if now > self.duties.earliest:
            self.advance(now)
        self.index += 1

    def seconds(self, duration: Seconds | None) -> float:
        if (known := self._durations.get(id(duration))) is None:
            known = self._durations[id(duration)] = (duration, expressions.seconds(duration, self._params))
        return known[1]

    def allowance(self, rule: str, within: Seconds | None = None) -> float:
        """How long a rule waits. A hurried rule has failed in full already, and is not waited for again."""
        seconds = self.seconds(within) if within else self.patience
        return min(seconds, HURRIED_SECONDS) if rule in self._hurried else seconds

    def passed(self, rule: str) -> None:
        self.checks[rule] += 1

    def failed(
        self,
        rule: str,
        conn: int,
        message: str,
        timed: bool = False,
        cause: str = "",
        related: tuple[Entry, ...] = (),
    ) -> None:
        if rule in self.skipped:
            return
        self.checks[rule] += 1
        cause = " ".join(cause.replace("#", " ").split())  # It has to fit a line of a known-failures file.
        self.violations.append(Violation(rule, message, conn, self.index, self.now, timed, cause, related))

    def retract(self, first: int) -> None:
        """Take back the violations from this one on."""
        for violation in self.violations[first:]:
            self.checks[violation.rule] -= 1
        del self.violations[first:]

    def owe(
        self, rule: str, conn: int, what: str, seconds: float, lazy: bool = False, cause: str = ""
    ) -> Duty:
        duty = Duty(
            rule, conn, what, self.now, self.now + seconds + (0 if lazy else self.duties.extra), lazy, cause
        )
        if rule not in self.skipped:
            self.duties.add(duty)
        return duty

    def release(self, duty: Duty | None) -> bool:
        """Stop waiting for a duty. True if it was still open."""
        if duty is None or duty not in self.duties:
            return False
        self.duties.remove(duty)
        return True

    def fulfil(self, duty: Duty | None) -> None:
        if duty and self.release(duty):
            self.passed(duty.rule)

    def release_all(self, conn: int) -> None:
        for duty in list(self.duties.on(conn)):
            self.release(duty)

    def advance(self, t: float) -> None:
        """Move the clock on, and fail whatever has become overdue."""
        self.now = t
        while (duty := self.duties.first_due()) and duty.due < t:
            self.release(duty)
            message = f"{duty.what} within {duty.due - duty.since:.3g} s"
            self.failed(duty.rule, duty.conn, message, timed=True, cause=duty.cause)
            if duty.rule in self._clients:
                self.release_all(duty.conn)  # The server may be waiting for just that.
