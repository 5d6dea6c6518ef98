"""Fetch and push, through git's own HTTP backend."""

import os
import re
import subprocess

from tests.fakes.github.records import Refusal
from tests.rig import PATH

_RULES = """#!/bin/sh
while read -r old new ref; do
  for branch in $PROTECTED; do
    if [ "$ref" = "refs/heads/$branch" ]; then
      echo "error: GH006: Protected branch update failed for $ref." >&2
      exit 1
    fi
  done
done
"""


def pushed_branches(content):
    commands = content.partition(b"PACK")[0]
    return [name.decode() for name in re.findall(rb"[0-9a-f]{40} refs/heads/([^\0\n]+)", commands)]


def respond(hub, request, url, headers, content):
    name, _, service = url.path.partition(".git/")
    if name.lower() != f"/{hub.name}" or not request.token.may("contents"):
        raise Refusal(404, "Repository not found.")
    if "git-receive-pack" in url.geturl() and not request.token.may("contents", "write"):
        raise Refusal(403, "Write access to repository not granted.")
    settings = ["uploadpack.allowAnySHA1InWant=true", "receive.autogc=false", "receive.fsckObjects=true"]
    if hub.protected:
        hook = hub.folder / "pre-receive"
        hook.write_text(_RULES)
        hook.chmod(0o755)
        settings.append(f"core.hooksPath={hub.folder.resolve()}")
    env = {
        "PATH": PATH,
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_HTTP_EXPORT_ALL": "1",
        "GIT_PROJECT_ROOT": str(hub.folder.resolve()),
        "GIT_PROTOCOL": headers.get("Git-Protocol", ""),
        "HTTP_CONTENT_ENCODING": headers.get("Content-Encoding", ""),
        "CONTENT_TYPE": headers.get("Content-Type", ""),
        "PATH_INFO": f"/{hub.name}.git/{service}",
        "QUERY_STRING": url.query,
        "REQUEST_METHOD": "GET" if service == "info/refs" else "POST",
        "REMOTE_USER": "token",
        "PROTECTED": " ".join(hub.protected),
    }
    command = ["git", *(word for setting in settings for word in ("-c", setting)), "http-backend"]
    output = subprocess.run(command, input=content, env=env, capture_output=True).stdout
    head, _, body = output.partition(b"\r\n\r\n")
    answer = dict(line.split(": ", 1) for line in head.decode().splitlines())
    for branch in request.target.split():
        hub.pushed(branch)
    return int(answer.pop("Status", "200")[:3]), body, answer
