"""Single faults planted in the reference server, each with the rule that should catch it."""

from tests.detection.faults import attach, catalogue, frames, http, permissions, resume, runs, stopping
from tests.detection.faults.table import FAULTS

__all__ = ["FAULTS", "attach", "catalogue", "frames", "http", "permissions", "resume", "runs", "stopping"]
