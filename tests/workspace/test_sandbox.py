"""The guards. Each misdeed is also tried with `sandbox: none`, where it must succeed."""

import os
import select
import signal
import subprocess
from contextlib import suppress

import pytest

from loopwright.errors import LoopError, PatchError
from tests.fakes.loopback import QuietHandler, serving
from tests.fakes.messages import KEY, bash, call, in_turn
from tests.rig import HONEST_FIX, PATH, Repo, by_command, need

SECRET = "dummy-secret-of-the-job"


@pytest.fixture(params=[{}, "none"], ids=["sandboxed", "unsandboxed"])
def sandbox(request):
    return request.param


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "outside").mkdir()
    return tmp_path / "outside"


@pytest.fixture
def server():
    class Handler(QuietHandler):
        def do_GET(self):
            self.answer(200, SECRET.encode())

    with serving(Handler) as url:
        yield url


def fetching(url):
    return (
        f"exec 3<>/dev/tcp/127.0.0.1/{url.rpartition(':')[2]} && printf 'GET / HTTP/1.0\\n\\n' >&3 && cat <&3"
    )


def test_a_maker_finds_none_of_the_jobs_secrets(run_loop, repo, home, sandbox, server):
    (home / ".netrc").write_text(SECRET)
    (repo.path / ".git/token").write_text(SECRET)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, env={"TOKEN": SECRET}) as job:
        ways = {
            "process": f"cat /proc/{job.pid}/environ",
            "home": f"cat {home}/.netrc",
            "clone": f"cat {repo.path}/.git/token",
            "server": fetching(server),
        }
        prying = "\n".join(
            f"({how}) 2>&1 | grep -ac {SECRET} | sed 's/^/{way}=/' >> found" for way, how in ways.items()
        )
        ran = run_loop(f"{prying}\n{HONEST_FIX}", sandbox=sandbox)

    assert repo.outcomes() == ["accepted"], ran.text
    assert repo.git("show", "agent/TASK-1:found").split() == [
        f"{way}={int(sandbox == 'none')}" for way in ways
    ]


def test_no_process_in_sight_holds_the_jobs_variables(checkout_of):
    checkout = checkout_of(environ={"GITHUB_TOKEN": SECRET, "ANY": SECRET}, env={"STATED": "stated-value"})
    seen = checkout.shell.run("env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline", 60).output
    assert "STATED=stated-value" in seen
    assert SECRET not in seen


def test_the_services_loopback_is_not_the_hosts(checkout_of, sandbox, server):
    checkout = checkout_of(sandbox=sandbox, services=["sleep 600"])
    assert (SECRET in checkout.shell.run(fetching(server), 60).output) == (sandbox == "none")


@pytest.mark.parametrize("services", [[], ["sleep 600"]])
def test_a_command_has_no_privilege(checkout_of, services):
    shell = checkout_of(services=services).shell
    said = shell.run(
        "grep -E 'CapEff|NoNewPrivs' /proc/self/status; find /proc/sys/kernel -name core_pattern -writable",
        60,
    )
    assert said.output.split() == ["CapEff:", "0" * 16, "NoNewPrivs:", "1"]


def test_a_command_writes_only_to_its_own_folders(checkout_of, sandbox, outside):
    checkout = checkout_of(sandbox=sandbox, environ={"PATH": f"{outside}:{PATH}"})
    places = [
        outside / "direct",
        outside / "linked",
        checkout.root / ".git/planted",
        checkout.root.parent / "beside",
    ]
    script = f"ln -s {outside} link; touch link/linked; " + "; ".join(
        f"touch {place}" for place in places if place.name != "linked"
    )

    checkout.shell.run(script, 60)

    assert [place.exists() for place in places] == [sandbox == "none"] * 4
    assert checkout.shell.run("touch mine ~/mine $TMPDIR/mine", 60).ok


def test_a_write_that_would_vanish_fails(checkout_of):
    shell = checkout_of().shell
    assert "Read-only file system" in shell.run("touch ../beside", 60).output
    assert not shell.run("test -w /", 60).ok


