import pytest

from loopwright.models.tasks import Remark
from loopwright.render.replies import reply_to
from loopwright.tasks import memory
from loopwright.tasks.commands import SlashCommand, command_in
from loopwright.tasks.requirements import requirements_in


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("/loopwright revise use sum", SlashCommand("revise", "use sum")),
        ("/Loopwright  STOP.", SlashCommand("stop", "")),
        ("**/loopwright ask:** why?", SlashCommand("ask", "why?")),
        ("Use sum.\n\n/loopwright redesign", SlashCommand("redesign", "Use sum.")),
        ("/loopwright", SlashCommand("help", "")),
        ("/loopwright remember Be brief.\n/loopwright revise cut it", SlashCommand("revise", "cut it")),
        ("/loopwright merge", SlashCommand("help", "")),
        ("> /loopwright stop\n\nWhy did you write that?", None),
        ("Type `/loopwright stop` to end it.", None),
        ("```\n/loopwright stop\n```", None),
        ("/loopwright/state is the branch", None),
    ],
)
def test_a_command_starts_a_line_of_the_writers_own_words(text, command):
    assert command_in(Remark(id="1", on="pull", author="maintainer", text=text)) == command


@pytest.mark.parametrize(
    ("text", "base"),
    [
        ("Base: release/1.x", "release/1.x"),
        ("\ufeffFix it.\r\n\r\n**Base branch:**\xa0`1.x`. \r\n", "1.x"),
        ("### Base branch\n\nstable", "stable"),
        ("### Base branch\n\n_No response_", None),
        ("- Base: release/1.x", "release/1.x"),
        ("`Base: release/1.x`", "release/1.x"),
        ("**Base: release/1.x**", "release/1.x"),
        ("Base: **release/1.x**", "release/1.x"),
        ("Base : origin/release/1.x", "release/1.x"),
        ("Base\uff1arefs/heads/release/1.x", "release/1.x"),
        ("Base: release/1.x (a backport)", "release/1.x"),
        ("Base: [release/1.x](https://github.com/acme/app/tree/release/1.x)", "release/1.x"),
        ("### Base branch\n\n`origin/stable`", "stable"),
        ("Base: N/A", None),
        ("## Acceptance criteria\n- base: 10", None),
        ("    base: main", None),
        ("Base: Ubuntu 24.04", None),
        ("```\nbase: main\n```", None),
    ],
)
def test_a_base_is_one_name_on_a_line_of_its_own(text, base):
    assert requirements_in(text).base == base


def test_a_rule_is_kept_without_the_command_beside_it():
    text = "/loopwright revise cut it\n/loopwright remember Be brief."
    [kept] = memory.in_remarks([Remark(id="1", on="pull", author="maintainer", text=text)], "#1")
    assert kept.text == "Be brief."


def test_a_second_reply_to_one_comment_does_not_replace_the_first():
    remark = Remark(id="1", on="pull", number=2, author="maintainer", text="Why? Change it.")
    [answer] = reply_to(remark, "answer", answer="For speed.")
    [unchanged] = reply_to(remark, "unchanged", reason="It cannot be done.")
    assert answer.subject != unchanged.subject
