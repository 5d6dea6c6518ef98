"""loopwright schedule."""

import os
import time
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal

import click

from loopwright.agents.engines import require_engines
from loopwright.cli import say
from loopwright.cli.support.repository import find_repository, json_option, repo_option
from loopwright.cli.support.runs import at_the_terminal
from loopwright.errors import LoopError
from loopwright.loops.slash_commands import expanded
from loopwright.models.loops import MAX_PROMPT_CHARACTERS
from loopwright.models.schedules import DEFAULT_PROMPT_FILE, SCHEDULES, Schedule
from loopwright.models.state import State
from loopwright.models.values import AUTO, checked_zone
from loopwright.operations.schedule import add_schedule, cancel_schedule
from loopwright.policy import levels
from loopwright.policy.schedule import prompts
from loopwright.policy.schedule.cadence import format_time
from loopwright.policy.schedule.phrases import parse_duration, parse_when
from loopwright.stages.context import Context
from loopwright.stages.plan import schedules
from loopwright.stages.plan.default_prompt import default_prompt
from loopwright.text.console import as_json_text, for_log, printable


@click.group()
def command() -> None:
    """Recurring prompts and one-off reminders."""


def _lifetime(_context: click.Context, _option: click.Parameter, typed: str) -> timedelta | None:
    try:
        return None if typed.lower() == "never" else parse_duration(typed)
    except ValueError as error:
        raise click.BadParameter(f"{error}, or write `never`") from None


def _zone(chosen: str | None) -> str:
    """The chosen time zone, or else this machine's."""
    setting = os.environ.get("TZ", "").removeprefix(":") or "/etc/localtime"
    name = str(Path(setting).resolve()).rpartition("zoneinfo/")[2] if setting[0] == "/" else setting
    is_nameless_utc = name[0] == "/" and time.timezone == time.altzone == 0
    try:
        return checked_zone(chosen or ("UTC" if is_nameless_utc else name))
    except ValueError as error:
        raise LoopError(f"`{chosen or name}` names no time zone.", f"With `--timezone`, {error}.") from None


@command.command()
@click.argument("when")
@click.argument("prompt", required=False)
@click.option(
    "--expires",
    "lifetime",
    metavar="DURATION",
    default=prompts.LIFETIME,
    show_default=True,
    callback=_lifetime,
    help="How long it lives, or `never`.",
)
@click.option(
    "--level",
    type=click.Choice(["L1", "L2"], case_sensitive=False),
    default="L1",
    help="L1, the default, answers. L2 makes a change and opens a pull request.",
)
@click.option("--timezone", metavar="NAME", help="For times of day. The default is this machine's.")
@repo_option
@json_option
def add(
    when: str,
    prompt: str | None,
    lifetime: timedelta | None,
    level: Literal["L1", "L2"],
    timezone: str | None,
    repo: str | None,
    as_json: bool,
) -> None:
    """Ask PROMPT at WHEN: "every 20m", "auto", "every weekday at 9:00", "in 45 minutes" or "at 15:00".

    A prompt such as "/review-pr 12" runs the repository's skill or command of that name.
    With no prompt, .claude/loop.md is used, or else a built-in maintenance prompt.
    """
    if prompt is not None and not 0 < len(prompt := printable(prompt).strip()) <= MAX_PROMPT_CHARACTERS:
        raise LoopError(
            f"The prompt has {len(prompt):,} characters.",
            f"Give it 1 to {MAX_PROMPT_CHARACTERS:,}, or leave it out for the maintenance prompt.",
        )
    if level == "L2" and not prompt:
        raise LoopError("A schedule at L2 needs a prompt of its own.", "Say what it is to change.")
    with at_the_terminal(find_repository(repo)) as context:
        timing, due = parse_when(when, context.clock(), lambda: _zone(timezone))
        if level == "L2" and timing and timing.every == AUTO:
            raise LoopError(
                "A change gives no answer that could choose the next delay.", "Give an interval or a time."
            )
        # An unknown `/name` is refused now, and not when it is due.
        expanded(context.forge.mirror, context.rules().commit, prompt or _announced_default(context))
        added = add_schedule(context, prompt, timing, due, lifetime, level)
        state, now = context.store.read().state, context.clock()
        click.echo(
            as_json_text(_as_data(state, added, now), indent=2) if as_json else _as_text(state, added, now)
        )
        pause = None if added.is_reminder else levels.pause_on(state, SCHEDULES)
        if obstacle := pause or _lack_of_ticks(context, added, due):
            say(f"Note: {obstacle}.")
        if context.forge.is_local and not added.is_reminder:
            _warn_of_no_model(context, added)


