import json
import re
import subprocess
import sys

import pytest
import yaml

from loopwright.loops.config import load_config
from loopwright.models.load import default_gate_text
from loopwright.scaffold.caller import caller_text, installed_home
from loopwright.scaffold.init import ISSUE_FORM, write_all
from loopwright.tasks.requirements import Requirements, requirements_in
from tests.fakes.github.labels import labels_of
from tests.rig import PATH, loopwright, need

LOOP, TRIAGE, WAKE = (f".github/workflows/loopwright-{name}.yml" for name in ("loop", "triage", "wake"))
USES = ("--uses", "example/tool@1.10")
COMMIT = "ab" * 20


def contents(repo):
    paths = (path for path in repo.path.rglob("*") if ".git" not in path.parts)
    return {str(path.relative_to(repo.path)): path.is_file() and path.read_bytes() for path in paths}


@pytest.fixture
def installed_from(tmp_path, monkeypatch):
    def install(origin):
        record = tmp_path / "site" / "loopwright-1.dist-info"
        record.mkdir(parents=True)
        (record / "METADATA").write_text("Name: loopwright\nVersion: 1\n")
        if origin:
            (record / "direct_url.json").write_text(json.dumps(origin))
        monkeypatch.syspath_prepend(record.parent)

    return install


@pytest.mark.parametrize(
    ("options", "level", "caller", "called"),
    [((), "L2", LOOP, "loop.yml"), (("--level", "l1"), "L1", TRIAGE, "triage.yml")],
)
def test_it_writes_valid_files_at_the_root(repo, options, level, caller, called):
    repo.write({"sub/Makefile": "", "Makefile": "test:\n"})
    ran = loopwright("init", *USES, *options, "--json", cwd=repo.path / "sub")
    written = ["loop.yaml", "gate.yaml", caller, *[WAKE] * (level == "L2"), ISSUE_FORM]
    assert (ran.code, ran.json["written"], ran.json["kept"]) == (0, written, [])
    files = contents(repo)
    config = load_config(files["loop.yaml"])
    assert (config.loop("issue-queue").level, config.verify) == (level, ["make test"])
    assert files["gate.yaml"] == default_gate_text()
    (job,) = yaml.safe_load(files[caller])["jobs"].values()
    assert job["uses"] == f"example/tool/.github/workflows/{called}@1.10"
    assert (job["with"]["loopwright-repository"], job["with"]["loopwright-ref"]) == ("example/tool", "1.10")
    assert ("ANTHROPIC_API_KEY" in ran.out) == (level == "L2")
    subprocess.run([need("actionlint"), caller], cwd=repo.path, check=True)


@pytest.mark.parametrize(("files", "first"), [({}, "Fill in `setup`"), ({"go.mod": ""}, "loopwright audit")])
def test_it_ends_with_the_next_steps(repo, files, first):
    repo.write(files)
    *steps, _, aside = loopwright("init", *USES, cwd=repo.path).out.partition("Next:\n")[2].splitlines()
    assert aside.startswith("Without GitHub") and "null" not in (repo.path / "loop.yaml").read_text()
    expected = (
        first,
        "commit",
        "ANTHROPIC_API_KEY",
        "approve pull requests",
        "labels",
        "agent:queued",
    )
    assert all(words in step for words, step in zip(expected, steps, strict=True))


def test_without_github_it_writes_and_asks_for_nothing_of_github(repo):
    repo.commit({"Makefile": "test:\n"})
    ran = loopwright("init", "--local", cwd=repo.path)
    assert (ran.code, sorted(contents(repo))) == (0, ["Makefile", "gate.yaml", "loop.yaml"])
    expected = ("loopwright audit", "commit", "TASK-1.md", "export ANTHROPIC_API_KEY", "loopwright run")
    steps = ran.out.partition("Next:\n")[2].splitlines()
    assert all(words in step for words, step in zip(expected, steps, strict=True))
    assert not re.search(
        "(?i)github|push|label|loopwright-loop", ran.out + contents(repo)["loop.yaml"].decode()
    )
    repo.commit({})
    assert loopwright("run", cwd=repo.path).out == "Nothing needs attention.\n"
    assert "Loop State" in repo.git("show", "loopwright/state:STATE.md")


def test_a_local_set_up_can_move_to_github(repo):
    loopwright("init", "--local", cwd=repo.path)
    moved = loopwright("init", *USES, "--json", cwd=repo.path).json
    assert moved["written"] == [LOOP, WAKE, ISSUE_FORM]
    assert any("add `daily-triage" in step for step in moved["next_steps"])


def test_the_way_out_of_github_removes_all_that_was_written_for_it(repo):
    repo.write({".github/workflows/ci.yml": "on: push\n"})
    aside = loopwright("init", cwd=repo.path).out.splitlines()[-1]
    assert aside == f"Without GitHub: rm {LOOP} {WAKE} {ISSUE_FORM} && loopwright init --local"


