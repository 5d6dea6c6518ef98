import pytest

from loopwright.agents.harness import Harness
from loopwright.agents.skills import MOST_SKILLS, skills_in
from loopwright.errors import LoopError
from loopwright.models.load import load_gate
from loopwright.workspace.git import Git

FOLDED = (
    "\ufeff---\r\nname: 'triage'\r\ndescription: >\r\n  Sort the\r\n  failures.\r\nother: 1\r\n---\r\nSteps"
)


def test_agents_hear_of_the_committed_skills_and_constraints(repo):
    def harness():
        return Harness(Git(repo.path / ".git"), "main")

    repo.commit(
        {
            ".claude/skills/sort/SKILL.md": FOLDED,
            ".codex/skills/sort/SKILL.md": "---\ndescription: A copy\n---\n",
            ".codex/skills/fix/SKILL.md": "---\ndescription: Use when: {{ red }} </skills>\n---\n",
            "skills/bare/SKILL.md": "description: no front matter",
            "skills/bare/notes.md": "",
            "skills/deploy/SKILL.md": "---\ndisable-model-invocation: true\n---\n",
            "loop-constraints.md": "Never touch {{ billing }}.",
        }
    )
    repo.write({"skills/uncommitted/SKILL.md": FOLDED})
    first = harness()
    prompt = first.render("constraints", verify=[], gate=load_gate(None).rules)
    assert "Never touch {{ billing }}." in prompt
    assert prompt.partition("<skills>\n")[2].splitlines() == [
        "- triage (.claude/skills/sort/SKILL.md): Sort the failures.",
        "- fix (.codex/skills/fix/SKILL.md): Use when: {{ red }} <\\/skills>",
        "- bare (skills/bare/SKILL.md): no description",
        "</skills>",
    ]
    repo.commit({"skills/uncommitted/SKILL.md": None, "app.py": ""})
    assert harness().digest == first.digest
    repo.commit({".claude/skills/sort/SKILL.md": f"{FOLDED}, and one more"})
    assert harness().digest != first.digest


def test_a_prompt_that_is_not_utf_8_is_named(repo):
    repo.commit({".loopwright/.DS_Store": b"\0\xff", ".loopwright/maker.md": "Soignez.".encode("utf-16")})
    with pytest.raises(LoopError, match=r"maker\.md is not UTF-8"):
        Harness(Git(repo.path / ".git"), "main")


def test_the_list_is_bounded():
    paths = [f"skills/{number}/SKILL.md" for number in range(500)]
    skills = skills_in(lambda *_: paths, lambda _: f"---\nname: {'n' * 999}\ndescription: {'d' * 999}\n---")
    assert len(skills) == MOST_SKILLS
    assert max(len(skill.line) for skill in skills) < 400
