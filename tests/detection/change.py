"""A named way of differing from the reference server."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache

from sessionwire.spec import load
from sessionwire_server.agents import ScriptedAgent


@cache
def spec():
    return load("sessionwire")


@dataclass
class Change:
    name: str
    area: str = ""
    rule: str | None = None
    """For a fault, the rule that should catch it."""
    breaks: tuple[str, ...] = ()
    """For a variant, the SHOULD rules that it is known to break."""
    agent: type = ScriptedAgent
    options: dict = field(default_factory=dict)
    """What a user would have to add to `sessionwire check`."""
    patches: dict = field(default_factory=dict)
    """For what no request shows, such as a webhook: a function from the original to its stand-in, by path."""
    hooks: dict = field(default_factory=lambda: defaultdict(list))

    def on(self, path="/", **places):
        """Add a hook. Each value is names with spaces between them, or `*`.

        command: from the client. event: from the server, alone or in a replay. answer: the response to a
        command. link: `opened`, `closing` (by the server) or `dropped`. http: the first part of a path.
        request, response: a contract, its family or a trait, before and after the real server.
        The hook acts on the WebSocket at `path`.
        """

        def add(hook):
            for place, names in places.items():
                for name in names.split():
                    self.hooks[path, place, name].append(hook)
            return self

        return add
