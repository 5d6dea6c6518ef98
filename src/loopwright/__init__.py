"""Maintenance loops for a repository, native to GitHub Actions."""

__version__ = "0.1.0"
