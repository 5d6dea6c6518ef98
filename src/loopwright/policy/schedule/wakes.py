"""Which of a repository's workflows the wake caller must name, to hear when CI ends."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from loopwright.errors import LoopError
from loopwright.models.yaml_text import parse_yaml
from loopwright.policy.schedule.callers import called_by

_CI_EVENTS = frozenset(("push", "pull_request", "schedule"))


def ci_workflow_names(workflows: Mapping[str, bytes]) -> list[str]:
    """The project's own workflows that test commits. One with no name goes by its path."""
    names = []
    for path, content in sorted(workflows.items()):
        # GitHub skips an unreadable workflow too.
        with suppress(LoopError, LookupError, TypeError, AttributeError):
            workflow: Any = parse_yaml(content, path).data
            name, events = str(workflow.get("name") or path), workflow["on"]
            is_ci = _CI_EVENTS.intersection([events] if isinstance(events, str) else events)
            # A caller can have any name. If the loop's own failure woke it, it would run without end.
            is_a_caller = any(
                "loopwright" in str(job).lower() and called_by(job)
                for job in workflow.get("jobs", {}).values()
            )
            if is_ci and not is_a_caller and "loopwright" not in f"{path} {name}".lower():
                names.append(name)
    return list(dict.fromkeys(names))


def as_pattern(name: str) -> str:
    """GitHub reads each name as a pattern, and fails the run for one such as `C++`."""
    return re.sub(r"[*?+\[\]!\\]", r"\\\g<0>", name)
