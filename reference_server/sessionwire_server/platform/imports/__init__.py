"""Imports: the records and the state machine of work that outside workers do."""
