"""`loopwright mcp`, as a process, with the SDK's own client."""

import asyncio
import json
import sys

from tests.rig import HONEST_FIX, PATH, ROOT, SAMPLE, by_command, loop_yaml, loopwright

GATE = "version: 1\ndenylist: ['auth/**']\nautoMergeAllowlist: ['docs/**']\nowner: us\n"


def everything_in(repo):
    """But for the mirror, which is a cache of the branches."""
    paths = (path for path in repo.path.rglob("*") if "mirror.git" not in str(path))
    return {path: path.is_file() and path.read_bytes() for path in paths}


async def converse(repo):
    from mcp import Client, StdioServerParameters

    def printed(*args):
        return loopwright(*args, "--json", cwd=repo.path).json

    async def answer(tool, **arguments):
        result = await client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    async def error(tool, **arguments):
        result = await client.call_tool(tool, arguments)
        assert result.is_error
        return result.content[0].text

    async def note(message):
        # A line of standard output that is not protocol arrives as an exception.
        strays.extend([message] if isinstance(message, Exception) else [])

    strays, report, cost = [], printed("report"), printed("cost")
    before = everything_in(repo)
    server = StdioServerParameters(
        command=sys.executable,
        args=["-m", "loopwright", "mcp", "--dir", str(repo.path)],
        env={"PATH": PATH, "HOME": str(repo.path.parent / "home"), "PYTHONPATH": str(ROOT / "src")},
        cwd=repo.path.parent,
    )
    async with Client(server, message_handler=note, read_timeout_seconds=120) as client:
        tools = {tool.name: tool.annotations.read_only_hint for tool in (await client.list_tools()).tools}
        assert tools == dict.fromkeys(["status", "state", "report", "gate", "cost"], True)

        status, state, summary = await asyncio.gather(answer("status"), answer("state"), answer("report"))
        assert [(task["name"], task["turn"]) for task in status["tasks"]] == [("TASK-1", "you")]
        assert state["state"] == repo.state()
        assert "**your turn**" in state["page"] and "<!-- lw" not in state["page"]
        assert (summary["total"], summary["loops"]) == (report["total"], report["loops"])
        assert await answer("cost") == cost

        refused = await answer("gate", action="commit", paths=["./auth/a, 認証.py", "calc.py"])
        assert (refused["trigger"], refused["matchedPaths"]) == ("denylist", ["auth/a, 認証.py"])
        assert (await answer("gate", action="auto-merge", paths=["docs/a.md"]))["allowed"]

        assert "not a file in the repository.\nFix:" in await error("gate", action="merge", paths=["../x"])
        assert "such as 90s, 30m" in await error("cost", loop="ci-sweeper", every="often")
        assert "'auto-merge'" in await error("gate", action="push", paths=["a"])
        assert everything_in(repo) == before

        repo.commit({"loop.yaml": "version: 1\natempts: 2\n"})
        assert (await error("status")).startswith("loop.yaml:2:")
    assert strays == []


def test_it_answers_as_the_commands_do_and_changes_nothing(repo):
    repo.commit({**SAMPLE, "gate.yaml": GATE, "loop.yaml": loop_yaml(agents=by_command(HONEST_FIX))})
    repo.task()
    assert loopwright("run", cwd=repo.path).code == 0
    repo.write({"gate.yaml": "version: 1\ndenylist: []\n"})
    asyncio.run(converse(repo))


def test_without_the_extra_it_says_how_to_install_it(repo, monkeypatch):
    monkeypatch.delitem(sys.modules, "loopwright.cli.support.mcp_server", raising=False)
    monkeypatch.setitem(sys.modules, "mcp.server.mcpserver", None)
    ran = loopwright("mcp", cwd=repo.path)
    assert (ran.code, ran.out) == (1, "")
    assert "pip install '.[mcp]'" in ran.err
