"""The server's speed beside its peers. docs/performance.md has the method and the last results."""
