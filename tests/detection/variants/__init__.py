"""Servers that are lawful, but unlike ours. The suite may find nothing wrong with them."""

from tests.detection.variants import pim, unlike
from tests.detection.variants.table import VARIANTS

__all__ = ["VARIANTS", "pim", "unlike"]
