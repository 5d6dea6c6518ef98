import pytest

from loopwright.render.pull_body import description, without_marks

FIRST, SECOND = (f"Round {number}\n\n- [ ] It reads well\n\nReproduce\n" for number in (1, 2))


def test_what_people_write_around_the_loops_part_outlives_each_round():
    edited = f"Ship on Monday.\n\n{description(FIRST)}\n\n    kept as code\n- [x] Told support"
    later = description(SECOND, edited.replace("\n", "\r\n"))
    assert later == edited.replace("Round 1", "Round 2") == description(SECOND, later)


@pytest.mark.parametrize("gone", [0, -1])
def test_without_a_mark_everything_is_kept_but_the_old_ticks(gone):
    lines = description(FIRST).replace("[ ]", "[x]").split("\n")
    lines[gone] = "Mine."
    later = description(SECOND, "\n".join(lines))
    assert all(words in later for words in ("Mine.", "Round 1", "Round 2")) and "[x]" not in later
    assert description(FIRST, later) == later.replace("Round 2", "Round 1")


@pytest.mark.parametrize("keep_checked", [True, False])
def test_ticks_outlive_only_a_refresh(keep_checked):
    later = description(SECOND, description(FIRST).replace("[ ]", "[X]"), keep_checked)
    assert without_marks(later).strip() == SECOND.strip().replace("[ ]", "[x]" if keep_checked else "[ ]")


def test_the_loops_part_gives_way_when_both_do_not_fit():
    later = description("ours " * 10_000, "x" * 30_000)
    assert len(later) < 65_536 and "x" * 30_000 in later
