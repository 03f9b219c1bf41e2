"""Drives any implementation of a spec, and judges what it does."""

from typing import TYPE_CHECKING

from sessionwire_conformance.errors import CannotRun
from sessionwire_conformance.observe.recording import verify
from sessionwire_conformance.options import Options
from sessionwire_conformance.results import Report

if TYPE_CHECKING:
    from sessionwire_conformance.run import check
else:

    def __getattr__(name):
        """`check` needs Hypothesis and httpx, which take longer to import than most traces to verify."""
        if name != "check":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from sessionwire_conformance.run import check

        return check


__all__ = ["CannotRun", "Options", "Report", "check", "verify"]
