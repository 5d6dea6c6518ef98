import pytest

from loopwright.errors import LoopError
from loopwright.loops.config import load_config
from loopwright.models.values import PROMPT_FOLDERS
from loopwright.policy.gate import HARNESS
from loopwright.policy.globs import broadly


@pytest.mark.parametrize(
    ("entry", "advice"),
    [
        ("daily-traige: {every: 1d}", "Did you mean `daily-triage`?"),
        ("mine:", "needs `prompt:` or `file:`"),
        ("mine: {promt: Look}", "Did you mean `prompt`?"),
        ("mine: {prompt: ' '}", "some words"),
        ("my loop: {prompt: Look}", "letters, digits"),
        ("all: {prompt: Look}", "taken"),
        ("schedules: {prompt: Look}", "taken"),
        ("issue-queue: {prompt: Look}", "another name"),
        ("mine: {prompt: Look, file: .claude/a.md}", "not both"),
        ("mine: {file: docs/a.md}", "no patch can change it"),
        ("mine: {file: .claude/../a.md}", "without `..`"),
        ("issue-queue: {every: 1d, cron: 0 9 * * *}", "not both"),
        ("issue-queue: {every: 0 9 * * *}", "under `cron:`"),
        ("issue-queue: {every: 999999w}", "366d"),
        ("issue-queue: {every: 1d, timezone: UTC}", "Add `cron`"),
        ("issue-queue: {cron: 0 0 9 * * *}", "five fields"),
        ("issue-queue: {cron: 0 9 L * *}", "without `L`"),
        ("issue-queue: {cron: 0 9 * * 1#2}", "without `L`"),
        ("issue-queue: {cron: 0 9 30 2 *}", "day-of-month"),
        ("issue-queue: {cron: 0 9 * * *, timezone: new york}", "America/New_York"),
        ("issue-queue: {cron: 0 9 * * *, timezone: ../Europe}", "IANA"),
    ],
)
def test_a_mistake_is_named_with_its_line_and_fix(entry, advice):
    with pytest.raises(LoopError) as refusal:
        load_config(f"version: 1\nloops:\n  {entry}\n".encode())
    assert refusal.value.cause.startswith("loop.yaml:3: `loops.")
    assert advice in refusal.value.fix


def test_the_gate_guards_every_folder_that_a_prompt_may_be_in():
    assert all(broadly(HARNESS)(f"{folder}loops/mine.md") for folder in PROMPT_FOLDERS)
