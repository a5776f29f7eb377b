"""Whole jobs on a table: what the commands call."""
