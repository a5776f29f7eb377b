"""Evaluation logs, as one score for each item."""
