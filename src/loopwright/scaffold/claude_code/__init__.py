"""The files that put the loop inside Claude Code. Their text is rendered from the packaged prompts."""

import re
from collections.abc import Iterator
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import jinja2

from loopwright.models.gate import GateFile
from loopwright.models.paths import WORKTREES
from loopwright.scaffold.claude_code.settings import SETTINGS, merged
from loopwright.scaffold.init import InitPlan, existing_file

_PLACES = {
    "agents": ".claude/agents/{}.md",
    "commands": ".claude/commands/{}.md",
    "skills": ".claude/skills/{}/SKILL.md",
}
_NEXT_STEP = "Commit .claude/, keep `loopwright` on PATH, start `claude` and type /triage."


def with_claude_code(root: Path, start: InitPlan) -> tuple[InitPlan, dict[str, bytes]]:
    """The start with its files added, and the new content of those that must be merged into."""
    wanted = {**dict(rendered()), f"{WORKTREES}/.gitignore": b"*\n!.gitignore\n"}
    theirs = {name: existing_file(root, name) for name in (*wanted, SETTINGS)}
    wanted[SETTINGS] = merged(theirs[SETTINGS] or b"")
    new = {name: content for name, content in wanted.items() if theirs[name] is None}
    changed = {} if theirs[SETTINGS] in (None, wanted[SETTINGS]) else {SETTINGS: wanted[SETTINGS]}
    kept = [name for name in wanted if name not in new | changed]
    steps = [*start.next_steps, _NEXT_STEP]
    return replace(start, new=start.new | new, kept=start.kept + kept, next_steps=steps), changed


def rendered() -> Iterator[tuple[str, bytes]]:
    """A prompt without what differs between repositories, which the hooks supply afresh."""
    prompts = files("loopwright.agents").joinpath("prompts").iterdir()
    sources = {prompt.name: prompt.read_text(encoding="utf-8") for prompt in prompts}
    # The packaged constraints describe a sandbox. Each subagent has them as a skill, with the differences.
    sources |= {"sandboxed.md": sources["constraints.md"], "constraints.md": ""}
    templates = jinja2.Environment(
        loader=jinja2.DictLoader(sources),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["data"] = str
    values = {"verify": [], "guide": "", "gate": GateFile(version=1, denylist=[])}
    for folder, place in _PLACES.items():
        for source in sorted(files(__package__).joinpath(folder).iterdir(), key=lambda entry: entry.name):
            text = templates.from_string(source.read_text(encoding="utf-8")).render(values)
            yield place.format(source.name.removesuffix(".md")), re.sub(r"\n{3,}", "\n\n", text).encode()
