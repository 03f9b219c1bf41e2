"""Runners, and the groups that say which repositories they serve."""