def _announced_default(context: Context) -> str:
    default = default_prompt(context, context.rules().commit)
    if default.source != DEFAULT_PROMPT_FILE:
        used = default.source or "the built-in prompt"
        say(f"Note: the default branch has no {DEFAULT_PROMPT_FILE}, so {used} is used.")
    if default.notice:
        say(f"Note: {default.notice}")
    return default.text


def _warn_of_no_model(context: Context, added: Schedule) -> None:
    """Warn if no model can answer. On GitHub the key is a secret, which cannot be seen from here."""
    try:
        require_engines(
            context.rules().config, context.environ, ["maker" if added.level == "L2" else "reporter"]
        )
    except LoopError as error:
        say(f"Note: as things are, `loopwright run` will stop with an error once this is due. {error.cause}")
        say('A short one-off that starts with "remind me to" needs no model.')


def _lack_of_ticks(context: Context, added: Schedule, due: datetime) -> str | None:
    caller = schedules.read_caller(context.forge.mirror, context.rules().commit)
    if not caller or (caller.only_reports and not added.is_reminder):
        why: str | None = "no workflow runs Loopwright's tasks on a cron"
    elif caller.only_reports:
        why = "the workflow only reports, so the reminder will stand in STATE.md and notify nobody"
    else:
        why = caller.shortfall(added.timing) if added.timing else caller.lateness(due)
    return why and f"{why}. `loopwright run --watch` keeps the time on this machine"


@command.command("list")
@repo_option
@json_option
def list_(repo: str | None, as_json: bool) -> None:
    """Show each schedule, with its last answer."""
    with at_the_terminal(find_repository(repo)) as context:
        state, now = context.store.read().state, context.clock()
    if as_json:
        click.echo(as_json_text([_as_data(state, each, now) for each in state.schedules], indent=2))
    else:
        click.echo(
            "\n".join(_as_text(state, each, now) for each in state.schedules) or "Nothing is scheduled."
        )


@command.command()
@click.argument("schedule_id", metavar="ID")
@repo_option
def cancel(schedule_id: str, repo: str | None) -> None:
    """End a schedule, and forget its answer."""
    with at_the_terminal(find_repository(repo)) as context:
        cancel_schedule(context, schedule_id.strip("` ").lower().removeprefix("schedule-"))
    say("Cancelled.")


def _as_data(state: State, schedule: Schedule, now: datetime) -> dict[str, object]:
    answered, ended = prompts.last_answer(state, schedule.task_id), prompts.end_of(state, schedule, now)
    due = None if ended else prompts.due_of(state, schedule)
    return {
        **schedule.replace(due=due).model_dump(mode="json", exclude={"notified"}),
        "ended": bool(ended),
        "standing": prompts.status_text(state, schedule, now),
        "answer": answered and answered.model_dump(mode="json"),
    }


def _as_text(state: State, schedule: Schedule, now: datetime) -> str:
    lines = [f"{schedule.id}  {schedule.title}", prompts.status_text(state, schedule, now)]
    due = prompts.due_of(state, schedule)
    # A time that the model chose is in the status already.
    if schedule.timing and due and due == schedule.due and not prompts.end_of(state, schedule, now):
        lines[-1] += f"; next at {format_time(due)}" if due > now else "; due now"
    if answered := prompts.last_answer(state, schedule.task_id):
        lines += [f"Answered at {format_time(answered.at)}:", *answered.text.splitlines()]
    return for_log("\n      ".join(lines))
