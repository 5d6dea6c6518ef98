"""Try a repository's set-up, and say what holds."""
