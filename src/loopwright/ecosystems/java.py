"""Java and the other JVM languages, with Maven or Gradle."""

import os

from loopwright.ecosystems.base import Ecosystem
from loopwright.ecosystems.project import Project, Suggestion


class Java(Ecosystem):
    suffixes = (".java", ".kt", ".scala")
    manifests = ("**/{pom.xml,libs.versions.toml}", "**/*.{gradle,gradle.kts,sbt}")
    cannot_load = ("cannot find symbol",)
    home_variables = ("JAVA_HOME",)

    def suggest(self, project: Project) -> Suggestion | None:
        """Both tools download their test runners only when tests run, so `setup` runs them once."""
        if project.has("pom.xml"):
            maven = f"{_wrapper(project, 'mvnw') or 'mvn'} --batch-mode"
            step = {
                "run": f"{maven} --offline clean test",
                "reports": "**/target/surefire-reports/TEST-*.xml",
            }
            return Suggestion("Maven", [f"{maven} clean test -Dmaven.test.failure.ignore"], [step])
        if project.matching(r"(build|settings)\.gradle(\.kts)?"):
            gradle = f"{_wrapper(project, 'gradlew') or 'gradle'} --no-daemon"
            step = {
                "run": f"{gradle} --offline --continue test",
                "reports": "**/build/test-results/*/TEST-*.xml",
            }
            return Suggestion("Gradle", [f"{gradle} --continue test || {gradle} testClasses"], [step])
        return None


def _wrapper(project: Project, name: str) -> str | None:
    if not project.has(name):
        return None
    return f"./{name}" if os.access(project.root / name, os.X_OK) else f"sh {name}"
