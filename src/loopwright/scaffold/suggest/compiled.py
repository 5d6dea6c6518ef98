"""Rust, Go, Java and make. `setup` downloads all that the offline `verify` needs."""

import os
import re

from loopwright.scaffold.suggest.project import Project, Suggestion


def rust(project: Project) -> Suggestion | None:
    if not project.has("Cargo.toml"):
        return None
    fetch = "cargo fetch --locked" if project.has("Cargo.lock") else "cargo fetch"
    test = "cargo test --offline --workspace --no-fail-fast"
    return Suggestion("Rust", [fetch], [{"run": test, "only": f"{test} --tests -- {{tests}}"}])


def go(project: Project) -> Suggestion | None:
    if not project.has("go.mod"):
        return None
    return Suggestion("Go", ["go mod download"], ["go test ./...", "go vet ./..."])


def java(project: Project) -> Suggestion | None:
    """Both tools download their test runners only when tests run, so `setup` runs them once."""
    if project.has("pom.xml"):
        maven = f"{_wrapper(project, 'mvnw') or 'mvn'} --batch-mode"
        step = {"run": f"{maven} --offline clean test", "reports": "**/target/surefire-reports/TEST-*.xml"}
        return Suggestion("Maven", [f"{maven} clean test -Dmaven.test.failure.ignore"], [step])
    if project.matching(r"(build|settings)\.gradle(\.kts)?"):
        gradle = f"{_wrapper(project, 'gradlew') or 'gradle'} --no-daemon"
        step = {"run": f"{gradle} --offline --continue test", "reports": "**/build/test-results/*/TEST-*.xml"}
        return Suggestion("Gradle", [f"{gradle} --continue test || {gradle} testClasses"], [step])
    return None


def _wrapper(project: Project, name: str) -> str | None:
    if not project.has(name):
        return None
    return f"./{name}" if os.access(project.root / name, os.X_OK) else f"sh {name}"


def make(project: Project) -> Suggestion | None:
    text = "\n".join(map(project.text, ("GNUmakefile", "makefile", "Makefile")))
    target = next((name for name in ("test", "check") if re.search(rf"(?m)^{name} *:(?!:?=)", text)), None)
    return Suggestion("make", [], [f"make {target}"]) if target else None
