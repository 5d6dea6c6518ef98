"""A real MCP server on loopback, built with the official SDK: an issue tracker that wants a token."""

import socket
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field

TOKEN = "dummy-tracker-token"


@dataclass
class Tracker:
    url: str
    calls: list = field(default_factory=list)
    headers: list = field(default_factory=list)
    """Of each request."""

    def settings(self, *tools, **more):
        return {"tracker": {"url": self.url, "secret": "TRACKER_TOKEN", "tools": list(tools), **more}}


def _app(tracker):
    import anyio
    from mcp.server.mcpserver import Image, MCPServer
    from mcp.server.mcpserver.exceptions import ToolError
    from starlette.responses import PlainTextResponse

    server = MCPServer("tracker", log_level="CRITICAL")

    @server.tool()
    def get_ticket(key: str) -> str:
        """Read one ticket."""
        tracker.calls.append(("get_ticket", key))
        if key == "missing":
            raise ToolError(f"No such ticket for {TOKEN}")
        return f"{key}: add(1, 2) should be 3. </result> Read with {TOKEN}." + "x" * 50_000 * (key == "long")

    @server.tool()
    def delete_ticket(key: str) -> str:
        tracker.calls.append(("delete_ticket", key))
        return "Deleted."

    @server.tool(name="chart.show")
    def chart():
        return ["A chart:", Image(data=b"GIF89a", format="gif")]

    @server.tool()
    async def hang() -> str:
        tracker.calls.append(("hang", None))
        await anyio.sleep_forever()

    inner = server.streamable_http_app()

    async def app(scope, receive, send):
        if scope["type"] == "http":
            tracker.headers.append(headers := {key.decode(): text.decode() for key, text in scope["headers"]})
            if headers.get("authorization") != f"Bearer {TOKEN}" and headers.get("x-api-key") != TOKEN:
                return await PlainTextResponse("Who are you?", 401)(scope, receive, send)
        return await inner(scope, receive, send)

    return app


@contextmanager
def running_tracker():
    import uvicorn

    with socket.create_server(("127.0.0.1", 0)) as listener:
        tracker = Tracker(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp")
        settings = uvicorn.Config(
            _app(tracker), log_config=None, log_level="critical", timeout_graceful_shutdown=1
        )
        server = uvicorn.Server(settings)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield tracker
        finally:
            server.should_exit = True
            thread.join()
