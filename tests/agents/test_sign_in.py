"""Every client has a dummy key and a loopback address, so none looks for credentials elsewhere."""

import json
import sys
from contextlib import closing
from urllib.parse import parse_qs, urlsplit

import pytest

from loopwright.agents.engines import require_engines
from loopwright.agents.engines.anthropic.sign_in import client_for
from loopwright.agents.keys import agents_secrets
from loopwright.errors import LoopError
from loopwright.loops.config import load_config
from loopwright.models.agents import Agent
from tests.fakes.claude_code import lenient_model
from tests.fakes.loopback import QuietHandler, serving
from tests.fakes.messages import KEY, PRICES, Refusal, making
from tests.rig import HONEST_FIX, SAMPLE, loop_yaml, loopwright

MODEL, NONE = "claude-sonnet-5-6", {"engine": "none"}
REQUEST_TOKEN = "dummy-request-token"
IDS = "ANTHROPIC_FEDERATION_RULE_ID=fdrl_dummy\r\nANTHROPIC_ORGANIZATION_ID = org"
CALL = {"model": MODEL, "max_tokens": 100, "messages": [{"role": "user", "content": "Hello."}]}


class Federation:
    """GitHub's token service and the API's exchange, which takes each JWT once."""

    def __init__(self):
        self.issued, self.exchanged, self.audiences = [], [], set()
        self.admits = True

    def issue(self, handler):
        if handler.headers["Authorization"] != f"Bearer {REQUEST_TOKEN}":
            return 401, {}
        query = parse_qs(urlsplit(handler.path).query)
        self.audiences.add((*query["api-version"], *query["audience"]))
        self.issued.append(f"jwt-{len(self.issued)}")
        return 200, {"value": self.issued[-1]}

    def exchange(self, asked):
        is_fresh = asked["assertion"] in self.issued and asked["assertion"] not in self.exchanged
        if not (self.admits and is_fresh and asked["federation_rule_id"] == "fdrl_dummy"):
            return 401, {"error": "invalid_grant"}
        self.exchanged.append(asked["assertion"])
        # It is stale at once, so each call needs another.
        return 200, {"access_token": KEY, "token_type": "Bearer", "expires_in": 1}


@pytest.fixture
def oidc():
    federation = Federation()

    class GitHub(QuietHandler):
        def do_GET(self):
            status, answer = federation.issue(self)
            self.answer(status, json.dumps(answer).encode())

    with lenient_model(federation.exchange) as federation.model, serving(GitHub) as github:
        federation.environ = {
            "ANTHROPIC_BASE_URL": federation.model.url,
            "ACTIONS_ID_TOKEN_REQUEST_URL": f"{github}/token?api-version=2.0",
            "ACTIONS_ID_TOKEN_REQUEST_TOKEN": REQUEST_TOKEN,
            "LOOPWRIGHT_AGENT_SECRETS": IDS,
        }
        yield federation


def test_oidc_signs_in_with_a_fresh_jwt_each_time_and_commands_cannot_ask_for_one(repo, oidc):
    repo.commit({**SAMPLE, "loop.yaml": loop_yaml(agents={"designer": NONE, "checker": NONE})})
    repo.task()
    oidc.model.script = making(f"{HONEST_FIX}\nenv; cat /proc/*/environ")

    ran = loopwright("run", cwd=repo.path, env=oidc.environ)

    assert repo.outcomes() == ["accepted"], ran.text
    assert len(oidc.issued) >= 2 and oidc.exchanged == oidc.issued
    assert oidc.audiences == {("2.0", "https://api.anthropic.com")}
    heard = oidc.model.turns[1].heard
    assert "HOME=" in heard and "ACTIONS_ID_TOKEN" not in heard and REQUEST_TOKEN not in heard


def test_a_refused_exchange_says_what_to_check_at_the_start_and_later(oidc):
    with pytest.raises(LoopError, match=r"GitHub gave no token \(401\)"):
        client_for(Agent(), oidc.environ | {"ACTIONS_ID_TOKEN_REQUEST_TOKEN": "expired"})
    oidc.model.script = lambda _: "Hello."
    with closing(client_for(Agent(), oidc.environ)) as client:
        client.messages.create(**CALL, stream=True).close()
        oidc.admits = False
        with pytest.raises(LoopError, match=r"(?s)invalid_grant.*federation rule admits"):
            client.messages.create(**CALL, stream=True)


