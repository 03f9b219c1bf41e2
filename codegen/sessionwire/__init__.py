"""One YAML spec for a socket protocol: models, types, docs and a conformance suite."""

__all__: list[str] = []
