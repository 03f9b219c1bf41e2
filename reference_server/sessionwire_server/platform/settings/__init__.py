"""Profiles and renames."""
