"""Mechanical evidence about a patch."""
