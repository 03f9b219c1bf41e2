"""Modules that are copied, as they are, into each generated package."""
