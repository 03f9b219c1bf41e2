"""Compares two specs, and says whom each change breaks."""

from collections.abc import Iterator
from dataclasses import replace

from sessionwire.spec.diff.behaviour import Behaviour
from sessionwire.spec.diff.changes import SAFE, Change, paired
from sessionwire.spec.diff.wire import Wire
from sessionwire.spec.model import Spec


def diff(old: Spec, new: Spec) -> list[Change]:
    """The breaking changes come first."""
    changes = {*Wire(old, new).changes(), *Behaviour(old, new).changes(), *_parts(old, new)}
    return sorted(changes, key=lambda change: (not change.breaks, change.at, change))


def _parts(old: Spec, new: Spec) -> Iterator[Change]:
    for name, was, now in paired(old.parts, new.parts):
        if was and now:
            yield from (replace(one, message=f"on `{name}`, {one.message}") for one in diff(was, now))
        elif now:
            yield Change(SAFE, new.capabilities[name].at, "endpoint-added", f"the endpoint `{name}` is new")
        else:
            at = old.capabilities[name].at
            yield Change(("client",), at, "endpoint-removed", f"the endpoint `{name}` is gone")
