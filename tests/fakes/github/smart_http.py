"""Fetch and push, over HTTP, served by git's own upload-pack and receive-pack."""

import gzip
import os
import re
import subprocess

from tests.fakes.github.records import Refusal
from tests.rig import PATH

_GREETINGS = {}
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
        "GIT_PROTOCOL": headers.get("Git-Protocol", ""),
        "PROTECTED": " ".join(hub.protected),
    }
    program = "receive-pack" if "git-receive-pack" in url.geturl() else "upload-pack"
    command = ["git", *(word for setting in settings for word in ("-c", setting)), program, "--stateless-rpc"]

    def served(*options, content=b""):
        return subprocess.run(
            [*command, *options, hub.repo.path], input=content, env=env, capture_output=True
        ).stdout

    if service != "info/refs":
        body = served(content=gzip.decompress(content) if headers.get("Content-Encoding") else content)
        for branch in request.target.split():
            hub.pushed(branch)
        return 200, body, {"Content-Type": f"application/x-git-{program}-result"}
    if program == "upload-pack" and env["GIT_PROTOCOL"] == "version=2":
        # In this version the greeting lists no branch, and so never changes.
        body = _GREETINGS.get(program) or _GREETINGS.setdefault(program, served("--advertise-refs"))
    else:
        heading = f"# service=git-{program}\n"
        body = f"{len(heading) + 4:04x}{heading}0000".encode() + served("--advertise-refs")
    return 200, body, {"Content-Type": f"application/x-git-{program}-advertisement"}
