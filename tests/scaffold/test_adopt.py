"""`init` in a repository that has loop-engineering's files."""

import random

import pytest

from loopwright.loops.config import load_config
from loopwright.loops.loop_md.cadence import servable, timing_of
from loopwright.loops.loop_md.drift import disagreements
from loopwright.models.loops import Timing
from loopwright.policy.schedule.callers import Caller, caller_in, shortfalls
from loopwright.scaffold.adopt import adopt
from loopwright.scaffold.adopt.limits import amount_of
from loopwright.scaffold.config_text import config_text
from loopwright.scaffold.suggestions import Suggested
from tests.rig import loopwright

LOOP_MD = """\
# Our loops

## Active Loops

| Pattern | Cadence | Status | Command |
|:--|:-:|---|---|
| **Daily Triage** | 1d, 08:00 | L1 report-only | `/loop 1d triage \\| tee log` |
| CI Sweeper | 5-15m | L2 careful | see the wiki, L3 some day |
| Price Watch | 1h | L2 | |

### Dependency Sweeper (L2 — patches)
- **Cadence:** Weekly
- Majors go to a person.

## Worktrees (L2+)

```
| Pattern | Cadence | Status |
|---|---|---|
| PR Babysitter | 5m | L2 |
```
<!--
### Issue Triage (L2)
- Cadence: 1h
-->
"""
BUDGET_MD = """\
# Limits

| Loop | Max runs/day | Max tokens/day | Max sub-agent spawns/run |
|---|---|---|---|
| Daily Triage | 2 | 100k | 0 |
| CI Sweeper | plenty | 1.5M | 2 |
| Dependency Sweeper | 0 until June | 250,000 | 2 |
| Price Watch | 24 | 1M | 0 |
"""
LOOPS = {
    "daily-triage": {"level": "L1", "cron": "0 8 * * *", "budget": {"day_runs": 2, "day_usd": 0.36}},
    "ci-sweeper": {"level": "L2", "every": "15m", "budget": {"day_usd": 5.4}},
    "dependency-sweeper": {"level": "L2", "every": "1w", "budget": {"day_runs": 0, "day_usd": 0.9}},
    "issue-queue": {"level": "L2"},
}


@pytest.fixture
def adopted(tmp_path):
    def adopted(loop_md=LOOP_MD, budget_md="", ceiling="L2", encoding="utf-8"):
        for name, text in (("LOOP.md", loop_md), ("loop-budget.md", budget_md)):
            if text:
                (tmp_path / name).write_bytes(text.encode(encoding))
        adoption = adopt(tmp_path, ceiling)
        load_config(config_text(adoption, Suggested()).encode())
        return adoption

    return adopted


def row(status, cadence="15m", heading="Loops", more=""):
    return f"## {heading}\n| Loop | Cadence | Level |\n|-|-|-|\n| CI Sweeper | {cadence} | {status} |\n{more}"


@pytest.mark.parametrize(
    ("state", "is_on"),
    [
        ("# State\r\n\r\nloop-pause-all\r\n", True),
        ("- `loop-pause-all: true`", True),
        ("**KILL SWITCH:** on (since May)", True),
        ("loop-pause-all: false", False),
        ("Write `loop-pause-all` below to stop.\n<!--\nloop-pause-all\n-->", False),
    ],
)
def test_loops_that_their_kill_switch_holds_stay_stopped(adopted, tmp_path, state, is_on):
    (tmp_path / "STATE.md").write_text(state)
    adoption = adopted()
    assert ({loop["level"] for loop in adoption.loops.values()} == {"L0"}) == is_on
    assert any("`loopwright pause`" in note for note in adoption.unread)


def test_tokens_that_were_used_are_no_limit(adopted):
    assert adopted(budget_md="Daily tokens used: 0\nDaily token cap: 1M\n").budget.day_usd == 3.6


