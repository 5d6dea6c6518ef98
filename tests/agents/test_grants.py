"""What `engine: command` can be granted, and which promises that gives up."""

import pytest

from loopwright.agents.engines import given_up, require_engines
from loopwright.errors import LoopError
from loopwright.loops.config import load_config
from tests.fakes.loopback import QuietHandler, serving
from tests.rig import HONEST_FIX, ROOT, SAMPLE, by_command, loop_yaml, loopwright

THEIR_KEY = "dummy-key-of-another-vendor"
COMMAND = {"engine": "command", "command": "agent"}
GRANTED = {**COMMAND, "network": True, "secrets": ["VENDOR_KEY"]}


def config_for(maker, **settings):
    return load_config(loop_yaml(agents={"maker": maker}, **settings).encode())


@pytest.mark.slow
def test_a_granted_command_reaches_its_service_and_is_charged_all_that_was_reserved(repo):
    seen = []

    class Vendor(QuietHandler):
        def do_GET(self):
            seen.append(self.path)
            self.answer(200, b"")

    with serving(Vendor) as address:
        fetch = "import sys, urllib.request; urllib.request.urlopen(sys.argv[1])"
        agents = by_command(f"python -S -c '{fetch}' {address}/$VENDOR_KEY/$OTHER_KEY\n{HONEST_FIX}\nenv")
        agents["maker"] |= {"network": True, "secrets": "VENDOR_KEY"}
        repo.commit({**SAMPLE, "loop.yaml": loop_yaml(agents=agents)})
        repo.task()
        secrets = f"VENDOR_KEY={THEIR_KEY}\nOTHER_KEY=not-granted"
        ran = loopwright("run", cwd=repo.path, env={"LOOPWRIGHT_AGENT_SECRETS": secrets})

    assert seen == [f"/{THEIR_KEY}/"], ran.text
    assert [(entry["outcome"], entry["usd"]) for entry in repo.ledger()[:1]] == [("accepted", 2)]
    kept = (
        path for name in ("runs", "reports") for path in (repo.path / ".git/loopwright" / name).rglob("*")
    )
    texts = "".join([ran.text, repo.stored("state.json"), *(p.read_text() for p in kept if p.is_file())])
    assert "VENDOR_KEY=[redacted]" in texts and THEIR_KEY not in texts


def test_a_patch_that_holds_a_granted_secret_is_not_kept(repo):
    agents = by_command("echo $VENDOR_KEY > notes.txt")
    agents["maker"] |= {"network": True, "secrets": "VENDOR_KEY"}
    repo.commit({**SAMPLE, "loop.yaml": loop_yaml(agents=agents, verify=[], attempts=1)})
    repo.task()
    loopwright("run", cwd=repo.path, env={"VENDOR_KEY": THEIR_KEY})
    assert "adds a credential to notes.txt" in repo.ledger()[0]["reason"]


@pytest.mark.parametrize(
    ("maker", "environ", "message"),
    [
        (GRANTED, {}, "VENDOR_KEY, which is not set"),
        (GRANTED, {"VENDOR_KEY": "the-same", "GITHUB_TOKEN": "the-same"}, "loop's own"),
        *(
            ({**GRANTED, "secrets": [name]}, {name: "dummy"}, "loop's own")
            for name in (
                "ANTHROPIC_API_KEY",
                "CLAUDE_CODE_OAUTH_TOKEN",
                "ACTIONS_ID_TOKEN_REQUEST_URL",
                "GH_TOKEN",
            )
        ),
        ({**GRANTED, "network": False}, {}, "add `network: true`"),
        ({"network": True}, {}, "`engine: command` alone"),
    ],
)
def test_a_grant_that_is_missing_or_not_ours_to_give_is_refused(maker, environ, message):
    with pytest.raises(LoopError, match=message):
        require_engines(config_for(maker), environ, ["maker"])


@pytest.mark.parametrize(
    ("row", "maker", "settings"),
    [
        ("`anthropic`", {}, {}),
        ("`claude-code`", {"engine": "claude-code"}, {}),
        ("`command`", COMMAND, {}),
        ("`command` with `network`", {**COMMAND, "network": True}, {}),
        ("`command` with `network` and `secrets`", GRANTED, {}),
        ("Any, with `sandbox: none`", {}, {"sandbox": "none"}),
    ],
)
def test_the_docs_table_says_what_is_given_up(row, maker, settings):
    lines = (ROOT / "docs/engines.md").read_text().splitlines()
    table = {
        cells[1]: cells[2:5] for line in lines if len(cells := [c.strip() for c in line.split("|")]) == 6
    }
    said = {
        promise.lower() for promise, cell in zip(table["Engine"], table[row], strict=True) if cell != "Kept"
    }
    assert said == {loss.promise for loss in given_up(config_for(maker, **settings))}
