"""A plain git repository as a forge."""