def test_init_carries_them_over_and_says_what_it_could_not_read(repo):
    theirs = {"LOOP.md": LOOP_MD, "loop-budget.md": BUDGET_MD, "STATE.md": "# Ours\n"}
    repo.write(theirs | {"gate.yaml": "version: 1\ndenylist: ['auth/**']\nowner: us\n"})
    ran = loopwright("init", cwd=repo.path)
    text = (repo.path / "loop.yaml").read_text()
    config = load_config(text.encode())
    assert list(config.loops) == list(LOOPS)
    path = ".github/workflows/loopwright-loop.yml"
    assert shortfalls(config, caller_in([(path, (repo.path / path).read_bytes())])) == {}
    assert "# $3.60 a million tokens" in text
    carried, left = ran.out.partition("Next:")[0].split("Not carried over:\n")
    carried, added = carried.split("Added:\n")
    assert "ci-sweeper: L2, every 6h, day_usd 5.4\n" in carried
    assert "issue-queue" not in carried and "issue-queue: L2" in added
    assert "day_usd 0.9 (one small attempt a day" in carried
    assert "state_md: default-branch" in carried
    expected = (
        "LOOP.md:9: `Price Watch`",
        "LOOP.md:8: ci-sweeper runs every 6h, because",
        "loop-budget.md:6: `plenty`",
        "loop-budget.md:7: of `0 until June`",
        "loop-budget.md:8: `Price Watch`",
        "`Max sub-agent spawns/run`",
        "The rest of LOOP.md is not read, including `Worktrees (L2+)` (line 15).",
    )
    # Whether the daily time has to move depends on the hours that this repository's cron was given.
    lines = [line for line in left.strip().splitlines() if "daily-triage runs at" not in line]
    assert all(words in line for words, line in zip(expected, lines, strict=True))
    assert {name: (repo.path / name).read_text() for name in theirs} == theirs
    again = loopwright("init", "--json", cwd=repo.path).json
    assert (again["carried_over"], (repo.path / "loop.yaml").read_text()) == ([], text)


def test_the_first_run_carries_their_state_page_over_once(repo):
    page = b"# Ours\n\n## Watch List\n\n- [ ] T-1 caf\xe9\n  Human decision: wait\n## Ours too\nNo majors.\n"
    repo.write({"LOOP.md": LOOP_MD, "STATE.md": page})
    loopwright("init", "--level", "L1", cwd=repo.path)
    head = repo.commit({})
    assert loopwright("run", cwd=repo.path).code == 0
    assert repo.git("rev-parse", "main") == head
    repo.commit({"STATE.md": "Written later\n"})
    assert loopwright("pause", cwd=repo.path).code == 0
    stored = repo.stored("STATE.md").encode(errors="surrogateescape")
    assert [stored.splitlines().count(line) for line in page.splitlines() if line] == [1] * 6
    assert b"Last run: " in stored and b"Written later" not in stored


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace(" ", "\xa0"),
        lambda text: text.replace(" | ", "\t|   ").replace("\n|", "\n  |"),
        lambda text: text.replace("\n| ", "\n").replace(" |\n", "\n"),
        lambda text: text.replace("| CI", "\x1b[1m| \x1b[0mCI"),
        str.lower,
    ],
)
def test_it_does_not_matter_how_the_files_were_saved(adopted, saved):
    assert adopted(saved(LOOP_MD), saved(BUDGET_MD)).loops == LOOPS


@pytest.mark.parametrize(
    ("text", "timing", "is_whole"),
    [
        ("Weekly", {"every": "1w"}, True),
        ("every 2 Hours", {"every": "2h"}, True),
        ("once a day", {"every": "1d"}, True),
        ("6h\u20131d", {"every": "1d"}, True),
        ("1d-2h", {"every": "1d"}, True),
        ("5m (work hours)", {"every": "5m"}, False),
        ("15m weekdays", {"every": "15m"}, False),
        ("Weekly, 08:00", {"every": "1w"}, False),
        ("1d weekdays", {"cron": "0 6 * * 1-5"}, True),
        ("Daily 14:30 UTC", {"cron": "30 14 * * *"}, True),
        ("nightly at 12am", {"cron": "0 0 * * *"}, True),
        ("1d, 08:00 JST", {"cron": "0 8 * * *"}, False),
        ("Fri-Sun 5pm Asia/Tokyo", {"cron": "0 17 * * 5-7", "timezone": "Asia/Tokyo"}, True),
        ("weekly on Mondays and Thursdays", {"cron": "0 6 * * 1,4"}, True),
        ("cron */10 8-18 * * *", {"cron": "*/10 8-18 * * *"}, True),
        ("1d, 25:00", {"every": "1d"}, False),
        *((text, {}, False) for text in ("on push", "1.5h", "1h30m", "1M", "0m", "400d", "61 * * * *")),
    ],
)
def test_cadences(text, timing, is_whole):
    assert timing_of(text) == (timing, is_whole)


