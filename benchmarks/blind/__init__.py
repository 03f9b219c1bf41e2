"""Blind rounds: independent servers, with faults that were chosen without sight of the rules."""
