"""A repository's own way to word a change: the subjects of its commits, and its pull request template."""

from collections.abc import Sequence

from loopwright.models.replies import Wording
from loopwright.models.state import TaskRecord
from loopwright.policy.conventions import TEMPLATE_FOLDERS, filled_in, template_among, title_from
from loopwright.render.commit_message import subject_line
from loopwright.render.markdown import Markdown, defused, quoted
from loopwright.text.console import cut
from loopwright.workspace.git import EMAIL
from loopwright.workspace.mirror import Mirror

_COMMITS_READ, _SUBJECTS_SHOWN = 40, 12
_LONGEST_TEMPLATE = 8000


def recent_subjects(mirror: Mirror, commit: str) -> list[str]:
    """The subjects of people's latest commits. The mirror must hold that history."""
    lines = mirror.word("log", "--no-merges", f"-{_COMMITS_READ}", "--format=%ae %s", commit).splitlines()
    by_author = (line.partition(" ") for line in lines)
    subjects = [subject for email, _, subject in by_author if email != EMAIL and "[bot]" not in email]
    return subjects[:_SUBJECTS_SHOWN]


def pull_template(mirror: Mirror, commit: str) -> str:
    listings = (
        mirror.fields("ls-tree", "-z", "--name-only", commit, "--", each or ".") for each in TEMPLATE_FOLDERS
    )
    path = template_among(name for listing in listings for name in listing)
    content = (mirror.read(commit, path) or b"") if path else b""
    return cut(content.decode("utf-8-sig", errors="replace"), _LONGEST_TEMPLATE)


def filled_template(mirror: Mirror, commit: str, wording: Wording) -> Markdown:
    """A template's own "Fixes #123" is only an example, so it is disabled too."""
    answers = {each.heading: quoted(each.text) for each in wording.sections if each.text.strip()}
    return Markdown(defused(filled_in(pull_template(mirror, commit), answers)))


def title_for(mirror: Mirror, base: str, record: TaskRecord, wording: Wording, files: Sequence[str]) -> str:
    if title := wording.title.strip() or (record.open_pull and record.open_pull.title):
        return subject_line(title)
    mirror.deepen(base, _COMMITS_READ)
    return subject_line(title_from(record.task.title, recent_subjects(mirror, base), f"Change {files[0]}"))
