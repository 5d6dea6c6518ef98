from datetime import UTC, datetime

import pytest

from loopwright.render.markdown import inline
from loopwright.render.overview import HIGH, NOISE, WATCH, ListItem
from loopwright.render.state_md import MOST_ITEMS, updated, without_marks

NOW = datetime(2026, 3, 1, tzinfo=UTC)
THEIRS = """\
# Loop State — Our App

Last run: 2025-01-01T00:00:00Z

## High Priority (ours)

- [ ] CI-1 — flaky login test
  Human decision: wait

## Decisions

```
## Watch List
```

---
Run log: see loop-run-log.md
"""


def page(earlier, high=(), watch=()):
    sections = {HIGH: high, WATCH: watch, NOISE: ()}
    items = {
        title: [ListItem(key, inline(f"about {key}")) for key in keys] for title, keys in sections.items()
    }
    return updated(earlier, "app", NOW, items)


def test_writing_again_changes_nothing():
    for earlier in ("", THEIRS):
        once = page(earlier, ["a"], ["b"])
        assert page(once, ["a"], ["b"]) == once


def test_an_existing_file_keeps_every_line_of_its_own():
    written = page(THEIRS.replace("\n", "\r\n"), ["a"]).split("\n")
    assert [line for line in THEIRS.split("\n") if line not in written] == ["Last run: 2025-01-01T00:00:00Z"]
    assert written.count("## Watch List") == 2


def test_a_resolved_item_is_pruned():
    assert "about a" not in page(page("", ["a", "b"]), ["b"])


def test_notes_and_ticks_follow_their_item_and_outlive_it():
    edited = (
        page("", ["a", "b"])
        .replace("- [ ] about a", "- [x] about a")
        .replace(" -->\n- [ ]", " --> soon\n  mine\n- [ ]")
    )
    moved = page(edited, ["b"], ["a"])
    assert "## Watch List\n\n- [x] about a\n  - soon\n  mine\n" in without_marks(moved)
    assert "## Notes on resolved items\n\n- about a\n  - soon\n  mine\n" in page(page(moved, ["b"]), ["b"])


def test_words_typed_into_our_line_survive():
    edited = page("", ["a"]).replace("about a", "about a (mine!)")
    assert page(page(edited, ["a"]), ["a"]).count("(mine!)") == 1


def test_a_long_list_is_cut_and_says_so():
    written = page("", [f"k{n}" for n in range(500)])
    assert written.count("about k") == MOST_ITEMS
    assert f"and {500 - MOST_ITEMS} more" in written


def test_their_headings_and_items_are_taken_as_they_are():
    theirs = "Last run: 2025-01-01 08:00 UTC\n\n## 🔴 High priority\n\n- Renew the certificate\n"
    text = without_marks(page(theirs))
    assert "## 🔴 High priority\n\n- Renew the certificate\n\n## Watch List\n\nNothing.\n" in text
    assert (text.count("Last run"), text.lower().count("high priority")) == (1, 1)
    assert "Last run: 2025-01-01 (shipped 2.0)" in page("Last run: 2025-01-01 (shipped 2.0)\n")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_another_encoding_is_named_for_as_long_as_it_stays(encoding):
    saved = "Café".encode(encoding).decode(errors="surrogateescape")
    once = page(saved, ["a"])
    assert saved in once and "not UTF-8" in once and page(once, ["a"]) == once
    assert page(once.replace(saved, "Café"), ["a"]) == page("Café", ["a"])


def test_a_pasted_heading_is_still_ours():
    pasted = page("", ["a"]).replace("## High Priority", "##\xa0High\xa0Priority")
    assert page(pasted, ["a"]) == pasted
