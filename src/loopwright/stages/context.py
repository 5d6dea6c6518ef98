"""What every stage is given."""

import hashlib
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Literal

from loopwright.agents.keys import agents_secrets
from loopwright.errors import LoopError
from loopwright.forge.protocol import Forge
from loopwright.forge.state_branch import Store, patch_path
from loopwright.loops.config import load_config
from loopwright.models.config import CONFIG_FILE, Config
from loopwright.models.gate import GATE_FILE, Gate
from loopwright.models.load import load_gate
from loopwright.models.paths import HARNESS_FOLDER
from loopwright.models.state import Run, State
from loopwright.models.tasks import ISSUE_QUEUE
from loopwright.policy.mode import Mode
from loopwright.policy.schedule.callers import WORKFLOWS
from loopwright.stages.progress import Progress
from loopwright.tasks.claims import Scope
from loopwright.tasks.run_at import RunAt
from loopwright.text.secrets import Secrets
from loopwright.workspace.preparation import setup_secrets

_OWN_SECRETS = (
    "GITHUB_TOKEN",
    "GH_TOKEN",
    "LOOPWRIGHT_PUBLISH_TOKEN",
    "LOOPWRIGHT_APP_KEY",
    "LOOPWRIGHT_SLACK_WEBHOOK",
)


def utc_now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


@dataclass(frozen=True)
class Rules:
    """The policy that one commit of the default branch holds."""

    commit: str
    config: Config
    gate: Gate
    digest: str = ""
    """Changes with the configuration, the prompts and the workflows."""


@dataclass(frozen=True)
class Context:
    forge: Forge
    run: Run
    environ: Mapping[str, str]
    artifacts: Path
    say: Callable[[str], None]
    clock: Callable[[], datetime] = utc_now
    mode: Mode = Mode.LIVE
    config: Config | None = None
    """Used in place of the committed loop.yaml."""
    gate: Gate | None = None
    """Used in place of the committed gate.yaml."""
    harness: str | None = None
    """A tree whose prompts are used in place of the committed ones."""
    stop: threading.Event = field(default_factory=threading.Event)
    display: Progress | None = None
    """Shows the tasks' steps, in place of plain lines."""
    _rules: dict[str, Rules] = field(default_factory=dict, init=False)

    @cached_property
    def store(self) -> Store:
        return Store(self.forge.mirror)

    @cached_property
    def progress(self) -> Progress:
        return self.display or Progress(self.say)

    def run_at(self) -> RunAt:
        return RunAt(self.run, self.clock())

    def rules(self, commit: str | None = None) -> Rules:
        """The rules at a commit, by default the default branch's present one."""
        if not (commit := commit or self.forge.mirror.fetch(self.forge.default_branch())):
            raise LoopError("The default branch has no commit.", "Push one.")
        if commit not in self._rules:
            self._rules[commit] = self._read_rules(commit)
        return self._rules[commit]

    def _read_rules(self, commit: str) -> Rules:
        mirror = self.forge.mirror
        mirror.fetch_commit(commit)
        texts = {name: mirror.read(commit, name) for name in (CONFIG_FILE, GATE_FILE)}
        for name, text in texts.items():
            misnamed = name.replace(".yaml", ".yml")
            if text is None and mirror.read(commit, misnamed) is not None:
                raise LoopError(f"The repository has {misnamed}, which is not read.", f"Rename it to {name}.")
        config = self.config or load_config(texts[CONFIG_FILE])
        listing = mirror.run("ls-tree", commit, "--", *texts, HARNESS_FOLDER, WORKFLOWS)
        digest = hashlib.sha256(listing).hexdigest()[:12]
        return Rules(commit, config, self.gate or load_gate(texts[GATE_FILE]), digest)

    def secrets(self, config: Config) -> Secrets:
        own = (self.environ.get(name, "").strip() for name in _OWN_SECRETS)
        for_setup = setup_secrets(config, self.environ).values()
        return Secrets([*own, *for_setup, *agents_secrets(config, self.environ)])

    def apply_command(self, task_id: str) -> str:
        return f"{self.forge.show_command(patch_path(task_id))} | git apply"


@dataclass(frozen=True)
class RunRequest:
    loop: str | None = None
    issue: int | None = None
    on_schedule: bool = False
    """Run only the loops that are due."""
    chain: int = 0
    """How many ticks led straight to this one."""
    woken: Literal["issue", "ci-or-review"] | None = None
    """What has just happened. The loops that follow it run whether they are due or not."""
    task_id: str | None = None
    """Start only this task."""
    external: bool = False
    """The agents work outside this run, which books their spend in another way. See `submit`."""

    @property
    def is_by_hand(self) -> bool:
        """Whether a person has started this very tick."""
        return not (self.on_schedule or self.chain or self.external)

    @property
    def only_loop(self) -> str | None:
        return self.loop or (ISSUE_QUEUE if self.issue else None)

    def require_known_loop(self, config: Config) -> None:
        if self.only_loop and not config.loop(self.only_loop):
            raise LoopError(
                f"The loop `{self.only_loop}` is not switched on.",
                f"Add it under `loops:` in loop.yaml, or name one of: {', '.join(config.loops)}.",
            )

    def loops(self, config: Config) -> list[str]:
        """The loops to run. Prompted ones go last, because they read what the others found."""
        self.require_known_loop(config)
        wanted = {name: loop for name, loop in config.loops.items() if self.only_loop in (None, name)}
        return sorted(wanted, key=lambda name: bool((loop := wanted[name]) and loop.is_prompted))

    @property
    def scope(self) -> Scope:
        return Scope(self.only_loop, self.issue, self.task_id)


@dataclass(frozen=True)
class RunReport:
    config: Config
    state: State
    tasks: list[str] = field(default_factory=list)
    """The tasks that this run has claimed."""
    events: list[str] = field(default_factory=list)
    errors: list[LoopError] = field(default_factory=list)
    more: bool = False
    """Whether another tick would find work that it can start."""
