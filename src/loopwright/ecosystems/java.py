"""Java and the other JVM languages, with Maven or Gradle."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace

from loopwright.ecosystems.base import CANARY, Canary, Ecosystem
from loopwright.ecosystems.commands import Command, plain, quoted
from loopwright.ecosystems.project import Project, Sourced, Suggestion, step_of

# With options alone, Maven runs the project's default goal.
_MAVEN = (
    r"(?:\./)?mvnw?(?!.*(?:skipTests|test\.skip| --?v(?:ersion)?\b))"
    r"(?:(?: \S+)* (?:test|verify|package|install)|(?: -\S+)*$)"
)
_GRADLE = r"(?:\./)?gradlew?(?: \S+)* (?:test|check|build)"
_NOT_FOR_TESTS = re.compile(r"(?i)release|sign|gpg|deploy|sonar|cov|jacoco|doc|transfer|wagon|http|color")
_CANARY_TEXT = f"""
    @Test
    public void test_{CANARY}() {{
        throw new AssertionError("{CANARY}");
    }}
"""


class Java(Ecosystem):
    suffixes = (".java", ".kt", ".scala")
    suppressions = (r"@(?:file:)?(?:Suppress\w*|nowarn|Disabled|Ignore)\b|\bNOSONAR\b|\bNOPMD\b",)
    manifests = ("**/{pom.xml,libs.versions.toml}", "**/*.{gradle,gradle.kts,sbt}")
    untested = ("**/{module,package}-info.java",)
    cannot_load = ("cannot find symbol", "COMPILATION ERROR")
    test_commands = (_MAVEN, _GRADLE)
    # A test is a method, so it goes before the brace that closes the file's class.
    canary = Canary(r"@Test\b[^{]{0,200}\bvoid\b", _CANARY_TEXT, (f"test_{CANARY}",), place=r"\}\s*\Z")
    home_variables = ("JAVA_HOME",)

    def suggest(self, project: Project) -> Suggestion | None:
        """Both tools download their test runners only when tests run, so `setup` runs them once."""
        if project.has("pom.xml"):
            return _with_maven(project)
        if scripts := project.matching(r"(build|settings)\.gradle(\.kts)?"):
            gradle = f"{_wrapper(project, 'gradlew') or 'gradle'} --no-daemon"
            step = step_of(
                Command((), scripts[0]),
                f"{gradle} --offline --continue test",
                reports="**/build/test-results/*/TEST-*.xml",
            )
            setup = Sourced(f"{gradle} --continue test || {gradle} testClasses", scripts[0])
            return Suggestion("Gradle", [setup], [step], is_untried=True)
        return None

    def module_name(self, path: str) -> str:
        return re.sub(r"^(?:.*/)?src/\w+/(?:java|kotlin|scala)/|\.\w+$", "", path).replace("/", ".")

    def selector(self, path: str, names: Sequence[str], command: str) -> str | None:
        """Surefire's `Class#method`. A row of a table is run with the rest of its table."""
        if not names or "-Dtest=" not in command:
            return None
        method = re.sub(r"\W.*", "*" if re.match(r"\w*\[", names[-1]) else "", names[-1])
        return f"{'$'.join([self.module_name(path), *names[:-1]])}#{method or '*'}"


def _with_maven(project: Project) -> Suggestion:
    own = replace(next(iter(project.runs(_MAVEN)), Command((), "pom.xml")), cwd=".")
    profiles = [f"-P{name}" for name in own.values_of("-P", "--activate-profiles")]
    joined = [word for word in map(plain, own.words) if re.match(r"-[DP].", word)]
    options = [quoted(word) for word in (*profiles, *joined) if not _NOT_FOR_TESTS.search(word)]
    maven = " ".join([_wrapper(project, "mvnw") or "mvn", "--batch-mode", *options])
    # Without `clean`, the classes of another tree could stay.
    test = f"{maven} --offline --fail-at-end clean test"
    step = step_of(
        own,
        test,
        only=f"""{test} -Dsurefire.failIfNoSpecifiedTests=false -Dtest="$(printf '%s,' {{tests}})\"""",
        reports="**/target/surefire-reports/TEST-*.xml",
    )
    return Suggestion(
        "Maven", [Sourced(f"{maven} clean test -Dmaven.test.failure.ignore", own.source)], [step]
    )


def _wrapper(project: Project, name: str) -> str | None:
    if not project.has(name):
        return None
    return f"./{name}" if os.access(project.root / name, os.X_OK) else f"sh {name}"
