"""Decisions, as pure functions with the clock passed in."""
