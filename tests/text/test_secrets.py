import base64
import random

import pytest

from loopwright.text.secrets import Secrets

TOKENS = [
    *(
        prefix + "a1B2" * 14
        for prefix in ("sk-ant-", "sk-proj-", "ghp_", "ghs_", "github_pat_", "glpat-", "AIza")
    ),
    *(prefix + "a1B2" * 14 for prefix in ("xoxb-1", "sk_live_", "rk_live_", "npm_", "pypi-AgE")),
    "AKIA" + "A1B2" * 4,
    "hooks.slack.com/services/T1/B2/" + "a1B2" * 6,
]


@pytest.mark.parametrize("token", TOKENS, ids=lambda token: token[:8])
def test_a_token_is_known_by_its_shape_but_not_inside_a_word(token):
    assert Secrets().found_in(f"KEY={token}  # pragma: allowlist secret")
    assert "1B2" not in Secrets().redact(f'"{token}"')
    assert not Secrets().found_in(f"x{token}")


def test_a_private_key_is_found_and_what_only_looks_like_a_credential_is_not():
    header = "-----BEGIN RSA PRIVATE KEY-----"
    assert Secrets().found_in(f"{header}\n{'MIIE' * 16}\n")
    assert not Secrets(["true"]).found_in(f"'{header}' AKIAIOSFODNN7EXAMPLE {'3d3c42e5' * 5} sk-ant-... true")


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode])
def test_a_secret_is_found_inside_base64_at_every_alignment(encode):
    dice = random.Random(1)
    for _ in range(200):
        secret = "".join(dice.choices("abcXYZ019?>~é", k=dice.randint(6, 20)))
        user, rest = dice.randbytes(dice.randint(0, 8)), dice.randbytes(dice.randint(0, 3))
        text = encode(user + secret.encode() + rest).decode()
        secrets = Secrets([secret])
        assert secrets.found_in(f"_auth={text}")
        assert len(secrets.redact(text).replace("[redacted]", "")) <= len(user + rest) * 4 / 3 + 5
        assert not secrets.found_in(encode(user + secret[:3].encode() + b"---" + rest).decode())


def test_the_password_of_an_address_is_a_secret_by_itself():
    secrets = Secrets(["https://deploy:p%40ssword@index.example/simple"])
    assert secrets.redact("password = p@ssword") == "password = [redacted]"
    assert secrets.found_in(base64.b64encode(b"other:p@ssword").decode())
