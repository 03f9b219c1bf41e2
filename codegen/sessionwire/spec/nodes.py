"""Parsed YAML that remembers where each value came from."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from sessionwire.spec.problems import Location, Problems, SpecError, mistake, suggest

Choice = TypeVar("Choice", bound=str)


@dataclass(frozen=True)
class Entry:
    """One `key: value` of a mapping. `name` is the key as text, so `200` and `"200"` are one key."""

    name: str
    key: "Node"
    value: "Node"


@dataclass(frozen=True)
class Node:
    """A YAML value. Each accessor raises a located `SpecError` if the value is of another kind."""

    value: "str | int | float | bool | list[Node] | dict[str, Entry] | None"
    at: Location
    written: str = ""
    """A scalar as it was spelt, which tells `1.10` from `1.1` and `null` from nothing at all."""

    @property
    def is_blank(self) -> bool:
        return self.value is None and not self.written

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.value, dict)

    @property
    def is_list(self) -> bool:
        return isinstance(self.value, list)

    def error(self, code: str, message: str) -> SpecError:
        return mistake(self.at, code, message)

    def _expected(self, what: str) -> SpecError:
        if isinstance(self.value, dict | list):
            found = "a mapping" if self.is_mapping else "a list"
        elif isinstance(self.value, bool):
            found = f"`{str(self.value).lower()}`"
        elif isinstance(self.value, str):
            found = f"the text `{self.value[:60]}`"
        else:
            found = "nothing" if self.value is None else f"`{str(self.value)[:60]}`"
        return self.error("wrong-kind", f"expected {what}, found {found}")

    def text(self) -> str:
        if not isinstance(self.value, str):
            raise self._expected("text")
        return self.value

    def wording(self) -> str:
        """Text that YAML may have taken for a number or a boolean, such as the version `1.10`."""
        return self.written if isinstance(self.value, int | float) else self.text()

    def boolean(self) -> bool:
        if not isinstance(self.value, bool):
            raise self._expected("`true` or `false`")
        return self.value

    def integer(self) -> int:
        if isinstance(self.value, bool) or not isinstance(self.value, int):
            raise self._expected("a whole number")
        return self.value

    def number(self) -> float:
        if isinstance(self.value, bool) or not isinstance(self.value, int | float):
            raise self._expected("a number")
        return self.value

    def choice(self, choices: Collection[Choice]) -> Choice:
        word = self.text()
        for choice in choices:
            if choice == word:
                return choice
        raise self.error("unknown-value", f"`{word}` is not allowed here{suggest(word, choices)}")

    def items(self) -> "list[Node]":
        if not isinstance(self.value, list):
            raise self._expected("a list")
        return self.value

    def one_or_more(self) -> "list[Node]":
        """The items of a list, or a lone value as a list of one."""
        return self.value if isinstance(self.value, list) else [self]

    def entries(self) -> Iterator[Entry]:
        """The entries of a mapping. A key with nothing after it counts as an empty mapping."""
        if self.value is None:
            return iter(())
        if not isinstance(self.value, dict):
            raise self._expected("a mapping")
        return iter(self.value.values())

    def keyed(
        self, problems: Problems, allowed: Collection[str], required: Collection[str] = ()
    ) -> "dict[str, Node]":
        """A mapping with fixed keys. Unknown keys are recorded; a missing required one raises."""
        known = {*allowed, *required}
        found: dict[str, Node] = {}
        hints = ""
        for entry in self.entries():
            if entry.name in known:
                found[entry.name] = entry.value
            elif not entry.name.startswith("x-"):
                hint = suggest(entry.name, known)
                hints += hint if "did you mean" in hint else ""
                problems.add(entry.key.at, "unknown-key", f"unknown key `{entry.name}`{hint}")
        for name in required:
            if name not in found:
                # A misspelt key has been reported already; saying that it is missing would repeat that.
                raise (
                    SpecError([])
                    if f"`{name}`" in hints
                    else self.error("missing-key", f"`{name}` is required here")
                )
        return found

    def plain(self) -> Any:
        """The value as ordinary JSON data."""
        if isinstance(self.value, dict):
            return {name: entry.value.plain() for name, entry in self.value.items()}
        if isinstance(self.value, list):
            return [item.plain() for item in self.value]
        return self.value
