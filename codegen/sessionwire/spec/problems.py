"""Mistakes in a spec: where they are, what to change, and collecting all of them in one run."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field


@dataclass(frozen=True, order=True)
class Location:
    """A place in a file. Lines and columns count from 1; line 0 stands for the whole file."""

    file: str = ""
    line: int = 0
    column: int = 0
    source_line: str = field(default="", compare=False, repr=False)

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}" if self.line else self.file


@dataclass(frozen=True, order=True)
class Problem:
    at: Location
    code: str
    """A stable id for the kind of mistake, such as `unknown-key`."""
    message: str

    def __str__(self) -> str:
        return self.labelled("")

    def labelled(self, label: str) -> str:
        head = f"{self.at}: {label}{': ' * bool(label)}{self.message} [{self.code}]"
        line = self.at.source_line
        if not line.strip() or len(line) > 200 or not line.isprintable():
            return head
        return f"{head}\n    {line}\n    {' ' * (self.at.column - 1)}^"


class SpecError(Exception):
    """A spec cannot be used. `problems` holds every mistake found, in file order."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(sorted(set(problems)))
        super().__init__("\n".join(map(str, self.problems)))


def mistake(at: Location, code: str, message: str) -> SpecError:
    return SpecError([Problem(at, code, message)])


def suggest(word: str, choices: Iterable[str]) -> str:
    """The tail of a message about an unknown name: the nearest choice, or else the choices."""
    known = sorted(choices)
    by_case = {choice.lower(): choice for choice in known}
    if close := difflib.get_close_matches(word.lower(), by_case, n=1):
        return f"; did you mean `{by_case[close[0]]}`?"
    if 0 < len(known) <= 16:
        return "; expected one of " + ", ".join(f"`{choice}`" for choice in known)
    return ""


class Problems:
    """Collects mistakes so that one bad item does not hide the next."""

    def __init__(self) -> None:
        self.found: list[Problem] = []

    def add(self, at: Location, code: str, message: str) -> None:
        self.found.append(Problem(at, code, message))

    @contextmanager
    def collect(self) -> Iterator[None]:
        """Record a `SpecError` raised inside the block, and carry on after it."""
        try:
            yield
        except SpecError as error:
            self.found.extend(error.problems)

    def raise_any(self) -> None:
        if self.found:
            raise SpecError(self.found)
