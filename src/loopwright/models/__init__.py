"""Configuration and the records that stages exchange."""
