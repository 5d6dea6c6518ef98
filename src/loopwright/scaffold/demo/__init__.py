"""The whole loop on a sample repository."""