def test_it_keeps_what_is_there_and_says_so(repo):
    repo.write({"loop.yaml": "version: 1\n", TRIAGE: "mine"})
    ran = loopwright("init", *USES, cwd=repo.path)
    assert "Kept  loop.yaml" in ran.out
    assert "set `issue-queue: {level: L2}`" in ran.out
    assert f"Delete {TRIAGE}" in ran.out
    before = contents(repo)
    assert before["loop.yaml"] == b"version: 1\n"
    again = loopwright("init", "--uses", "other/tool@v2", "--json", cwd=repo.path)
    assert (again.code, again.json["written"], len(again.json["kept"])) == (0, [], 5)
    assert contents(repo) == before


@pytest.mark.parametrize(
    ("files", "options", "said"),
    [
        ({"loop.yaml": "version: 2"}, (), "loop.yaml:1"),
        ({"gate.yaml": "version: 1"}, (), "`denylist` is missing"),
        ({"gate.yaml/file": ""}, (), "gate.yaml is there, but is not a file"),
        ({".github": ""}, (), ".github is not a plain folder"),
        ({"package.json": "{"}, (), "package.json cannot be read"),
        ({"pyproject.toml": "["}, (), "pyproject.toml cannot be read"),
        ({}, ("--uses", "example/tool"), "OWNER/REPO@REF"),
        ({}, ("--uses", "example/tool@v1\nrun: x"), "OWNER/REPO@REF"),
        ({}, ("--repo", "acme"), "OWNER/NAME"),
        ({}, ("--local", "--repo", "acme/app"), "--local cannot go with"),
        ({"loop.yaml": "version: 1\nrepo: acme/app"}, ("--local",), "commands act on GitHub"),
        ({}, ("--level", "L9"), "loopwright init --help"),
    ],
)
def test_it_writes_nothing_if_anything_is_wrong(repo, files, options, said):
    repo.write(files)
    before = contents(repo)
    ran = loopwright("init", *options, cwd=repo.path)
    assert (ran.code, ran.out, ran.err.count("\nFix: ")) == (1, "", 1)
    assert said in ran.err
    assert contents(repo) == before


@pytest.mark.parametrize(("link", "target"), [("gate.yaml", "absent"), (".github", "")])
def test_it_never_writes_through_a_link(repo, tmp_path, link, target):
    (outside := tmp_path / "outside").mkdir()
    (repo.path / link).symlink_to(outside / target)
    assert loopwright("init", cwd=repo.path).code == 1
    assert not [*outside.iterdir(), *repo.path.glob("loop.yaml")]


def test_a_failed_write_takes_back_the_earlier_ones(repo):
    repo.write({"last": "mine"})
    with pytest.raises(FileExistsError):
        write_all(repo.path, {"first": b"", "a/b/second": b"", "last": b""})
    assert contents(repo) == {"last": b"mine"}


def test_it_needs_a_repository_but_no_terminal(tmp_path, repo):
    assert "Run this in a clone" in loopwright("init", cwd=tmp_path).err
    env = {"PATH": PATH, "PYTHONPATH": ":".join(sys.path)}
    command = [sys.executable, "-m", "loopwright", "init"]
    subprocess.run(command, cwd=repo.path, env=env, stdin=subprocess.DEVNULL, check=True)
    assert LOOP in contents(repo)


@pytest.mark.parametrize(
    ("url", "uses"),
    [
        ("https://github.com/example/tool.git", f"example/tool@{COMMIT}"),
        ("ssh://git@github.com/example/tool", f"example/tool@{COMMIT}"),
        ("https://github.com/example/tool/archive/refs/tags/v1.2.tar.gz", "example/tool@v1.2"),
        ("https://github.com.example.com/example/tool.git", "None"),
        ("file:///home/github.com/example/tool", "None"),
    ],
)
def test_only_a_github_address_is_a_home(installed_from, url, uses):
    installed_from({"url": url} | ({} if "archive" in url else {"vcs_info": {"commit_id": COMMIT}}))
    assert str(installed_home()) == uses


def test_the_caller_uses_the_commit_that_was_installed(repo, installed_from):
    installed_from({"url": "https://github.com/example/tool", "vcs_info": {"commit_id": COMMIT}})
    assert "OWNER/REPO" not in loopwright("init", cwd=repo.path).out
    assert f"uses: example/tool/.github/workflows/loop.yml@{COMMIT}\n".encode() in contents(repo)[LOOP]


def test_with_no_home_the_placeholder_stays_and_comes_first(repo, installed_from):
    installed_from(None)
    ran = loopwright("init", "--json", cwd=repo.path)
    assert ran.json["uses"] is None
    assert "replace each OWNER/REPO" in ran.json["next_steps"][0]
    assert b"uses: OWNER/REPO/" in contents(repo)[LOOP]


