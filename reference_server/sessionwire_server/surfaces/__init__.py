"""Surfaces translate between a capability's frames and the sessions. They hold no session logic."""
