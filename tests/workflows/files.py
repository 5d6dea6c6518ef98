"""The YAML that ships, and GitHub's example payloads of its events."""

import json
from functools import cache

import yaml

from tests.rig import ROOT, TOOLS

TEMPLATES = ROOT / "workflows-templates"
WORKFLOWS = ROOT / ".github" / "workflows"
HOME = "OWNER/REPO@REF"


def load(path):
    """Every scalar stays text, so `on` is not taken for true."""
    return yaml.load(path.read_text(), yaml.BaseLoader)


ACTION = load(ROOT / "action.yml")


def template(name):
    return TEMPLATES / f"loopwright-{name}.yml"


def called_by(job):
    """The reusable workflow that a caller's job uses."""
    return load(ROOT / job["uses"].removeprefix("OWNER/REPO/").removesuffix("@REF"))


def jobs_of(workflow):
    """The jobs that get a runner, by id."""
    found = {}
    for name, job in workflow["jobs"].items():
        found |= called_by(job)["jobs"] if "uses" in job else {name: job}
    return found


@cache
def _examples():
    return json.loads(
        (TOOLS / "node_modules/@octokit/webhooks-examples/api.github.com/index.json").read_bytes()
    )


def example(name, action):
    examples = next(each["examples"] for each in _examples() if each["name"] == name)
    # The set has no example of a closed issue.
    return next((each for each in examples if each["action"] == action), examples[0] | {"action": action})
