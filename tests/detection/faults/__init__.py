"""Single faults planted in the reference server, each with the rule that should catch it."""

import importlib
import pkgutil

from tests.detection.faults.table import FAULTS

for module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{module.name}")

__all__ = ["FAULTS"]
