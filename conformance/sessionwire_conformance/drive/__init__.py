"""Plays plans against a live implementation."""
