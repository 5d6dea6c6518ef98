"""The `anthropic` engine."""
