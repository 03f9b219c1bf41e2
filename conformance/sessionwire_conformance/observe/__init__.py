"""Judges traffic that the suite did not cause: a recording, or whatever passes through a proxy."""
