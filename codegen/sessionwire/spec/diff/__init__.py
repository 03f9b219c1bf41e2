"""Compares two specs, and says whom each change breaks."""

from sessionwire.spec.diff.behaviour import Behaviour
from sessionwire.spec.diff.changes import Change
from sessionwire.spec.diff.wire import Wire
from sessionwire.spec.model import Spec


def diff(old: Spec, new: Spec) -> list[Change]:
    """The breaking changes come first."""
    changes = {*Wire(old, new).changes(), *Behaviour(old, new).changes()}
    return sorted(changes, key=lambda change: (not change.breaks, change.at, change))
