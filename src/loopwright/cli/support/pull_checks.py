"""The gate and the proof as a pull request's checks. The action runs these."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from loopwright.cli import say
from loopwright.cli.support import gate_io
from loopwright.cli.support.files import print_json
from loopwright.forge.clone import Clone
from loopwright.policy.gate import decision_from, refusals
from loopwright.policy.gate_override import LABEL, GateOverride, gate_override
from loopwright.render.pages import page
from loopwright.text.console import annotation

checks = click.Group()


@dataclass(frozen=True)
class _Enforcement:
    """What an objection means for this pull request."""

    enforced: bool
    label: GateOverride | None = None

    @property
    def blocks(self) -> bool:
        return self.enforced and not (self.label and self.label.granted)

    @property
    def level(self) -> str:
        return "error" if self.blocks else "warning"


def _check(run: Callable[..., int]) -> click.Command:
    options: list[click.Parameter] = [
        click.Option(["--base"], required=True),
        click.Option(["--head"], default="HEAD"),
        click.Option(["--enforce"], is_flag=True),
    ]
    return checks.command(params=options)(run)


@_check
def gate(base: str, head: str, enforce: bool) -> int:
    clone = Clone.around(Path.cwd())
    base, head = clone.commit_of(base), clone.commit_of(head)
    policy, changes = gate_io.committed_gate(clone, base), gate_io.branch_changes(clone, base, head)
    found = refusals(policy, "merge", changes)
    print_json(decision_from(found).model_dump())
    enforcement = _enforcement(head, enforce) if found else _Enforcement(False)
    gate_io.annotate(enforcement.level, found)
    by_itself = [] if found else refusals(policy, "auto-merge", changes)
    return _conclude(
        "gate",
        enforcement,
        head=head,
        files=len(changes),
        source=policy.source,
        found=found,
        by_itself=by_itself,
    )


@_check
def prove(base: str, head: str, enforce: bool) -> int:
    from loopwright.loops.config import load_config
    from loopwright.models.config import CONFIG_FILE
    from loopwright.proof.branch import prove_branch

    clone = Clone.around(Path.cwd())
    base, head = clone.commit_of(base), clone.commit_of(head)
    evidence = prove_branch(
        clone.git, base, head, os.environ, load_config(clone.git.read(base, CONFIG_FILE)), say
    )
    print_json(evidence.model_dump())
    objects = evidence.verdict in ("suspect", "failed") or evidence.lacks_dependencies
    enforcement = (
        _enforcement(head, enforce, clearable=evidence.verdict != "failed")
        if objects
        else _Enforcement(False)
    )
    if objects:
        click.echo(
            annotation(enforcement.level, f"The proof is `{evidence.verdict}`. {evidence.reason}"), err=True
        )
    return _conclude("gate-proof", enforcement, evidence=evidence, objects=objects, base=base, head=head)


def _enforcement(head: str, enforce: bool, clearable: bool = True) -> _Enforcement:
    """How a refusal is enforced. Outside a pull request it always is, and no label can clear it."""
    path = os.environ.get("GITHUB_EVENT_PATH")
    event = json.loads(Path(path).read_bytes()) if path else {}
    if not (pull := event.get("pull_request")):
        return _Enforcement(True)
    if not enforce and not pull["head"]["ref"].startswith("agent/"):
        return _Enforcement(False)
    is_labelled = any(label["name"].lower() == LABEL for label in pull.get("labels", ()))
    return _Enforcement(True, _override(event, head) if is_labelled and clearable else None)


def _override(event: dict[str, Any], head: str) -> GateOverride:
    from loopwright.forge.github.access import Access
    from loopwright.forge.github.api import Api
    from loopwright.forge.github.gate_override import timeline_of

    access = Access(os.environ["GITHUB_REPOSITORY"], os.environ)
    api = Api(access.api_url, access.repo, access.token)
    timeline = timeline_of(api, event["pull_request"]["number"], os.environ["GITHUB_WORKFLOW_REF"])
    is_labelling = event["action"] == "labeled" and event["label"]["name"].lower() == LABEL
    return gate_override(head, timeline, event["sender"]["login"] if is_labelling else None)


def _conclude(template: str, enforcement: _Enforcement, **values: object) -> int:
    if enforcement.label:
        say(enforcement.label.reason)
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(summary).open("a", encoding="utf-8") as file:
            file.write(page(template, enforcement=enforcement, **values))
    return 2 if enforcement.blocks else 0
