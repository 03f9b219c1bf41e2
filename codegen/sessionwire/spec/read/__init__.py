"""Turns YAML nodes into the model, one module for each part of the language."""
