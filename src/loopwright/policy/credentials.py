"""Recognise credentials, by their shape or because the job holds them."""

import base64
import re
from collections.abc import Iterable
from urllib.parse import quote, unquote

_SHORTEST_SECRET = 6
_SHAPES = re.compile(
    "|".join(
        (
            r"\bsk-ant-[\w-]{20,}",
            r"\bsk-(?:proj|svcacct)-[\w-]{40,}",
            r"\bgh[pousr]_[A-Za-z0-9][\w.-]{34,}",
            r"\bgithub_pat_\w{50,}",
            r"\bglpat-[\w-]{20,}",
            r"\b(?:AKIA|ASIA)(?![A-Z0-9]{9}EXAMPLE)[A-Z0-9]{16}\b",
            r"\bAIza[\w-]{35}",
            r"\bxox[abprs]-[0-9][\w-]{20,}",
            r"hooks\.slack\.com/services/T\w+/B\w+/\w{20,}",
            r"\b[sr]k_live_\w{20,}",
            r"\bnpm_[A-Za-z0-9]{36}",
            r"\bpypi-AgE[\w-]{50,}",
            r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----[A-Za-z0-9+/=\s\\]{40,}",
        )
    ),
    re.ASCII,
)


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
                    forms |= {part, quote(part, safe=""), base64.b64encode(part.encode()).decode()}
        self.forms = sorted(forms, key=len, reverse=True)

    def found_in(self, text: str) -> bool:
        return any(form in text for form in self.forms) or bool(_SHAPES.search(text))

    def redact(self, text: str) -> str:
        for form in self.forms:
            text = text.replace(form, "[redacted]")
        return _SHAPES.sub("[redacted]", text)
