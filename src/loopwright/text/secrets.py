"""Recognise credentials, by their shape or because the job holds them."""

import base64
import math
import os
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote, unquote

_SHORTEST_SECRET = 6
_AFTER_PREFIX = {
    "sk-ant-": r"[\w-]{20,}",
    "sk-": r"(?:proj|svcacct)-[\w-]{40,}",
    "gh[pousr]_": r"[A-Za-z0-9][\w.-]{34,}",
    "github_pat_": r"\w{50,}",
    "glpat-": r"[\w-]{20,}",
    "A[KS]IA": r"(?![A-Z0-9]{9}EXAMPLE)[A-Z0-9]{16}\b",
    "AIza": r"[\w-]{35,}",
    "xox[abprs]-": r"[0-9][\w-]{20,}",
    r"hooks\.slack\.com": r"/services/T\w+/B\w+/\w{20,}",
    "sk_live_": r"\w{20,}",
    "rk_live_": r"\w{20,}",
    "npm_": r"[A-Za-z0-9]{36,}",
    "pypi-AgE": r"[\w-]{50,}",
}
_PRIVATE_KEY = r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----[A-Za-z0-9+/=\s\\]{40,}"
# A leading `\b` would mean the same as the look behind, but keep the search from skipping to a first letter.
_SHAPES = re.compile(
    "|".join([*(rf"{prefix}(?<!\w{prefix}){rest}" for prefix, rest in _AFTER_PREFIX.items()), _PRIVATE_KEY]),
    re.ASCII,
)


def _in_base64(secret: bytes) -> Iterator[str]:
    """The secret's base64 forms: alone, and at each of the three alignments inside longer data."""
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        yield encode(secret).decode()
        for lead in range(3):
            first, last = math.ceil(lead * 8 / 6), (lead + len(secret)) * 8 // 6
            yield encode(bytes(lead) + secret).decode()[first:last]


class Secrets:
    """The job's own secrets, in the forms that tools store them in."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        forms: set[str] = set()
        for value in values:
            parts = {value}
            for user, password in re.findall(r"://([^:/@\s]*):([^@\s]+)@", value):
                parts |= {password, unquote(password), f"{user}:{unquote(password)}"}
            for part in parts:
                if len(part) >= _SHORTEST_SECRET:
                    raw = os.fsencode(part)
                    forms |= {part, quote(raw, safe=""), *_in_base64(raw)}
        self.forms = sorted(forms, key=len, reverse=True)

    def found_in(self, text: str) -> bool:
        return any(form in text for form in self.forms) or bool(_SHAPES.search(text))

    def redact(self, text: str) -> str:
        for form in self.forms:
            text = text.replace(form, "[redacted]")
        return _SHAPES.sub("[redacted]", text)
