"""Sign each request in, log it, pass it by the hooks, and hand it to REST, GraphQL or git."""

import base64
import json
import traceback
from urllib.parse import unquote, urlsplit

import jwt

from tests.fakes.github import graph, rest, smart_http
from tests.fakes.github.records import Refusal, Request, Token
from tests.fakes.loopback import QuietHandler


def handler_for(hub):
    class Handler(QuietHandler):
        def do_GET(self):
            url, content = urlsplit(self.path), self.body()
            if url.path.startswith("/storage/"):
                stored = hub.storage[url.path.removeprefix("/storage/")]
                self.answer(401 if self.headers["Authorization"] else 200, stored)
                return
            request = _request(hub, self.command, url, self.headers, content)
            hub.requests.append(request)
            try:
                status, body, headers = _respond(hub, request, url, self.headers, content)
            except Refusal as refusal:
                status, body, headers = refusal.status, refusal.body, {}
                if _is_git(url):
                    body = f"{refusal}\n".encode()
                    headers = {"Content-Type": "text/plain", "WWW-Authenticate": 'Basic realm="GitHub"'}
            except Exception:
                hub.violations.append(f"{request}: {traceback.format_exc()}")
                status, body, headers = 500, None, {}
            request.status = status
            if not isinstance(body, bytes):
                body = b"" if body is None else json.dumps(body).encode()
            if status:
                self.answer(status, body, {"Content-Type": "application/json; charset=utf-8", **headers})

        def do_POST(self):
            self.do_GET()

        do_PUT = do_PATCH = do_DELETE = do_POST

    return Handler


def _is_git(url):
    return url.path.endswith((".git/info/refs", ".git/git-upload-pack", ".git/git-receive-pack"))


def _request(hub, method, url, headers, content):
    token = _signed_in(hub, headers.get("Authorization", ""))
    if _is_git(url):
        branches = smart_http.pushed_branches(content) if url.path.endswith("receive-pack") else []
        return Request("PUSH" if branches else "FETCH", " ".join(branches), token)
    body = json.loads(content) if content else None
    if url.path == "/graphql":
        query = body["query"].strip()
        return Request("MUTATION" if query.startswith("mutation") else "QUERY", query, token, body)
    return Request(method, unquote(url.path.removeprefix(f"/repos/{hub.name}/")), token, body)


def _signed_in(hub, authorization):
    scheme, _, secret = authorization.partition(" ")
    if scheme == "Basic":
        secret = base64.b64decode(secret).decode().partition(":")[2]
    if scheme != "Bearer" or secret in hub.tokens or not hub.app:
        return hub.tokens.get(secret)
    try:
        jwt.decode(secret, hub.app.public_key, ["RS256"], issuer=hub.app.id)
    except jwt.InvalidTokenError:
        return None
    return Token(hub.app.login, {"app": "write"})


def _respond(hub, request, url, headers, content):
    for hook in list(hub.before):
        hook(request)
    if not request.token:
        raise Refusal(401, "Invalid username or token." if _is_git(url) else "Bad credentials")
    with hub.lock:
        if _is_git(url):
            answer = smart_http.respond(hub, request, url, headers, content)
        elif url.path == "/graphql":
            answer = graph.respond(hub, request)
        else:
            answer = rest.respond(hub, request, url)
    for hook in list(hub.after):
        hook(request)
    return answer
