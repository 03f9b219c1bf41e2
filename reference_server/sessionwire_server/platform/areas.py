"""The areas of the API."""

from importlib import import_module

from sessionwire_server.platform.calls import Area

AREAS = [
    "feed.operations",
    "hooks.operations",
    "repositories",
    "tokens",
    "receipts",
    "orchestrators",
    "imports.operations",
    "runners.operations",
    "settings.operations",
]
"""Modules of this package, each with an `AREA`."""


def load() -> list[Area]:
    return [import_module(f"{__package__}.{name}").AREA for name in AREAS]
