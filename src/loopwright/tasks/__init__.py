"""The rules of a task's life, as pure functions."""
