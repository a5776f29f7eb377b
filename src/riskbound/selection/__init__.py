"""Choosing among candidates, on learning rows only."""
