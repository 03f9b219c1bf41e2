"""Known failures: whole rules, or single causes of them, that do not fail a run."""

import json
import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sessionwire.spec.problems import suggest
from sessionwire_conformance.errors import CannotRun

FORMAT = 1
_LINE = re.compile(r'(?P<rule>[^#"]*?)\s*(?P<cause>"(?:[^"\\]|\\.)*")?\s*(?:#.*)?')
_VERSION = re.compile(r"format:\s*(\d+)")


class Fault(NamedTuple):
    """What identifies a finding, from one run to the next."""

    rule: str
    cause: str = ""

    def __str__(self) -> str:
        """The line that names it in a file of known failures."""
        return f"{self.rule} {json.dumps(self.cause, ensure_ascii=not self.cause.isprintable())}"


class KnownFailures:
    def __init__(self, lines: Iterable[str] = ()) -> None:
        """A line is a rule id, with or without a cause in double quotes. `#` starts a comment."""
        self.whole_rules: set[str] = set()
        self.causes: set[Fault] = set()
        for number, line in enumerate(lines, 1):
            try:
                self._read(line.strip())
            except ValueError:
                raise CannotRun(
                    f'line {number} of the known failures must be RULE or RULE "CAUSE", not `{line.strip()}`'
                ) from None

    def _read(self, line: str) -> None:
        if not (match := _LINE.fullmatch(line)) or (match["cause"] and not match["rule"]):
            raise ValueError
        if match["cause"]:
            self.causes.add(Fault(match["rule"], json.loads(match["cause"])))
        elif version := _VERSION.fullmatch(match["rule"]):
            if version[1] != str(FORMAT):
                raise CannotRun(f"the known failures are in format {version[1]}; this version reads {FORMAT}")
        elif match["rule"]:
            self.whole_rules.add(match["rule"])

    def __contains__(self, fault: Fault) -> bool:
        return fault.rule in self.whole_rules or fault in self.causes

    @property
    def rules(self) -> set[str]:
        """Every rule that is named, whole or for one cause."""
        return self.whole_rules | {fault.rule for fault in self.causes}

    def require_among(self, rules: Collection[str], spec_name: str) -> None:
        for rule in sorted(self.rules.difference(rules)):
            raise CannotRun(f"known failure `{rule}` is no rule of {spec_name}{suggest(rule, rules)}")
