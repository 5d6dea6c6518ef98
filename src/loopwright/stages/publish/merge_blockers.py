"""What keeps a loop at L3 from merging one of its pull requests."""

from loopwright.models.facts import TaskUpdates
from loopwright.models.state import TaskRecord
from loopwright.policy.gate import decide
from loopwright.render.markdown import inline
from loopwright.render.pull_body import additions
from loopwright.stages.context import Context, Rules
from loopwright.tasks import auto_merge, consent
from loopwright.workspace.changes import changes_between


def merge_blockers(
    context: Context, rules: Rules, record: TaskRecord, updates: TaskUpdates
) -> list[auto_merge.Blocker]:
    """Judge the open pull request, as `updates` shows it, by today's rules."""
    forge, config, pull = context.forge, rules.config, record.open_pull
    assert pull and updates.pull
    for commit in (pull.base, pull.commit):
        forge.mirror.fetch_commit(commit)
    changes = changes_between(forge.mirror, pull.base, pull.commit, context.secrets(config))
    terms = auto_merge.Terms(
        gate=decide(rules.gate, "auto-merge", changes),
        required_checks=config.required_checks,
        has_own_token=forge.publishes_as_itself,
        base_branch=record.task.target or forge.default_branch(),
        as_listed=inline,
    )
    waited = context.clock() - record.since
    return [
        *consent.objections(record, pull, updates),
        *auto_merge.missing(pull, updates.pull, terms, waited),
        *consent.holds_on_the_pull(updates.pull, record.task.title, "\n".join(additions(updates.pull.body))),
    ]
