"""Where things are in a repository. The hooks' fast path reads this, so it imports nothing."""

HARNESS_FOLDER = ".loopwright"
STATE_MD = "STATE.md"


TASKS_FOLDER = ".claude/tasks"


WORKTREES = ".claude/worktrees"


MEMORY_MD = "MEMORY.md"
"""On the state branch."""
WAKE_CALLER = "loopwright-wake.yml"
