"""Where tasks come from and pull requests go."""
