"""Find the changed source files that cannot affect the tests, by ruining them."""

from collections.abc import Container, Sequence

from loopwright.ecosystems import ecosystem_of
from loopwright.proof.changed_files import is_auxiliary
from loopwright.proof.comparison import newly_red, vanished
from loopwright.proof.context import ProofContext
from loopwright.proof.crossed_trees import with_texts
from loopwright.proof.hunks import hunks_of

MAX_RUINED_ALONE = 6
_RUINED = "this is no program ("


def unseen(proof: ProofContext, loaded: Container[str] = ()) -> list[str]:
    """The changed code without which every test gives the same result. `loaded` is known to matter."""
    runs = [runner.after for runner in proof.test_runners]
    if not runs or not all(run.green or run.named("passed") for run in runs):
        return []
    changed = dict.fromkeys(hunk.path for hunk in hunks_of(proof.git, proof.crossed))
    paths = [path for path in changed if path not in loaded and _is_in_doubt(proof, path)]
    if not paths or _changes_nothing(proof, paths):
        return paths
    return [path for path in paths[:MAX_RUINED_ALONE] if paths[1:] and _changes_nothing(proof, [path])]


def _is_in_doubt(proof: ProofContext, path: str) -> bool:
    language = ecosystem_of(path)
    # Without `setup` there is no stale copy, and a file that is parsed gets the `untested` warning.
    is_watched = not proof.config.setup and language.grammar(path)
    return bool(language.suffixes) and not is_auxiliary(path) and not is_watched


def _changes_nothing(proof: ProofContext, paths: Sequence[str]) -> bool:
    tree = with_texts(proof.git, proof.head, dict.fromkeys(paths, f"{_RUINED}\n"))
    for runner in proof.test_runners:
        run = runner.probe(tree, "the changed files, ruined")
        # A test that could not load the file before fails no worse now, but its error quotes the line.
        if not run or not (run.green or run.cases) or _RUINED in run.done.output:
            return False
        if newly_red(runner.after, run) or vanished(runner.after, run):
            return False
    return True
