"""Text for people, in which untrusted text stays text."""
