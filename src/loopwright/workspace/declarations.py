"""A tree's dependencies against those of its base, from git's objects alone."""

from loopwright.ecosystems.dependencies import DependencyChange, change_in, format_of, sources_in
from loopwright.ecosystems.dependencies.approval import PackageApproval, refusal_of
from loopwright.models.config import Config
from loopwright.models.reasons import AttemptCode, Reason
from loopwright.text.names import listed
from loopwright.workspace.git import Git


def dependency_change(git: Git, base: str, tree: str) -> DependencyChange:
    paths = filter(format_of, git.fields("diff-tree", "-r", "-z", "--name-only", base, tree))
    return change_in({path: (git.read(base, path), git.read(tree, path)) for path in paths})


def install_refusal(
    git: Git, base: str, change: DependencyChange, config: Config, approval: PackageApproval
) -> Reason[AttemptCode] | None:
    """Why the change goes to a person, if it does. Without `setup` nothing is installed, for any tree."""
    if not config.setup:
        return None
    settings = "\n".join([*config.setup, *map(str, config.env.values())])
    commands = "\n".join([*config.setup, *(step.run for step in config.verify_steps)])
    for path, manager in change.unsupported.items():
        # One in a folder may be for something that no test needs, such as a web site.
        if "/" not in path or manager in commands:
            return AttemptCode.UNSUPPORTED_MANAGER.reason(path=listed([path]), manager=listed([manager]))
    known = sources_in(git.names(base), lambda path: git.read(base, path), settings) if change.sources else ()
    return refusal_of(change, approval, known, bool(config.setup_secrets))