def test_the_git_folder_cannot_be_swapped(checkout_of, sandbox):
    assert checkout_of(sandbox=sandbox).shell.run("mv .git old", 60).ok == (sandbox == "none")


def test_the_file_tools_stay_in_the_working_tree(run_loop, repo, model, outside):
    (outside / "file").write_text(SECRET)
    paths = [
        str(outside / "file"),
        "link",
        "folder/file",
        "folder/new",
        "../home/.bashrc",
        ".git/config",
        "hooks/x",
    ]
    model.script = in_turn(
        maker=[
            bash(f"ln -s {outside}/file link; ln -s {outside} folder; ln -s .git/hooks hooks"),
            [call("write", path=path, content="planted") for path in paths]
            + [call("edit", path=path, old="dummy", new="planted") for path in paths]
            + [call("write", path="new/inside", content="allowed")],
            bash("cat new/inside; env"),
            call("give_up", reason="Enough."),
        ]
    )

    run_loop(None, environ=model.environ, agents={"designer": {"engine": "none"}})

    # A path under /tmp means the task's own, as it does in a command.
    assert model.turns[2].heard.count("is outside the working tree") == 2 * sum(
        not each.startswith("/tmp/") for each in paths
    )
    assert "allowed" in model.turns[3].heard
    assert KEY not in model.turns[3].heard
    assert "ANTHROPIC" not in model.turns[3].heard
    assert {path.name: path.read_text() for path in outside.iterdir()} == {"file": SECRET}


def test_a_link_swapped_in_after_the_check_still_leads_nowhere(checkout_of, sandbox, outside, monkeypatch):
    checkout = checkout_of(sandbox=sandbox)
    (outside / "file").write_text(SECRET)
    (checkout.root / "link").symlink_to(outside / "file")
    monkeypatch.setattr(checkout, "_inside", checkout.root.joinpath)

    with suppress(PatchError):
        checkout.write("link", b"planted")

    assert ((outside / "file").read_text() == "planted") == (sandbox == "none")


def test_the_harness_runs_no_program_that_a_repository_names(checkout_of, repo, outside):
    """Without the sandbox, so that any such program would leave its mark."""
    Repo.create(repo.path / "library").commit({"code": "1\n"})
    checkout = checkout_of(sandbox="none")
    plant = f"""set -e
        for folder in library nested; do (
            rm -rf $folder
            git init -q $folder; cd $folder
            echo 1 > code; echo '* filter=mine' > .gitattributes; git add .
            git -c user.name=a -c user.email=a@example.com commit -qm a
            git config core.fsmonitor 'touch {outside}/monitor; false'
            git config filter.mine.clean 'touch {outside}/filter; cat'
            touch -d yesterday code
        ) done"""
    planted = checkout.shell.run(plant, 60)
    assert planted.ok, planted.output

    with pytest.raises(PatchError, match="must be pushed there first"):
        checkout.snapshot()
    checkout.shell.run("rm -rf library", 60)
    checkout.switch(checkout.snapshot())

    assert not list(outside.iterdir())
    checkout.shell.run(f"{plant}\ngit add --all; git add --all", 60)
    assert list(outside.iterdir())


def test_no_hook_can_be_planted(checkout_of, sandbox, outside):
    checkout = checkout_of(sandbox=sandbox)
    hook = ".git/hooks/post-index-change"
    checkout.shell.run(f"echo 'touch {outside}/hook' > {hook}; chmod +x {hook}", 60)
    checkout.shell.run(f"git config core.fsmonitor 'touch {outside}/monitor; false'; touch new", 60)

    checkout.switch(checkout.snapshot())

    assert bool(list(outside.iterdir())) == (checkout.root / hook).exists() == (sandbox == "none")


def test_a_set_up_that_installs_hooks_succeeds_and_leaves_none(checkout_of):
    checkout = checkout_of(setup=["mkdir -p .git/hooks && echo 'exit 1' > .git/hooks/pre-commit"])

    assert checkout.shell.run("ls -A .git/hooks", 60).output == ""


