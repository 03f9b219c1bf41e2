"""Drives any implementation of a spec, and judges what it does."""

from sessionwire_conformance.errors import CannotRun
from sessionwire_conformance.observe.recording import verify
from sessionwire_conformance.options import Options
from sessionwire_conformance.results import Report
from sessionwire_conformance.run import check

__all__ = ["CannotRun", "Options", "Report", "check", "verify"]