def test_amounts():
    read = {"100k": 100_000, "2 M": 2_000_000, "~1.25m tokens": 1_250_000, "150_000": 150_000}
    read |= {"1 000 000": 1_000_000, "100-200k": 100_000, "0": 0}
    assert {text: amount_of(text) for text in read} == {text: (read[text], True) for text in read}
    assert [text for text in ("1.500", "1,5M", "10万", "$5", "80%", "-1", "no cap") if amount_of(text)] == []


@pytest.mark.parametrize(
    ("page", "level", "why"),
    [
        (row("L3"), "L2", "merging is for you"),
        (row("L1 → L2"), "L1", "lowest of L1 and L2"),
        (row("L2", more="\n### CI Sweeper (L0)\n"), "L0", "lowest of L0 and L2"),
        (row("active"), "L1", "no level"),
        (row("report-only until L2 is earned"), "L1", "`report-only`"),
        (row("L2, manual"), "L1", "`manual`"),
        (row("L2", "after a red build"), "L1", "stated cadence"),
        (row("L2 (paused)"), "L0", "`paused`"),
        (row("L2", heading="Planned"), "L0", "`Planned`"),
        (row("L2").replace("Level", "Target level"), "L1", "no level"),
        ("### CI Sweeper\nLevel: L2\nCadence: 1h\nEnabled: no\n", "L0", "`enabled: no`"),
    ],
)
def test_doubt_lowers_a_level_and_says_why(adopted, page, level, why):
    adoption = adopted(page)
    assert adoption.loops["ci-sweeper"]["level"] == level
    assert adoption.loops["issue-queue"]["level"] == max(level, "L1")
    assert any(f"is at {level}, because" in note and why in note for note in adoption.unread)


def test_the_level_asked_for_is_a_ceiling(adopted):
    assert {loop["level"] for loop in adopted(ceiling="L1").loops.values()} == {"L1"}


@pytest.mark.parametrize(
    ("page", "day_usd", "task_usd"),
    [
        ("- Daily token cap: **50,000**", 0.18, 0.18),
        ("| Loop | Tokens a day |\n|-|-|\n| Total | 1M |", 3.6, 2),
        ("Daily token cap: 0", 0, 4),
        ("Daily token cap: 900M", 10, 4),
    ],
)
def test_a_total_can_only_lower_the_repositorys_cap(adopted, page, day_usd, task_usd):
    budget = adopted(budget_md=page).budget
    assert (budget.day_usd, budget.task_usd) == (day_usd, task_usd)


CALLER = Caller(["loop.yml"], [Timing(cron="17 */6 * * *")])


@pytest.mark.parametrize(
    ("asked", "kept"),
    [
        ({"every": "5m"}, {"every": "6h"}),
        ({"every": "1d"}, {"every": "1d"}),
        ({"cron": "0 6 * * 1-5"}, {"cron": "0 6 * * 1-5"}),
        ({"cron": "0 8 * * 1-5"}, {"cron": "17 12 * * 1-5"}),
        ({"cron": "0 20 * * 1"}, {"every": "7d"}),
        ({"cron": "*/10 8-18 * * *"}, {"every": "6h"}),
    ],
)
def test_a_cadence_becomes_one_that_the_workflow_can_keep(asked, kept):
    assert servable(asked, CALLER) == kept
    assert CALLER.shortfall(Timing(**kept)) is None


@pytest.mark.parametrize("pattern", ["thin-loop", "price-watch"])
def test_a_loop_that_only_reports_gives_no_loop_a_higher_level(adopted, pattern):
    adoption = adopted(f"# Ours\n- **Pattern:** {pattern}\n- **Level:** L1\n- **Cadence:** daily\n")
    assert {name: loop["level"] for name, loop in adoption.loops.items()} == {
        "daily-triage": "L1",
        "issue-queue": "L1",
    }
    assert len(adoption.carried) == (pattern == "thin-loop") == 2 - len(adoption.added)


def test_without_a_loop_md_the_other_files_name_the_loop(adopted, tmp_path):
    for name in ("post-merge-state.md", "react-state.md", "loop-ledger.json"):
        (tmp_path / name).write_text("")
    adoption = adopted("", "| Loop | Max runs/day |\n|-|-|\n| CI Sweeper | 96 |\n")
    assert adoption.loops == {
        "post-merge-cleanup": {"level": "L1"},
        "ci-sweeper": {"level": "L1", "budget": {"day_runs": 96}},
        "issue-queue": {"level": "L1"},
    }
    told = "\n".join(adoption.unread)
    assert "post-merge-state.md" in told and "loop-ledger.json" in told and "react" not in told


