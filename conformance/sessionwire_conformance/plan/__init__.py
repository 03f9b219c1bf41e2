"""Symbolic plans: what they are, how they are drawn from a spec, and how they are shrunk."""