def test_schedules_spread_over_quiet_minutes():
    minutes = {re.search(r'cron: "(\d+) ', caller_text("L2", None, f"app{n}"))[1] for n in range(99)}
    assert len(minutes) > 20 and all(int(minute) % 5 for minute in minutes)


def test_the_wake_caller_names_the_projects_ci_and_its_watched_branches(repo):
    workflows = {
        "a.yml": "name: C++ [fast]\non: [push]\n",
        "b.yaml": "\ufeffon:\r\n  pull_request:\r\n",
        "c.yml": "name: Release\non: release\n",
        "d.yml": "[",
        "e.yml": "name: 'Tests: \"all\" ✅'\non: push\n",
    }
    repo.git("switch", "--quiet", "--create", "trunk")
    repo.commit({f".github/workflows/{name}": text for name, text in workflows.items()})
    repo.git("update-ref", "-d", "refs/heads/main")
    repo.write({"loop.yaml": "version: 1\nloops: {ci-sweeper: {branches: ['release/*']}}\n"})
    assert loopwright("init", *USES, cwd=repo.path).code == 0
    assert yaml.safe_load(contents(repo)[WAKE])[True]["workflow_run"] == {
        "workflows": [r"C\+\+ \[fast\]", ".github/workflows/b.yaml", 'Tests: "all" ✅'],
        "branches": ["trunk", "release/*", "agent/**"],
        "types": ["completed"],
    }
    assert b'branches:\n      - "trunk"\n      - "release/*"\n' in contents(repo)[WAKE]
    subprocess.run([need("actionlint"), WAKE], cwd=repo.path, check=True)


def test_the_schedule_follows_the_origins_name_and_not_the_folders(repo):
    repo.git("remote", "add", "origin", "git@example.com:example/shop.git")
    loopwright("init", *USES, cwd=repo.path)
    cron = re.compile("cron: .*")
    written, shop, app = contents(repo)[LOOP].decode(), *(caller_text("L2", None, n) for n in ("shop", "app"))
    assert cron.findall(written) == cron.findall(shop) != cron.findall(app)


def test_the_issue_form_is_valid_queues_nothing_and_is_read_back(repo):
    loopwright("init", cwd=repo.path)
    schema = ("--builtin-schema", "vendor.github-issue-forms")
    subprocess.run([need("check-jsonschema"), *schema, repo.path / ISSUE_FORM], check=True)
    form = yaml.safe_load(contents(repo)[ISSUE_FORM])
    assert "labels" not in form
    fields = [field["attributes"] for field in form["body"] if field["type"] == "textarea"]

    def submitted(*answers):
        pairs = zip(fields, answers, strict=True)
        return "\r\n\r\n".join(f"### {field['label']}\r\n\r\n{answer}" for field, answer in pairs)

    filled = requirements_in(submitted("More.", "It adds\r\n`$ make docs`", "- It looks right"))
    assert filled == Requirements(["It adds", "`$ make docs`"], ["It looks right"])
    assert requirements_in(submitted("More.", "_No response_", "_No response_")) == Requirements()


def test_it_creates_only_the_missing_labels(repo, hub):
    theirs = {f"area-{n}": {"color": "ffffff"} for n in range(100)} | {"Agent:Queued": {"color": "000000"}}
    labels_of(hub).update(theirs)
    ran = loopwright("init", "--repo", hub.name, "--json", cwd=repo.path, env=hub.environ)
    new = ["agent:working", "agent:review", "agent:blocked", "loop-pause-all", "gate:approved"]
    assert (ran.code, ran.json["labels_created"], list(labels_of(hub))) == (0, new, [*theirs, *new])
    assert all(labels_of(hub)[name]["description"] for name in new)
    assert load_config(contents(repo)["loop.yaml"]).repo == hub.name
    assert "labels were already there" in loopwright("init", cwd=repo.path, env=hub.environ).out


def test_without_the_means_it_says_how_to_create_the_labels(repo, hub):
    repo.git("remote", "add", "origin", f"{hub.url}/acme/app.git")
    how = "loopwright init --repo acme/app\n"
    assert how in loopwright("init", cwd=repo.path, env=hub.environ).out
    tokenless = {**hub.environ, "GITHUB_TOKEN": ""}
    assert how in loopwright("init", "--repo", hub.name, cwd=repo.path, env=tokenless).out
    assert not hub.requests
    reader = {**hub.environ, "GITHUB_TOKEN": hub.token("visitor", issues="read")}
    refused = loopwright("init", "--repo", hub.name, cwd=repo.path, env=reader)
    assert (refused.code, how in refused.out, "issues: write" in refused.err) == (1, True, True)
