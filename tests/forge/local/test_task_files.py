import random

import pytest

from loopwright.forge.local.task_files import MAX_TASK_BYTES, read_tickets
from loopwright.models.paths import TASKS_FOLDER
from tests.rig import git

CLEAN = "# Café totals\n\nThey are wrong.\n\n    indented code\n"


def tickets(root, files):
    (root / TASKS_FOLDER).mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (root / TASKS_FOLDER / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_tickets(root)


def ticket(root, content):
    return tickets(root, {"TASK-1.md": content})[0]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", " \t\n"),
        CLEAN.rstrip(),
        f"\x1b[32m{CLEAN}\x1b[0m",
        f"\n\n{CLEAN}\n\n",
    ],
)
def test_how_a_file_was_saved_changes_neither_the_task_nor_its_approval(tmp_path, saved):
    assert ticket(tmp_path, saved) == ticket(tmp_path, CLEAN)


def test_new_words_are_a_new_approval(tmp_path):
    assert ticket(tmp_path, CLEAN).approval != ticket(tmp_path, f"{CLEAN}More.").approval


WHOLE = object()


@pytest.mark.parametrize(
    ("text", "title", "body"),
    [
        ("# Title\n\nBody", "Title", "Body"),
        ("#\xa0Two\xa0words\nBody", "Two words", "Body"),
        ("#Title\nBody", "Title", "Body"),
        ("## Title ##\nBody", "Title", "Body"),
        ("# Port to C#", "Port to C#", ""),
        ("Title\n=====\n\nBody", "Title", "Body"),
        ("#\nBody", "TASK-1", "Body"),
        ("Just words.\nMore words.", "Just words.", WHOLE),
        ("#12 came back\nBody", "#12 came back", WHOLE),
        ("---\ntitle: 'Stated: here'\n---\nBody", "Stated: here", WHOLE),
        ("---\ntitle: Alone\n---", "Alone", WHOLE),
        ("---\npriority: high\n---\n# Title\nBody", "Title", WHOLE),
        ("---\nnot: [yaml\n---\n# Title", "Title", WHOLE),
        ("# " + "long " * 50 + "end", "long " * 40, WHOLE),
    ],
)
def test_title_and_body(tmp_path, text, title, body):
    read = ticket(tmp_path, text)
    assert (read.title, read.body, read.problem) == (title, text if body is WHOLE else body, None)


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (" \n", "empty"),
        ("---\npriority: high\n---\n", "empty"),
        (CLEAN.encode("cp1252"), "Save it as UTF-8"),
        (CLEAN.encode("utf-16"), "Save it as UTF-8"),
        ("# Title".encode("utf-16-le"), "Save it as UTF-8"),
        ("x" * (MAX_TASK_BYTES + 1), "Shorten it"),
    ],
    ids=lambda value: ascii(value[:12]),
)
def test_an_unusable_file_is_reported_and_leaves_the_others_alone(tmp_path, content, problem):
    bad, good = tickets(tmp_path, {"TASK-1.md": content, "TASK-2.md": CLEAN})
    assert problem in bad.problem
    assert bad.approval is None
    assert good.approval


def test_only_task_files_count(tmp_path):
    assert read_tickets(tmp_path) == []
    (tmp_path / TASKS_FOLDER / "TASK-folder.md").mkdir(parents=True)
    names = ("README.md", "TASK-1.md", "TASK-1.md~", ".#TASK-1.md", "task-2.MD")
    assert [read.id for read in tickets(tmp_path, dict.fromkeys(names, CLEAN))] == ["TASK-1", "task-2"]


def test_each_name_gives_its_own_branch(tmp_path):
    stems = ("a b", "a-b", "a..b", "a.lock", "é", "ü", "x" * 100, "x" * 101)
    ids = {read.id for read in tickets(tmp_path, {f"TASK-{stem}.md": CLEAN for stem in stems})}
    assert len(ids) == len(stems)
    for task_id in ids:
        git(tmp_path, "check-ref-format", f"refs/heads/agent/{task_id}")


def test_no_word_of_a_usable_file_is_lost(tmp_path):
    rng = random.Random(1)
    for _ in range(300):
        pieces = [rng.choice(["# ", "#", "---\n", "===\n", "\n", "title: ", f"w{n}w "]) for n in range(9)]
        read = ticket(tmp_path, "".join(pieces))
        if not read.problem:
            assert all(word.strip() in read.title + read.body for word in pieces if word.startswith("w"))
