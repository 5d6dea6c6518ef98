"""The errors that users see."""


class LoopError(Exception):
    """An error that stops the loop through no fault of a task. It always says how to fix it."""

    def __init__(self, cause: str, fix: str, is_transient: bool = False) -> None:
        super().__init__(f"{cause}\nFix: {fix}")
        self.cause = cause
        self.fix = fix
        self.is_transient = is_transient
        """The same request may succeed later, with nothing changed."""


class PatchError(Exception):
    """A patch cannot be made or applied. This is the task's fault. The message may be a `Reason`."""


class Cancelled(Exception):
    """The run was told to stop."""
