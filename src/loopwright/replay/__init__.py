"""`replay`: score the agents on the repository's past fixes."""
