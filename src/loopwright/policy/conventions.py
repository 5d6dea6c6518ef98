"""A repository's conventions for titles and pull request descriptions."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

_TEMPLATE = re.compile(r"(?i)(?:\.github/|docs/)?pull_request_template(?:\.md|\.txt)?")
TEMPLATE_FOLDERS = (".github/", "", "docs/")
"""In the order in which GitHub looks."""
_CONVENTIONAL = re.compile(r"[a-z]+(?:\([^()]*\))?!?: ")
_TAGS = re.compile(
    r"(?i)^\W*?(?:(?:[\[(](?:bug(?: report)?|feature(?: request)?|feat|enhancement|help|urgent|issue)[\])]"
    r"|(?:bug(?: report)?|feature request|help|urgent)[:!])[\s:!-]*)+"
)
_BOX = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+\[ \]")
_BLANK_TO_FILL = re.compile(r"(?i)\s*(?:[-*+]|\d+[.)]|(?:fixes|closes|resolves):? +#\W*)\s*")
_CHECKED_BOX = re.compile(r"(?m)^(\s*(?:[-*+]|\d+[.)])\s+)\[[xX]\]")


def template_among(paths: Iterable[str]) -> str | None:
    return next(filter(_TEMPLATE.fullmatch, paths), None)


def title_from(issue_title: str, subjects: Sequence[str], otherwise: str) -> str:
    """A title for a change whose maker gave none: the issue's, calmed down and in the history's style."""
    title = re.sub(r"\s*[!?]{2,}|!$", "", _TAGS.sub("", " ".join(issue_title.split()))).strip()
    title = (title.capitalize() if title.isupper() else title) or otherwise
    is_conventional = 2 * sum(bool(_CONVENTIONAL.match(each)) for each in subjects) > len(subjects)
    if not is_conventional or _CONVENTIONAL.match(title):
        return title
    kind = "feat" if re.match(r"(?i)\W*(?:feat|enhancement|add\b|support\b)", issue_title) else "fix"
    return f"{kind}: {title[:1].lower() + title[1:] if title[1:2].islower() else title}"


def filled_in(template: str, answers: Mapping[str, str]) -> str:
    """The template with each answer under its heading. No box is checked, since those are a person's."""
    by_heading = {_plain(heading): text for heading, text in answers.items()}
    shown = _CHECKED_BOX.sub(r"\1[ ]", re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", template))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(_lines(shown, by_heading))).strip()


def _lines(template: str, answers: dict[str, str]) -> Iterator[str]:
    is_code = False
    for line in template.splitlines():
        if is_code or not _BLANK_TO_FILL.fullmatch(line):
            yield line.rstrip()
        is_code ^= line.lstrip().startswith(("```", "~~~"))
        # Many templates ask in a plain line, with no heading.
        if not is_code and not _BOX.match(line) and (answer := answers.pop(_plain(line), None)):
            yield f"\n{answer}\n"
    if is_code:
        yield "```"


def _plain(heading: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", heading.casefold()))
