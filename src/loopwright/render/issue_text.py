"""A model's draft as Markdown, in which the loop reads exactly the requirements that a person sees."""

import re
from collections.abc import Iterable

from loopwright.models.issue_drafts import Criterion, IssueDraft
from loopwright.render.markdown import defused
from loopwright.tasks.requirements import Requirements, requirements_in
from loopwright.text.console import printable
from loopwright.text.visible import visible

_CODE_OR_TAG = re.compile(r"((?<![\\`])`[^`]+`)|<(?=[A-Za-z/?]|!(?!--))")
_SPELLED_MENTION = re.compile("&(?=#|commat;)")


def issue_text(draft: IssueDraft) -> str:
    """The first line is the title, as in a task file."""
    parts = [f"# {_prose(draft.title)}", *filter(_is_only_prose, map(_prose, draft.paragraphs))]
    parts += _section("Acceptance criteria", map(_criterion, draft.criteria))
    parts += _section("Human checks", map(_prose, draft.human_checks))
    return "\n\n".join(parts) + "\n"


def _line(text: str) -> str:
    """One line of visible text. It repeats, because removing hidden markup can form more."""
    while (shown := visible(re.sub(r"\s*\n\s*", " ", printable(text)))) != text:
        text = shown
    return text


def _with_tags_as_text(found: re.Match[str]) -> str:
    return found[1] or "&lt;"


def _prose(text: str) -> str:
    """One line of prose, with no comment marker, open tag or fence that could swallow later lines."""
    line = _line(_CODE_OR_TAG.sub(_with_tags_as_text, text))
    while (plain := _line(re.sub(r"<!--|`{3,}|~{3,}", "", line))) != line:
        line = plain
    line = _CODE_OR_TAG.sub(_with_tags_as_text, line)
    return _SPELLED_MENTION.sub("&\u200b", defused(line))


def _criterion(criterion: Criterion) -> str:
    """A criterion's list item. Its command is code at the start of the line, so it mentions nobody."""
    command = printable(criterion.command).strip().removeprefix("$ ")
    ticks = "`" * (1 + max(map(len, re.findall("`+", command)), default=0))
    span = f"`$ {command}`" if ticks == "`" else f"{ticks} $ {command} {ticks}"
    # A command that would have to be altered is no longer the one that was meant.
    before_a_tags_end = f"{span} a=b>"
    is_usable = command and _line(before_a_tags_end) == before_a_tags_end
    return f"{span if is_usable else ''} {_prose(criterion.statement)}".strip()


def _is_only_prose(paragraph: str) -> bool:
    return bool(paragraph) and requirements_in(f"{paragraph}\n\n- below") == Requirements()


def _section(heading: str, items: Iterable[str]) -> list[str]:
    read = (item for line in items for item in requirements_in(f"## Human checks\n- {line}").human_checks)
    listed = "\n".join(f"- {item}" for item in read)
    return [f"## {heading}", listed] if listed else []
