"""The repository's own skills, as agents are told of them."""

import re
from collections.abc import Callable
from dataclasses import dataclass

MOST_SKILLS = 40
SKILL_FOLDERS = (".claude/skills/", ".codex/skills/", ".agents/skills/", ".grok/skills/", "skills/")
_LONGEST_NAME, _LONGEST_DESCRIPTION, _LONGEST_PATH = 64, 300, 200


@dataclass(frozen=True)
class Skill:
    path: str
    text: str

    @property
    def line(self) -> str:
        name = self.stated("name") or self.path.split("/")[-2]
        about = self.stated("description") or "no description"
        return f"- {name[:_LONGEST_NAME]} ({self.path}): {about[:_LONGEST_DESCRIPTION]}"

    def stated(self, key: str) -> str:
        """A value of the front matter, which is often not valid YAML: descriptions hold an unquoted `: `."""
        front = re.match(r"(?s)\s*---(.*?)\n---", self.text)
        found = front and re.search(rf"\n{key}: *(?:[>|][-+]?)?(.*(?:\n[ \t].*)*)", front[1])
        return " ".join(found[1].split()).strip("\"'") if found else ""


def skills_in(names: Callable[..., list[str]], text: Callable[[str], str]) -> list[Skill]:
    """The repository's skills. One that is copied into several tools' folders is listed once."""
    paths, by_name = names(*SKILL_FOLDERS), dict[str, str]()
    for path in (path for folder in SKILL_FOLDERS for path in paths if path.startswith(folder)):
        if path.endswith("/SKILL.md") and path.isprintable() and len(path) <= _LONGEST_PATH:
            by_name.setdefault(path.partition("skills/")[2], path)
    skills = (Skill(path, text(path)) for path in list(by_name.values())[:MOST_SKILLS])
    return [each for each in skills if each.text and each.stated("disable-model-invocation") != "true"]
