"""Reads a spec into one checked, immutable model."""

from sessionwire.spec.model import Spec
from sessionwire.spec.problems import SpecError
from sessionwire.spec.read.loading import load

__all__ = ["Spec", "SpecError", "load"]
