"""Choose one run of a job's matrix: on Linux, with the newest released versions."""

import re
from collections.abc import Mapping
from itertools import islice, product

from loopwright.ecosystems.project import table
from loopwright.scaffold.ci.expressions import as_text

Combination = dict[str, object]

OTHER_SYSTEMS = re.compile(r"(?i)windows|mac-?os|\barm(?:64)?\b|aarch64")
_UNUSUAL = re.compile(
    r"(?i)pypy|graal|nightly|beta|-dev\b|^\d[\d.]*t$|\b(?:main|master|tip|head|min\w*|lowest)\b"
)
_VERSION = re.compile(r"[~^=v]*(\d+(?:\.\d+)*)(?:\.[x*])?")
_MOST_COMBINATIONS = 2000


def combinations(matrix: object) -> list[Combination]:
    """A matrix's runs, the most usual first."""
    settings = table(matrix)
    extra, excluded = (_tables(settings.get(key)) for key in ("include", "exclude"))
    axes = {
        key: values
        for key, values in settings.items()
        if key not in ("include", "exclude") and isinstance(values, list)
    }
    every = (
        dict(zip(axes, values, strict=True)) for values in islice(product(*axes.values()), _MOST_COMBINATIONS)
    )
    runs = [run for run in every if run and not any(_agrees(run, each, axes) for each in excluded)]
    # An entry of `include` adds to the runs that it agrees with, and is otherwise a run of its own.
    alone = [each for each in extra if not any(_agrees(run, each, axes) for run in runs)]
    for run in runs:
        for each in [each for each in extra if _agrees(run, each, axes)]:
            run |= each
    return [*sorted(runs, key=_rank), *sorted(alone, key=_rank)] or [{}]


def _tables(value: object) -> list[Combination]:
    return [table(each) for each in value] if isinstance(value, list) else []


def _agrees(run: Combination, entry: Combination, axes: Mapping[str, object]) -> bool:
    return all(as_text(run[key]) == as_text(value) for key, value in entry.items() if key in axes)


def _rank(run: Combination) -> tuple[bool, int, list[list[int]]]:
    values = [as_text(each) for value in run.values() for each in (table(value).values() or [value])]
    is_trial = any(run.get(key) is True for key in ("experimental", "allow-failure", "allow_failure"))
    newest = [
        [-number for number in version_in(value)]
        for value in values
        if value == "stable" or version_in(value)
    ]
    return (
        any(map(OTHER_SYSTEMS.search, values)),
        is_trial + sum(bool(_UNUSUAL.search(v)) for v in values),
        newest,
    )


def version_in(text: str) -> tuple[int, ...]:
    """The numbers of a plain version, such as `3.12` or `20.x`. Empty for anything else."""
    found = _VERSION.fullmatch(text[:40])
    return tuple(map(int, found[1].split("."))) if found else ()
