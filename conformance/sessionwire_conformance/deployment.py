"""Starts the nodes that a user's URLs name, and learns where each has its endpoints."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sessionwire.spec import Spec
from sessionwire_conformance.discovery import Discovered, discover
from sessionwire_conformance.endpoints import Located, first_guess, locate
from sessionwire_conformance.errors import CannotRun
from sessionwire_conformance.options import Options
from sessionwire_conformance.transport.target import Target


@dataclass(frozen=True)
class Layout:
    found: Discovered
    located: Located
    """Both are the first node's, and the others agree."""
    nodes: dict[str | None, list[Target]]
    """By endpoint."""


class Deployment:
    def __init__(
        self,
        spec: Spec,
        urls: Sequence[str],
        headers: Sequence[tuple[str, str]],
        options: Options,
        chosen: Collection[str | None],
    ) -> None:
        """`chosen` are the endpoints to check."""
        self._spec, self._chosen, self._http = spec, chosen, options.http
        self._urls: Sequence[str | None] = urls or [None]
        self._guesses = [first_guess(spec, url, chosen) for url in self._urls]
        self.targets = [
            Target(guess.transport, url, options.run, headers, options.ca)
            for url, guess in zip(self._urls, self._guesses, strict=True)
        ]
        self.targets[0].fellows = self.targets[1:]
        addresses = [target.url for target in self.targets]
        for address in addresses:
            if addresses.count(address) > 1:
                raise CannotRun(f"{address} is given twice; each URL names another node")

    def __str__(self) -> str:
        if len(self.targets) == 1:
            return str(self.targets[0])
        return ", ".join(f"{target} (node {number})" for number, target in enumerate(self.targets, 1))

    async def start(self) -> Layout:
        """Raises `CannotRun`; the caller limits the time."""
        await self.targets[0].start()
        nodes = []
        for url, guess, target in zip(self._urls, self._guesses, self.targets, strict=True):
            found = await discover(guess, target, self._http)
            target.http_base = found.http_base
            nodes.append((found, await locate(self._spec, guess, target, found, self._chosen, url)))
        first = self._offer(*nodes[0])
        for target, node in zip(self.targets, nodes, strict=True):
            offer = self._offer(*node)
            for what in sorted(first ^ offer)[:1]:
                has, lacks = (target, self.targets[0]) if what in offer else (self.targets[0], target)
                raise CannotRun(f"the nodes must be alike, but {has} has {what} and {lacks} has not")
        endpoints = nodes[0][1].targets
        return Layout(*nodes[0], {name: [each.targets[name] for _, each in nodes] for name in endpoints})

    def _offer(self, found: Discovered, located: Located) -> set[str]:
        return {
            *(f"the capability `{name}`" for name in found.capabilities if name in self._spec.capabilities),
            *(f"a way to `{name or self._spec.name}` by {t.kind}" for name, t in located.targets.items()),
            *(["free turns"] if found.free_turns else []),
        }

    async def stop(self) -> None:
        for target in reversed(self.targets):
            await target.stop()
