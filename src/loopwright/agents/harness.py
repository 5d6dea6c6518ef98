"""The prompts: packaged templates, which files in the base's .loopwright/ override."""

import hashlib
import re
from collections.abc import Iterable
from functools import partial
from importlib.resources import files

import jinja2
import jinja2.sandbox

from loopwright.agents.skills import skills_in
from loopwright.analysis.lessons import PROMPTS
from loopwright.errors import LoopError
from loopwright.models.paths import HARNESS_FOLDER
from loopwright.text.console import cut, printable
from loopwright.text.decoding import text_of
from loopwright.workspace.git import Git

_GUIDES = (("AGENTS.md", "CLAUDE.md"), ("loop-constraints.md",))
_MAX_GUIDE_CHARACTERS = 20_000


def as_tagged_data(text: object, tag: str, limit: int = 100_000) -> str:
    """Wrap text so that it cannot end its own wrapper."""
    inner = re.sub(rf"(?i)</(?=\s*{tag})", "<\\\\/", cut(printable(str(text)).strip(), limit))
    return f"<{tag}>\n{inner}\n</{tag}>"


def _numbered(items: Iterable[str]) -> str:
    return "\n".join(f"{number}. {item}" for number, item in enumerate(items, 1))


class Harness:
    def __init__(self, git: Git, base: str) -> None:
        def text(path: str) -> str:
            return (git.read(base, path) or b"").decode("utf-8-sig", errors="replace").replace("\r\n", "\n")

        packaged = files(__package__).joinpath("prompts").iterdir()
        sources = {prompt.name: prompt.read_text(encoding="utf-8") for prompt in packaged}
        for path in git.names(base, f"{HARNESS_FOLDER}/"):
            override = text_of(git.read(base, path) or b"", path) if path.endswith(".md") else text(path)
            sources[path.removeprefix(f"{HARNESS_FOLDER}/")] = override
        guides = (next(filter(None, map(text, choices)), "") for choices in _GUIDES)
        self._guide = "\n\n".join(cut(guide, _MAX_GUIDE_CHARACTERS) for guide in guides if guide)
        skills = skills_in(partial(git.names, base), text)
        self._skills = "\n".join(skill.line for skill in skills)
        inputs = (sorted(sources.items()), self._guide, *skills)
        self.digest = hashlib.sha256(repr(inputs).encode()).hexdigest()[:12]
        self._sources = sources
        # Lessons are plain text, which a model may have drafted. They are never read as templates.
        self._lessons = {
            name: "\n".join(sources[path] for path in sorted(sources) if path.startswith(f"{name}.d/"))
            for name in PROMPTS
        }
        taught = {f"{name}.md": f"{sources[f'{name}.md']}\n{{{{ lessons['{name}'] }}}}" for name in PROMPTS}
        self._templates = jinja2.sandbox.ImmutableSandboxedEnvironment(
            loader=jinja2.DictLoader(sources | taught),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
        )
        self._templates.filters |= {"data": as_tagged_data, "numbered": _numbered}

    def source(self, name: str) -> str:
        return f"{self._sources[f'{name}.md']}\n{self._lessons[name]}".strip()

    def render(self, name: str, **values: object) -> str:
        try:
            return (
                self._templates.get_template(f"{name}.md")
                .render(guide=self._guide, skills=self._skills, lessons=self._lessons, **values)
                .strip()
            )
        except jinja2.TemplateError as error:
            location = (
                f"{error.name}:{error.lineno}"
                if isinstance(error, jinja2.TemplateSyntaxError)
                else f"{name}.md"
            )
            raise LoopError(
                f"The prompt {HARNESS_FOLDER}/{location} cannot be rendered: {error}",
                "Correct it. It is a Jinja template: wrap literal braces in {% raw %} and {% endraw %}.",
            ) from None
