"""The Common Expression Language, on JSON values. It imports nothing else of the package that holds it."""
