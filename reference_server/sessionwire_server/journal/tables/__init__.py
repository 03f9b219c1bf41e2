"""The SQL of each step that `formats.STEPS` puts in order."""
