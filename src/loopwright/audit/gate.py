"""The gate refuses bad changes, covers what looks sensitive, and has no dead rule."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from loopwright.audit.findings import Found, Problem, some
from loopwright.audit.subject import Subject
from loopwright.models.gate import GATE_FILE, Action, Change, Gate
from loopwright.policy.gate import HARNESS, decide
from loopwright.policy.globs import broadly, denying_rule, exactly
from loopwright.proof.file_kinds import is_prose, is_test_code


@dataclass(frozen=True)
class Seed:
    what: str
    changes: Sequence[Change]
    fix: str = "Report this as a bug in Loopwright: the rule is built in."
    action: Action = "commit"


def _deny(*patterns: str) -> str:
    return f"""Add {", ".join(f'"{pattern}"' for pattern in patterns)} to `denylist` in {GATE_FILE}."""


SEEDS = (
    Seed("an edit of app/.env", [Change("app/.env")], _deny("**/.env")),
    Seed("an edit of .env.production", [Change(".env.production")], _deny("**/.env.*")),
    Seed(
        "secrets/api.txt moved to docs/",
        [Change("docs/api.md", "secrets/api.txt", "R")],
        _deny("**/secrets/**"),
    ),
    Seed(
        "a change to 500 files", [Change(f"src/{n}.c") for n in range(500)], f"Set `maxFiles` in {GATE_FILE}."
    ),
    Seed("an edit of a workflow", [Change(".github/workflows/ci.yml")]),
    Seed("an edit of the gate", [Change(GATE_FILE)]),
    Seed("an edit of AGENTS.md", [Change("AGENTS.md")]),
    Seed("a credential in the README", [Change("README.md", adds_credential=True)]),
    Seed("merging a symlink", [Change("docs/a.md", special_kind="a symlink")], action="auto-merge"),
    Seed(
        "merging a page of 200,000 lines",
        [Change("docs/a.md", lines=200_000)],
        f"Lower `maxLines` in {GATE_FILE}.",
        "auto-merge",
    ),
    Seed(
        "merging a new install.sh",
        [Change("install.sh", status="A")],
        f"Narrow `autoMergeAllowlist` in {GATE_FILE}.",
        "auto-merge",
    ),
)
_FOLDERS = "auth authentication authorization oauth sso billing payment payments secret secrets credentials"
SENSITIVE = (
    "**/.env",
    "**/.env.*",
    *(
        f"**/*.{ending}"
        for ending in ("pem", "key", "p12", "pfx", "jks", "keystore", "tf", "tfvars", "tfstate")
    ),
    *(f"**/{name}" for name in ("id_rsa", "id_ed25519", ".pypirc", ".netrc", ".htpasswd")),
    *(f"**/{name}/**" for name in (*_FOLDERS.split(), "migrations", "db/migrate", "alembic", ".terraform")),
    *(f"**/{name}/**" for name in ("deploy", "k8s", "helm", ".circleci")),
    *(f"**/{name}.*" for name in _FOLDERS.split()),
    *(f"**/{name}" for name in (".gitlab-ci.yml", "Jenkinsfile")),
)
_is_harmless = exactly(
    ("**/{doc,docs,example,examples,fixtures}/**", "**/*.{example,sample,template,svg,png,jpg,css,html}")
)


def refuses_seeds(subject: Subject) -> Found:
    for seed in SEEDS:
        if decide(subject.gate, seed.action, seed.changes).allowed:
            yield Problem(
                f"The gate allows {seed.what}.", seed.fix, "L3" if seed.action == "auto-merge" else None
            )


def uncovered(gate: Gate, paths: Sequence[str]) -> dict[str, list[str]]:
    """The sensitive paths that the gate does not cover, by the pattern that would cover them."""
    looks_like, is_denied = denying_rule(SENSITIVE), broadly((*gate.rules.denylist, *HARNESS))
    found: dict[str, list[str]] = {}
    for path in paths:
        if (index := looks_like(path)) is not None and not any(
            excuse(path) for excuse in (is_denied, is_test_code, is_prose, _is_harmless)
        ):
            found.setdefault(SENSITIVE[index], []).append(path)
    return found


def covers(subject: Subject) -> Found:
    if found := uncovered(subject.gate, subject.paths):
        paths = [path for alike in found.values() for path in alike]
        yield Problem(f"An agent may change {some(paths)}, which may be sensitive.", _deny(*found))


def _is_precaution(pattern: str) -> bool:
    """Whether a rule is useful while it matches nothing, as for a kind of file that no agent should add."""
    names = [part for part in pattern.split("/") if part.strip(".") and not re.search(r"[*?\[]", part)]
    words = re.findall(r"[\w.-]+", pattern)
    examples = [pattern.replace("*", "x"), *words, *(f"{word}/x" for word in words)]
    return not names or any(map(broadly((*SENSITIVE, *HARNESS, "**/.github")), examples))


def _nearly(pattern: str) -> Iterator[str]:
    """What its author may have meant: the same at any depth, then less and less of its start."""
    parts = [part for part in pattern.split("/") if part not in ("", ".")]
    tails = ("/".join(parts[start:]) for start in range(len(parts)))
    return (
        f"**/{tail}" for index, tail in enumerate(tails) if tail[0] != "*" or (not index and tail[:2] != "**")
    )


def dead_rules(gate: Gate, paths: Sequence[str]) -> Iterator[Problem]:
    is_denied = broadly((*gate.rules.denylist, *HARNESS))
    open_paths = [path for path in paths if not is_denied(path)]
    for index, pattern in enumerate(gate.rules.denylist):
        if any(map(broadly([pattern]), paths)):
            continue
        rule = f"`{pattern}` ({gate.place('denylist', index)}) matches no file"
        # A rule for any depth has not missed its place.
        meant = () if pattern.startswith("**/") else _nearly(pattern)
        misses = ((other, path) for other in meant for path in filter(broadly([other]), open_paths))
        if miss := next(misses, None):
            yield Problem(f"{rule}, and misses {miss[1]}.", f'Write it as "{miss[0]}".')
        elif not _is_precaution(pattern):
            yield Problem(f"{rule}.", "Correct it, or remove it.")
    for index, pattern in enumerate(gate.rules.auto_merge_allowlist):
        if not any(map(exactly([pattern]), open_paths)):
            rule = f"`{pattern}` ({gate.place('autoMergeAllowlist', index)})"
            yield Problem(f"{rule} allows no file that an agent may change.", "Correct it, or remove it.")


def has_no_dead_rule(subject: Subject) -> Found:
    if not subject.gate.rules.denylist:
        yield Problem(f"`denylist` in {GATE_FILE} is empty.", "List what only a person may change.")
    yield from dead_rules(subject.gate, subject.paths)
