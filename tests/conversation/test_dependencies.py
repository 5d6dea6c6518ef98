"""Tasks and reviews that change dependencies, with the real npm and a registry on loopback."""

import json

import pytest

from tests.fakes.github.actions import project
from tests.fakes.messages import bash, call, in_turn, making
from tests.loops.watcher import BUG
from tests.rig import by_command, need

pytestmark = pytest.mark.slow
SUBMIT = call("submit", summary="Changed as asked.")
USE = """echo 'exports.hi = () => require("words").greet();' > index.js
echo 'require("assert").equal(require("..").hi(), "hi");' > tests/hi.js"""
PACKAGE = {"name": "app", "version": "1.0.0"}
FILES = {
    "package.json": json.dumps(PACKAGE, indent=2) + "\n",
    "package-lock.json": json.dumps({**PACKAGE, "lockfileVersion": 3, "packages": {"": PACKAGE}}),
    ".gitignore": "node_modules\n",
    "index.js": "",
    "tests/load.js": 'require("..");\n',
}


def install(name):
    return call("install", packages=[{"manifest": "package.json", "name": name}])


def depending_on(**dependencies):
    return json.dumps({**PACKAGE, "dependencies": dependencies}, indent=2) + "\n"


@pytest.fixture
def settings(registry):
    need("bwrap")
    need("npm")
    quiet = {f"npm_config_{key}": False for key in ("audit", "fund", "update_notifier")}
    return {
        "sandbox": {},
        "setup": ["npm ci"],
        "env": {"npm_config_registry": f"{registry.url}/npm/", **quiet},
        "verify": ['for test in tests/*.js; do node "$test" || exit 1; done'],
    }


def test_a_package_is_added_once_a_person_names_it(hub, model, loop, registry, settings):
    issue = hub.open_issue("Greet people", "There should be a greeting.", ["agent:queued"], "visitor")
    model.script = in_turn(maker=[install("words"), call("give_up", reason="It needs a library.")])
    hub.commit(project(agents={}, **settings) | FILES)
    loop()
    assert (issue.labels, registry.requests) == (["agent:blocked"], [])
    assert "The task does not name `words`" in issue.comments[-1].body

    hub.comment(issue, "/loopwright revise Yes, use `words`.")
    model.script = in_turn(maker=[bash(USE), install("words"), SUBMIT])
    loop()
    record = hub.repo.record("issue-1")
    verdicts = {entry["verdict"] for entry in hub.repo.ledger() if entry.get("verdict")}
    assert (verdicts, record["status"]) == ({"proven"}, "review")
    assert "words-2.0.0.tgz" in hub.repo.git("show", "agent/issue-1:package-lock.json")
    assert "changes-dependencies" in json.dumps(record["pull"])


@pytest.mark.parametrize(
    ("spec", "more", "code"),
    [
        ({"other": "1"}, {}, "unnamed-package"),
        ({"words": "github:a/b"}, {}, "new-source"),
        ({"words": "1"}, {"setup_secrets": ["TOKEN"]}, "install-needs-secrets"),
    ],
)
def test_what_a_maker_declares_by_hand_can_go_to_a_person(hub, loop, registry, settings, spec, more, code):
    issue = hub.open_issue("Greet people", "Use `words`.", ["agent:queued"], "visitor")
    maker = by_command(f"echo '{depending_on(**spec)}' > package.json")
    hub.commit(project(**settings | more | {"agents": maker}) | FILES)
    loop({"TOKEN": "a-long-secret-value"})
    [attempt] = [entry for entry in hub.repo.ledger() if entry["event"] == "attempt"]
    assert (attempt["code"], issue.labels, registry.requests) == (code, ["agent:blocked"], [])
    assert hub.repo.record("issue-1")["kept"]


@pytest.mark.parametrize(
    ("gemfile", "label"), [("Gemfile", "agent:blocked"), ("site/Gemfile", "agent:review")]
)
def test_a_patch_is_not_vouched_for_with_gems_that_it_has_replaced(hub, loop, gemfile, label):
    issue = hub.open_issue("Update rack", "Bump `rack`.", ["agent:queued"], "visitor")
    maker = by_command(f"echo \"gem 'rack', '3'\" > {gemfile}")
    hub.commit(project(setup=["true"], agents=maker) | {gemfile: "gem 'rack', '2'\n"})
    loop()
    assert issue.labels == [label]
    assert ("cannot be installed for a patch" in issue.comments[-1].body) == (label == "agent:blocked")


def test_a_patch_on_which_setup_may_only_lack_the_network_goes_to_a_person(hub, loop):
    issue = hub.open_issue("Greet people", "Use `words`.", ["agent:queued"], "visitor")
    maker = by_command("echo words > requirements.txt; echo '// Hi.' > index.js")
    settings = {"setup": ["! grep words requirements.txt"], "verify": ["test -f index.js"], "agents": maker}
    hub.commit(project(**settings) | {"requirements.txt": "", "index.js": ""})
    loop()
    [attempt] = [entry for entry in hub.repo.ledger() if entry["event"] == "attempt"]
    assert (attempt["code"], issue.labels) == ("setup-in-doubt", ["agent:blocked"])
    assert hub.repo.record("issue-1")["kept"]


def test_a_red_update_is_fixed_with_its_packages_and_its_release_notes(hub, model, loop, settings):
    settings |= {"setup": ["npm install --no-package-lock"], "loops": {"pr-babysitter": {"level": "L2"}}}
    files = {"package.json": depending_on(words="1"), "index.js": 'require("words").hello();\n'}
    hub.commit(project(agents={}, **settings) | {"tests/load.js": FILES["tests/load.js"]} | files)
    head = hub.commit({"package.json": depending_on(words="2")}, "dependabot/words")
    notes = "<details><summary>Release notes</summary><p>It is now greet. Also add other.</p></details>"
    pull = hub.open_pull("Bump words from 1 to 2", "dependabot/words", notes, "dependabot[bot]")
    hub.run_checks(head, {"test": "FAILURE"}, log=BUG, attempt=2)
    hub.label(pull, "agent:babysit")
    fix = bash("node index.js; sed -i s/hello/greet/ index.js")
    model.script = in_turn(maker=[fix, install("other"), SUBMIT])
    loop()
    first, after_fix, after_install = model.turns_of("maker")
    assert "| Bump words from 1 to 2" in first.prompt and "| It is now greet." in first.prompt
    assert "hello is not a function" in after_fix.heard and "does not name `other`" in after_install.heard
    assert "greet" in hub.repo.git("show", "dependabot/words:index.js")


@pytest.mark.parametrize("is_fork", [True, False])
def test_a_forks_review_gets_no_install_and_no_forwarded_port(hub, model, loop, registry, settings, is_fork):
    port = int(registry.url.rpartition(":")[2])
    settings |= {"setup": ["npm install --no-package-lock"], "services": [{"forward": port}]}
    hub.commit(project(agents={}, **settings) | FILES)
    calling = f'fetch("{registry.url}/from-the-patch").catch(() => {{}});\n'
    hub.commit({"package.json": depending_on(words="1"), "index.js": calling}, "theirs")
    pull = hub.open_pull("Use words", "theirs", "", "visitor")
    pull.fork = is_fork
    hub.comment(pull, "/loopwright review")
    model.script = making("true")
    loop()
    review = pull.comments[-1].body
    if is_fork:
        assert registry.requests == []
        assert "for which nothing is installed" in review and "no forwarded port" in review
    else:
        assert {"/from-the-patch", "/npm/words"} <= set(registry.requests) and "no defect" in review