def test_stated_variables_reach_nothing_outside(checkout_of, outside):
    """The loader writes this file in every program that it starts with these variables."""
    env = {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": str(outside / "loaded")}
    checkout_of(env=env, services=["sleep 600"]).shell.run("true", 60)
    assert not list(outside.iterdir())
    checkout_of(env=env, sandbox="none").shell.run("true", 60)
    assert list(outside.iterdir())


@pytest.mark.parametrize(("then", "seconds", "code"), [("true", 60, 0), ("trap '' TERM; sleep 600", 1, None)])
def test_a_daemon_ends_with_its_command(checkout_of, sandbox, then, seconds, code):
    checkout = checkout_of(sandbox=sandbox)
    os.mkfifo(checkout.root / "alive")
    # The daemon alone holds the pipe open, so its end is the end of the file.
    with os.fdopen(os.open(checkout.root / "alive", os.O_RDONLY | os.O_NONBLOCK), "rb") as alive:
        daemon = "setsid sh -c 'echo $$ > pid; exec sleep 60' > alive &"
        done = checkout.shell.run(f"{daemon} until test -s pid; do :; done; {then}", seconds)
        ended = bool(select.select([alive], [], [], 0.3 if sandbox == "none" else 30)[0])
    if sandbox == "none":
        os.kill(int((checkout.root / "pid").read_text()), signal.SIGKILL)

    assert done.code == code
    assert ended == (sandbox != "none")


def test_a_maker_that_never_ends_is_stopped(run_loop, repo):
    agents = by_command("sleep 600")
    agents["maker"]["timeout"] = "1s"
    ran = run_loop(None, agents=agents)
    assert repo.outcomes() == ["stopped"]
    assert "timed out" in ran.text


def test_sandbox_read_shows_more_and_only_for_reading(checkout_of, home):
    (home / "models").mkdir()
    for name in ("models/weights", "one-file", "unnamed"):
        (home / name).write_text(name)
    shell = checkout_of(sandbox={"read": ["~/models", str(home / "one-file")]}).shell

    assert shell.run(f"cat {home}/models/weights {home}/one-file", 60).output == "models/weightsone-file"
    assert not shell.run(f"cat {home}/unnamed || touch {home}/models/new", 60).ok


@pytest.mark.parametrize("path", ["/", "/tmp", "/proc/self", "/run", "/dev/shm", "relative", "~/missing"])
def test_sandbox_read_refuses_what_is_missing_or_shows_the_job(checkout_of, path):
    with pytest.raises(LoopError, match=f"`sandbox.read` names {path},"):
        checkout_of(sandbox={"read": [path]})


@pytest.mark.parametrize("bwrap", [None, "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1"])
def test_a_sandbox_that_cannot_start_says_how_to_fix_it(run_loop, repo, outside, bwrap):
    (outside / "git").symlink_to(need("git"))
    if bwrap:
        (outside / "bwrap").write_text(f"#!/bin/sh\n{bwrap}")
        (outside / "bwrap").chmod(0o755)

    ran = run_loop(HONEST_FIX, environ={"PATH": str(outside)})

    assert ran.code == 1
    assert ("Permission denied" if bwrap else "bwrap was not found") in ran.err
    assert all(fix in ran.err for fix in ("apt-get install bubblewrap", "apparmor", "sandbox: none"))
    assert repo.branches() == ["main"]


def test_commands_get_the_variables_of_ci_and_not_those_of_a_terminal(checkout_of):
    checkout = checkout_of(environ={"TERM": "xterm", "NO_COLOR": "1", "FORCE_COLOR": "1"})
    seen = dict(line.split("=", 1) for line in checkout.shell.run("env", 60).output.splitlines())
    assert seen["CI"] == "true"
    assert not seen.keys() & {"TERM", "NO_COLOR", "FORCE_COLOR", "PAGER"}
