"""The `claude-code` engine."""
