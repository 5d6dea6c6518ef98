"""What a schedule with no prompt of its own asks."""

from dataclasses import dataclass
from pathlib import Path

from loopwright.loops.prompted import prompt_file
from loopwright.models.schedules import DEFAULT_PROMPT_FILE
from loopwright.stages.context import Context
from loopwright.text.decoding import text_of

MOST_BYTES = 25_000


@dataclass(frozen=True)
class DefaultPrompt:
    text: str
    source: str | None = None
    """Its file. The built-in prompt has none."""
    notice: str | None = None
    """Says what was cut, if anything was."""


def default_prompt(context: Context, commit: str) -> DefaultPrompt:
    mirror = context.forge.mirror
    if text := prompt_file(mirror, commit, DEFAULT_PROMPT_FILE):
        return _fitted(text, DEFAULT_PROMPT_FILE)
    if text := _personal_prompt(context):
        return _fitted(text, f"~/{DEFAULT_PROMPT_FILE}")
    from loopwright.agents.harness import Harness

    return DefaultPrompt(Harness(mirror, commit).render("maintenance"))


def _personal_prompt(context: Context) -> str:
    """The person's own file. A task's text is stored in the state, so it is never used for a shared one."""
    if not context.forge.is_local or not (home := context.environ.get("HOME")):
        return ""
    path = Path(home, DEFAULT_PROMPT_FILE)
    return text_of(path.read_bytes(), str(path)).strip() if path.is_file() else ""


def _fitted(text: str, source: str) -> DefaultPrompt:
    content = text.encode()
    if len(content) <= MOST_BYTES:
        return DefaultPrompt(text, source)
    start = content[:MOST_BYTES].decode(errors="ignore")
    # Half a line could be half a command, or a sentence without its exception.
    kept = start.rpartition("\n")[0] or start
    line = kept.count("\n") + 1
    notice = f"{source} is longer than {MOST_BYTES:,} bytes, so it is cut at line {line}. Shorten it."
    return DefaultPrompt(f"{kept}\n\n[The rest of {source} is cut. Say so in your answer.]", source, notice)