CLOUDS = {
    "bedrock": (
        {"AWS_REGION": "us-east-1", "AWS_BEARER_TOKEN_BEDROCK": KEY},
        "ANTHROPIC_BEDROCK_MANTLE_BASE_URL",
        "/v1/messages",
    ),
    "vertex": (
        {
            "CLOUD_ML_REGION": "global",
            "ANTHROPIC_VERTEX_PROJECT_ID": "p",
            "ANTHROPIC_VERTEX_ACCESS_TOKEN": KEY,
        },
        "ANTHROPIC_VERTEX_BASE_URL",
        f"/projects/p/locations/global/publishers/anthropic/models/{MODEL}:streamRawPredict",
    ),
    "foundry": ({"ANTHROPIC_FOUNDRY_API_KEY": KEY}, "ANTHROPIC_FOUNDRY_BASE_URL", "/v1/messages"),
}


def config_for(prices=PRICES, **maker):
    return load_config(loop_yaml(agents={"maker": {"model": MODEL, **maker}}, prices=prices).encode())


@pytest.mark.parametrize("provider", CLOUDS)
def test_each_clouds_own_client_is_used_and_its_key_is_a_secret(provider):
    variables, address, path = CLOUDS[provider]
    config = config_for(provider=provider)
    with lenient_model() as model:
        model.script = lambda _: "Hello."
        lines = "\n".join(f"{name}={value}" for name, value in {**variables, address: model.url}.items())
        environ = {"LOOPWRIGHT_AGENT_SECRETS": lines}
        require_engines(config, environ, ["maker"])
        with (
            closing(client_for(config.agents.maker, environ)) as client,
            client.messages.stream(**CALL) as stream,
        ):
            assert stream.get_final_text() == "Hello."
    assert model.callers == [(path, KEY)]
    assert agents_secrets(config, environ) == [KEY]


@pytest.mark.parametrize(
    ("maker", "environ", "message"),
    [
        ({"provider": "foundry", "prices": {}}, {}, "prices are its own"),
        ({"provider": "foundry"}, CLOUDS["foundry"][0], "ANTHROPIC_FOUNDRY_RESOURCE"),
        ({"provider": "bedrock"}, {"ANTHROPIC_API_KEY": KEY}, "needs AWS_REGION"),
        ({"provider": "bedrock"}, {"AWS_REGION": "x"}, r"pip install 'anthropic\[bedrock\]'"),
        (
            {"provider": "vertex"},
            {**CLOUDS["vertex"][0], "ANTHROPIC_VERTEX_ACCESS_TOKEN": " "},
            r"\[vertex\]",
        ),
        ({}, {"ANTHROPIC_FEDERATION_RULE_ID": "r", "ANTHROPIC_ORGANIZATION_ID": "o"}, "id-token: write"),
        ({}, {"CLAUDE_CODE_OAUTH_TOKEN": KEY}, "ANTHROPIC_API_KEY is not set"),
        ({"engine": "claude-code"}, {}, "CLAUDE_CODE_OAUTH_TOKEN"),
        ({"engine": "claude-code"}, {"ANTHROPIC_API_KEY": KEY, "PATH": "/nowhere"}, "npm install -g"),
        ({"engine": "claude-code", "provider": "vertex"}, {}, "needs `engine: anthropic`"),
    ],
)
def test_what_is_missing_is_named_before_any_client_is_made(maker, environ, message, monkeypatch):
    for library in ("boto3", "google.auth"):
        monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(LoopError, match=message):
        require_engines(config_for(**maker), environ, ["maker"])


def test_a_key_for_several_workspaces_names_one(repo):
    repo.commit({**SAMPLE, "loop.yaml": loop_yaml(agents={"designer": NONE, "checker": NONE}, verify=[])})
    repo.task()
    with lenient_model() as model:
        model.script = lambda _: Refusal(400, "The anthropic-workspace-id header is required.")
        assert "Set ANTHROPIC_WORKSPACE_ID" in loopwright("run", cwd=repo.path, env=model.environ).err
        model.script, secrets = making(HONEST_FIX), "ANTHROPIC_WORKSPACE_ID=wrkspc_01"
        loopwright("run", cwd=repo.path, env={**model.environ, "LOOPWRIGHT_AGENT_SECRETS": secrets})
    assert (repo.outcomes(), model.workspaces) == (["trouble", "accepted"], {None, "wrkspc_01"})
