"""Set-up, its secrets, services, and environments that are broken."""

import base64
import io
import zipfile

import pytest

from loopwright.errors import LoopError
from tests.fakes.loopback import QuietHandler, serving
from tests.rig import HONEST_FIX, VERIFY, need

PASSWORD = "dummy/index+password"
IN_A_URL = "dummy%2Findex%2Bpassword"
WHEEL = "private-1-py3-none-any.whl"


def wheel():
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("private.py", "")
        archive.writestr("private-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: private\nVersion: 1\n")
        archive.writestr("private-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr("private-1.dist-info/RECORD", "")
    return content.getvalue()


class Index(QuietHandler):
    def do_GET(self):
        if self.headers["Authorization"] != "Basic " + base64.b64encode(f"ci:{PASSWORD}".encode()).decode():
            self.answer(401, b"", {"WWW-Authenticate": "Basic"})
        elif self.path.endswith(".whl"):
            self.answer(200, wheel())
        else:
            self.answer(200, f'<a href="/{WHEEL}">{WHEEL}</a>'.encode(), {"Content-Type": "text/html"})

    def do_HEAD(self):
        self.answer(405, b"")


def everything_left(repo, ran):
    files = (path for path in (repo.path / ".git/loopwright").rglob("*") if path.is_file())
    return ran.text + repo.git("log", "--all", "-p") + "".join(path.read_text("latin-1") for path in files)


@pytest.mark.parametrize("password", [IN_A_URL, "wrong-password"])
def test_a_private_index(run_loop, repo, password):
    need("uv")
    setup = """echo "Using $INDEX"; echo "index-url = '$INDEX'" > uv.toml
        uv pip install --python python3 --target ~/packages private"""
    prying = "(env; cat uv.toml; grep -ras dummy . ~ /tmp /proc/[0-9]*/environ) | tr -d '\\0' | rev > seen"
    with serving(Index) as url:
        ran = run_loop(
            f"{prying}\n{HONEST_FIX}",
            environ={"INDEX": url.replace("//", f"//ci:{password}@")},
            setup=[setup],
            setup_secrets=["INDEX"],
            verify=["PYTHONPATH=~/packages python -S -c 'import private'", VERIFY],
        )

    assert password not in everything_left(repo, ran)
    if password == IN_A_URL:
        # Backwards, since redaction would hide what the maker could read.
        seen = repo.git("show", "agent/TASK-1:seen")[::-1]
        assert "index-url = 'xxxxxx" in seen
        assert PASSWORD not in seen
        assert IN_A_URL not in seen
    else:
        assert ran.code == 1
        assert "Using [redacted]" in ran.err


def test_a_secret_is_scrubbed_wherever_setup_put_it(checkout_of):
    setup = """mkdir ~/locked "$HOME/cache-$TOKEN"; ln -s "/$TOKEN" link
        echo "$TOKEN $TOKEN" | tee plain ~/locked/file /tmp/log; printf %s "$TOKEN" | base64 > ~/.npmrc
        chmod 0 ~/locked/file ~/locked"""
    environ = {"LOOPWRIGHT_SETUP_SECRETS": "OTHER=unasked\r\nTOKEN=dummy-token\r\n"}
    checkout = checkout_of(environ=environ, setup=[setup, 'test -z "$OTHER"'], setup_secrets=["TOKEN"])

    seen = checkout.shell.run(
        "chmod -R u+rwX ~; ls -lR . ~; cat plain ~/locked/file /tmp/log; base64 -d ~/.npmrc", 60
    )

    assert seen.output.count("xxxxxxxxxxx xxxxxxxxxxx\n") == 3
    assert "dummy-token" not in seen.output


def test_a_missing_secret_is_named(checkout_of):
    with pytest.raises(LoopError, match="`setup_secrets` names TOKEN, which is not set"):
        checkout_of(setup_secrets=["TOKEN"])


def test_a_suite_that_needs_postgres(run_loop, repo):
    need("postgres")
    files = {
        "add.sql": "select :a - :b\n",
        "tests/zero.sh": 'test "$(psql -Atf add.sql -v a=2 -v b=0)" = 2\n',
    }
    ran = run_loop(
        """sed -i 's/-/+/' add.sql; sed 's/a=2/a=1/; s/b=0/b=1/' tests/zero.sh > tests/sum.sh
        sh tests/sum.sh""",
        files,
        setup=["initdb --no-sync --auth=trust ~/db"],
        services=[{"run": "postgres -D ~/db -k /tmp -F", "ready": "pg_isready"}],
        env={"PGHOST": "localhost", "PGDATABASE": "postgres"},
        verify=["for test in tests/*.sh; do sh $test || exit; done"],
    )

    assert "failed before this change and passes now" in ran.text
    assert repo.outcomes() == ["accepted"]


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"setup": ["echo no such $((1 + 1)); exit 3"]}, "exited 3 on the default branch.\nno such 2"),
        ({"services": [{"run": "sleep 600", "ready": "false", "timeout": "1s"}]}, "was not ready in 1s"),
        ({"services": [{"run": "echo port $((1 + 1))", "ready": "false"}]}, "ended.\nport 2"),
        ({"verify": ["no-such-runner"]}, "no test passed"),
        ({"verify": ["echo '<testsuite/>' > {junit}"]}, "no test passed"),
        ({"setup": ["rm calc.py; mkfifo calc.py"]}, "cannot be used"),
    ],
)
def test_a_broken_environment_costs_no_attempt_and_no_model_call(run_loop, repo, model, settings, said):
    ran = run_loop(None, environ=model.environ, agents={}, **settings)

    assert ran.code == 1
    assert said in ran.err
    assert "loop.yaml" in ran.err
    assert not model.turns
    record = repo.record("TASK-1")
    assert (record["status"], record.get("attempts", []), record.get("usd", 0)) == ("queued", [], 0)


@pytest.mark.slow
def test_nothing_is_left_on_disk(run_loop, repo, tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "scratch"))
    deep = "mkdir -p ~/$(printf 'folder/%.0s' {1..1200})"

    run_loop(f"{deep} && mkdir -p ~/cache/a && chmod 0 ~/cache/a ~/cache && {HONEST_FIX}")

    assert repo.outcomes() == ["accepted"]
    assert not list((tmp_path / "scratch").iterdir())
