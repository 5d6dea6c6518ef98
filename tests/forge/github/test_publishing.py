"""An App or a publishing token pushes the branch and opens the pull request, and does nothing else."""

from functools import cache
from types import SimpleNamespace

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from loopwright.errors import LoopError
from loopwright.forge.github import api
from tests.builders import queued
from tests.fakes.github.actions import tick

NEEDED = {"contents": "write", "pull_requests": "write"}


@cache
def key():
    return rsa.generate_private_key(65537, 2048)


def app(hub, **permissions):
    pem = key().private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    )
    installed = hub.install_app(key().public_key(), **permissions)
    return {"LOOPWRIGHT_APP_ID": installed.id, "LOOPWRIGHT_APP_KEY": pem.decode()}


def personal(hub, **permissions):
    return {"LOOPWRIGHT_PUBLISH_TOKEN": hub.token("owner", **permissions) + "\n"}


@pytest.mark.parametrize(
    ("means", "login", "signing_in"),
    [(app, "publisher[bot]", ["POST /app/installations/7/access_tokens"]), (personal, "owner", [])],
)
@pytest.mark.slow
def test_it_only_publishes(hub, issue, means, login, signing_in):
    hub.actions_may_open_pulls = False
    ran = tick(hub, **means(hub, issues="write", **NEEDED))
    assert ran.code == 0, ran.text
    theirs = [each for each in hub.requests if each.writes and each.token.login == login]
    assert list(map(str, theirs)) == [*signing_in, "PUSH agent/issue-1", "POST pulls"]
    assert theirs[-1].token.may("issues") == (means is personal)
    assert (hub.pulls[0].author, issue.comments[0].author) == (login, "github-actions[bot]")
    written = ran.text + hub.repo.git("log", "--patch", "--all")
    assert not any(secret in written for secret in hub.tokens)


@pytest.mark.parametrize(
    ("means", "fix"),
    [
        (lambda hub: {"LOOPWRIGHT_PUBLISH_TOKEN": "ghp_expired"}, "Set `publish-token`"),
        (lambda hub: personal(hub, contents="read"), "Grant `contents: write` to `publish-token`"),
        (lambda hub: {"LOOPWRIGHT_APP_ID": "4242"}, "Set both `app-id` and `app-private-key`"),
        (lambda hub: app(hub, **NEEDED) | {"LOOPWRIGHT_APP_KEY": "half a key"}, "the whole .pem file"),
        (lambda hub: app(hub, **NEEDED) | {"LOOPWRIGHT_APP_ID": "1"}, "one and the same App"),
        (app, "Install the App on acme/app"),
        (lambda hub: app(hub, contents="write"), "pull-requests: write` to the App"),
    ],
)
def test_a_refusal_names_the_credential_at_fault(hub, forge_with, means, fix):
    hub.commit({})
    forge = forge_with(**means(hub))
    with pytest.raises(LoopError) as raised:
        forge.push_work("agent/issue-1", forge.mirror.fetch("main"), None)
    assert fix in raised.value.fix
    assert hub.repo.branches() == ["main"]


def test_its_waits_for_a_rate_limit_are_capped_together(hub, forge, monkeypatch):
    waits = []
    monkeypatch.setattr(api, "time", SimpleNamespace(sleep=waits.append))
    hub.fail("QUERY", 429, times=99)
    for _ in range(2):
        with pytest.raises(LoopError):
            forge.merge(queued().task.replace(target="main"), None)
    assert sum(waits) == 180
