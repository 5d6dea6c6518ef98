"""The loops that ship with Loopwright. Each module here is the loop of its name."""
