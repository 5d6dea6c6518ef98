"""The state branch."""
