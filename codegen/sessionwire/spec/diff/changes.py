"""One difference between two specs, and whom it breaks."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeVar

from sessionwire.spec.problems import Location
from sessionwire.spec.terms import SIDES, Side

K = TypeVar("K")
V = TypeVar("V")

SAFE: tuple[Side, ...] = ()
BOTH = SIDES


@dataclass(frozen=True, order=True)
class Change:
    breaks: tuple[Side, ...]
    """The sides whose existing implementations, written to the old spec, may stop working or conforming."""
    at: Location
    code: str
    message: str

    @property
    def verdict(self) -> str:
        return f"breaks {' and '.join(f'{side}s' for side in self.breaks)}" if self.breaks else "safe"

    def __str__(self) -> str:
        return f"{f'{self.at}: ' if self.at.file else ''}{self.verdict}: {self.message} [{self.code}]"


def paired(old: Mapping[K, V], new: Mapping[K, V]) -> Iterator[tuple[K, V | None, V | None]]:
    for key in {**old, **new}:
        yield key, old.get(key), new.get(key)


def listed(names: Iterable[object]) -> str:
    return ", ".join(f"`{name}`" for name in sorted(map(str, names)))
