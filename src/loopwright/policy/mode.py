"""What kind of run this is."""

from enum import Flag


class Mode(Flag):
    """What a run may do. Modes combine with `&`, which keeps what both of them allow."""

    _SAVES = 1
    _RUNS_TASKS = 2
    _KEEPS_RESULTS = 4

    LIVE = _SAVES | _RUNS_TASKS | _KEEPS_RESULTS
    DRY_RUN = _RUNS_TASKS | _KEEPS_RESULTS
    """Decides as a live run would, and writes nothing."""
    REPORT_ONLY = _SAVES | _KEEPS_RESULTS
    """Records findings, and leaves every task as it is."""
    TRIAL = _SAVES | _RUNS_TASKS
    """Tries a configuration that is not the committed one. Spend is booked, and nothing else comes of it."""

    @classmethod
    def of(cls, *, dry_run: bool = False, report_only: bool = False, trial: bool = False) -> "Mode":
        """The mode that a command's options ask for."""
        mode = cls.LIVE
        for is_asked, limited in ((dry_run, cls.DRY_RUN), (report_only, cls.REPORT_ONLY), (trial, cls.TRIAL)):
            if is_asked:
                mode &= limited
        return mode

    @property
    def saves(self) -> bool:
        return Mode._SAVES in self

    @property
    def runs_tasks(self) -> bool:
        return Mode._RUNS_TASKS in self

    @property
    def keeps_results(self) -> bool:
        return Mode._KEEPS_RESULTS in self

    @property
    def publishes(self) -> bool:
        return self is Mode.LIVE