@pytest.mark.parametrize(
    ("page", "level", "denylist", "words"),
    [
        (
            "Denylist (ours):\r\n- `vue` (pinned)\r\n* @a/*\r\n\r\nOverrides:\r\n- b",
            "L2",
            ["vue", "@a/*"],
            "",
        ),
        ("**Denylist:** vue, org.a:b\n## Done\n- c", "L2", ["vue", "org.a:b"], ""),
        ("## Denylist\norg.a:b\nvue: breaks the build\nc", "L1", ["org.a:b", "c"], "`vue: breaks the build`"),
        ("## Denylist\n- <!-- add some -->\n- (none)\n", "L2", None, ""),
        ("## Denylist\n- vue\n- all that draws", "L1", ["vue"], "state.md:3: nothing enforces"),
        ("Status: report-only for now", "L1", None, "state.md:1: dependency-sweeper is at L1"),
        ("Kill switch: on", "L0", None, "kill switch in dependency-sweeper-state.md"),
    ],
)
def test_a_state_file_gives_its_denylist_and_can_only_lower_the_level(
    adopted, tmp_path, page, level, denylist, words
):
    (tmp_path / "dependency-sweeper-state.md").write_text(page)
    adoption = adopted()
    loop = adoption.loops["dependency-sweeper"]
    assert (loop["level"], loop.get("denylist")) == (level, denylist)
    assert words in "\n".join(adoption.unread)


def test_a_loop_md_agrees_with_its_import_until_either_is_edited(tmp_path):
    (tmp_path / "LOOP.md").write_text(LOOP_MD)
    config = load_config(config_text(adopt(tmp_path, "L2", CALLER), Suggested()).encode())
    assert list(disagreements(LOOP_MD, config, CALLER)) == []
    assert list(disagreements("# The render loop", config, CALLER)) == []
    edited = LOOP_MD.replace("L2 careful", "paused").replace("Weekly", "1d").replace("Daily", "Issue")
    assert list(disagreements(edited, config, CALLER)) == [
        "LOOP.md:7: issue-triage is listed there, but is not in loop.yaml",
        "LOOP.md:8: ci-sweeper is at L0 there, but at L2 in loop.yaml",
        "LOOP.md:11: dependency-sweeper runs every 1d there, but every 1w in loop.yaml",
        "daily-triage is in loop.yaml, but is not listed in LOOP.md",
    ]


def test_the_audit_warns_of_a_loop_md_that_disagrees(repo):
    repo.commit({"LOOP.md": row("L1"), "loop.yaml": "version: 1\nloops: {ci-sweeper: {level: L2}}\n"})
    warnings = loopwright("audit", "--quick", "--json", cwd=repo.path).json["warnings"]
    assert any(each.startswith("LOOP.md:4: ci-sweeper is at L1 there, but at L2") for each in warnings)


def test_another_projects_loop_md_changes_nothing(adopted):
    adoption = adopted("# The render loop\n\nDraws each frame.\n")
    assert (adoption.loops["issue-queue"], adoption.carried) == ({"level": "L2"}, [])
    assert "no table row or heading" in adoption.unread[0]


def test_files_that_cannot_be_read_are_named(adopted):
    assert "not all UTF-8" in adopted(encoding="utf-16").unread[0]
    assert "larger than 256,000 bytes" in adopted(LOOP_MD * 1000).unread[0]


def test_mangled_files_load_and_never_reach_a_level_that_they_do_not_name(adopted):
    chance = random.Random(1)
    scraps = ["|", "\n", "#", "`", ":", "-", "0", "9" * 30, "\0", "\x85", "*", "<!--", "٣", " ", "\u017f", ""]

    def mangled(text):
        for _ in range(12):
            at = chance.randrange(len(text))
            text = text[:at] + chance.choice(scraps) + text[at + chance.randrange(3) :]
        return text

    for _ in range(60):
        loops = adopted(mangled(LOOP_MD.replace("L2", "L1").replace("L3", "")), mangled(BUDGET_MD)).loops
        assert max(loop["level"] for loop in loops.values()) <= "L1"
