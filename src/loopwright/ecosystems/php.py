"""PHP, with Composer and PHPUnit or Pest."""

from loopwright.ecosystems.base import Ecosystem
from loopwright.ecosystems.commands import Command, without
from loopwright.ecosystems.project import Project, Sourced, Suggestion, step_of, table

_TESTS = r"(?:php )?(?:\./)?vendor/bin/(?:phpunit|pest)"


class Php(Ecosystem):
    suffixes = (".php",)
    test_settings = ("**/phpunit.xml*",)
    suppressions = (r"@phpstan-ignore|@psalm-suppress|phpcs:(?:ignore|disable)|@codeCoverageIgnore",)
    test_commands = (_TESTS, r"composer(?: run(?:-script)?)? test")

    def suggest(self, project: Project) -> Suggestion | None:
        needed = table(project.data("composer.json"), "require-dev")
        runners = [name for name in ("pestphp/pest", "phpunit/phpunit") if name in needed]
        usual = [Command((f"vendor/bin/{name.partition('/')[2]}",), "composer.json") for name in runners]
        if not project.has("composer.json") or not (tests := project.runs(_TESTS) or usual):
            return None
        words = without(tests[0].words, "", "--coverage.*|--log-.*")
        step = step_of(tests[0], f"{' '.join(words)} --log-junit {{junit}}")
        setup = Sourced("composer install --no-interaction", "composer.json")
        return Suggestion("PHP", [setup], [step], is_untried=True)

    def negation(self, path: str) -> str:
        return "!"
