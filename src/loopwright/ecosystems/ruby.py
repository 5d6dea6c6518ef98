"""Ruby, with Bundler. It gives exit codes alone."""

from loopwright.ecosystems.base import Ecosystem
from loopwright.ecosystems.commands import Command
from loopwright.ecosystems.project import Project, Sourced, Suggestion, step_of

_TESTS = r"(?:bundle exec |bin/)(?:rspec|rails test|rake(?: test| spec|$))"


class Ruby(Ecosystem):
    suffixes = (".rb",)
    test_settings = ("**/.{rspec,rubocop}*",)
    interpreters = ("ruby",)
    suppressions = (r"rubocop:(?:disable|todo)|:nocov:|#\s*typed:\s*(?:ignore|false)",)
    linters = ("bundle exec rubocop",)
    test_commands = (_TESTS,)
    home_variables = ("RBENV_ROOT",)

    def suggest(self, project: Project) -> Suggestion | None:
        if not project.has("Gemfile") or not (tests := project.runs(_TESTS) or _usual(project)):
            return None
        commands = [tests[0], *project.runs("bundle exec rubocop")[:1]]
        return Suggestion(
            "Ruby",
            [Sourced("bundle install", "Gemfile")],
            [step_of(command, command.text) for command in commands],
            {"BUNDLE_PATH": "$HOME/gems"},
            is_untried=True,
        )

    def negation(self, path: str) -> str:
        return "!"


def _usual(project: Project) -> list[Command]:
    if project.matching(r"spec/.*_spec\.rb"):
        return [Command(("bundle", "exec", "rspec"), "Gemfile")]
    has_tests = project.has("Rakefile") and project.has_folder("test")
    return [Command(("bundle", "exec", "rake", "test"), "Rakefile")] if has_tests else []
