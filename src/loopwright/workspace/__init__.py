"""Git and the sandbox."""
