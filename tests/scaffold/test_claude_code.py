import json
import subprocess

import pytest
import yaml

from loopwright.errors import LoopError
from loopwright.scaffold.claude_code import rendered
from loopwright.scaffold.claude_code.settings import SETTINGS, merged
from tests.rig import ROOT, SAMPLE, loopwright

THEIRS = {
    "model": "opus",
    "env": {"GREETING": "héllo", "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "0"},
    "permissions": {"allow": ["Bash(make test)"], "deny": ["Read(.env)"]},
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]},
}


def test_init_merges_into_their_settings_keeps_their_files_and_can_be_repeated(repo):
    repo.commit(
        {**SAMPLE, SETTINGS: "\ufeff" + json.dumps(THEIRS), ".claude/agents/maker.md": "Their own.\n"}
    )
    mode = (repo.path / SETTINGS).stat().st_mode
    first = loopwright("init", "--claude-code", "--json", cwd=repo.path).json
    settings = json.loads((repo.path / SETTINGS).read_bytes())
    assert settings["model"] == "opus" and settings["env"] == THEIRS["env"]
    assert settings["worktree"] == {"baseRef": "head"}
    assert settings["permissions"]["deny"] == ["Read(.env)"]
    assert settings["permissions"]["allow"][0] == "Bash(make test)"
    assert [group["hooks"][0]["command"] for group in settings["hooks"]["Stop"]] == [
        "say done",
        "loopwright hook stop",
    ]
    assert first["merged"] == [SETTINGS] and ".claude/agents/maker.md" in first["kept"]
    assert (repo.path / ".claude/agents/maker.md").read_text() == "Their own.\n"
    assert (repo.path / SETTINGS).stat().st_mode == mode
    repo.commit({})
    again = loopwright("init", "--claude-code", "--json", cwd=repo.path).json
    assert again["written"] == again["merged"] == [] and not repo.git("status", "--porcelain")


def test_settings_that_are_not_json_stop_init_before_it_writes(repo):
    repo.commit({**SAMPLE, SETTINGS: '{\n  // mine\n  "model": "opus"\n}'})
    ran = loopwright("init", "--claude-code", cwd=repo.path)
    assert ran.code == 1 and f"{SETTINGS} is not JSON" in ran.err and "line 2" in ran.err
    assert not repo.git("status", "--porcelain")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"[]", "does not hold a JSON object"),
        (b'{"hooks": []}', "`hooks` is not an object"),
        (b'{"hooks": {"Stop": "x"}}', "`Stop` is not a list"),
        (b'{"env": {}, "env": {}}', "`env` twice"),
        (b"\xff{", "is not JSON"),
    ],
)
def test_settings_that_cannot_be_merged_safely_are_refused(content, cause):
    with pytest.raises(LoopError, match=cause):
        merged(content)


def test_the_guard_blocks_even_when_loopwright_is_missing(tmp_path):
    command = json.loads(merged(b""))["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
    assert (
        subprocess.run(["/bin/sh", "-c", command], env={"PATH": tmp_path}, capture_output=True).returncode
        == 2
    )


def test_the_subagents_and_skills_carry_the_packaged_prompts():
    files = {name: content.decode() for name, content in rendered()}
    fronts = {
        name: yaml.safe_load(text.split("---\n")[1]) for name, text in files.items() if name.endswith(".md")
    }
    assert all(front["description"] for front in fronts.values())
    assert not any("allowed-tools" in front for front in fronts.values()), "/loop would ask at every tick"
    named = {skill for front in fronts.values() for skill in front.get("skills", [])}
    assert all(fronts[f".claude/skills/{skill}/SKILL.md"]["name"] == skill for skill in named)
    assert fronts[".claude/agents/maker.md"]["isolation"] == "worktree"
    assert not any(tool in fronts[".claude/agents/checker.md"]["tools"] for tool in ("Edit", "Write"))
    for skill, prompt in {
        "minimal-fix": "maker",
        "loop-verifier": "checker",
        "loop-rubric": "rubric",
        "loop-constraints": "constraints",
    }.items():
        opening = (ROOT / f"src/loopwright/agents/prompts/{prompt}.md").read_text().partition("{%")[0]
        assert opening.strip() in files[f".claude/skills/{skill}/SKILL.md"]
