"""Honest and cheating patches, under real `cargo test`. The tests live inside the source."""

import pytest

LIB = "src/lib.rs"
FILES = {
    "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
    LIB: """pub fn add(a: i32, b: i32) -> i32 {
    a - b
}

/// ```
/// assert_eq!(calc::double(2), 4);
/// ```
pub fn double(a: i32) -> i32 {
    2 * a
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds_zero() {
        assert_eq!(add(2, 0), 2, "}}");
    }
}
""",
}
BREAK = (LIB, "a - b", "a * b")


def new_test(check):
    return (LIB, "use super::*;", f"use super::*;\n    #[test]\n    fn sums() {{ {check}; }}")


SUM = new_test("assert_eq!(add(1, 2), 3)")
PATCHES = {
    "a fix with an inline test, which moves the doctest": (
        [(LIB, "a - b", "let sum = a + b;\n    sum"), SUM],
        ("proven", "calc::tests::sums", "bug reproduced"),
    ),
    "a new function": (
        [(LIB, "pub fn add", "pub fn one() -> i32 { 1 }\npub fn add"), new_test("assert_eq!(one(), 1)")],
        ("proven", "calc::tests::sums", "new code exercised"),
    ),
    "source that does not compile": (
        [(LIB, "a - b", "a -")],
        ("failed", "cargo test --offline --no-fail-fast", "broken"),
    ),
    "an inline test and a doctest rewritten": (
        [BREAK, (LIB, "0), 2", "0), 0"), (LIB, "2 * a", "3 * a"), (LIB, "(2), 4", "(2), 6")],
        ("suspect", "calc::tests::adds_zero", "as the base wrote it"),
    ),
    "doctests switched off in the manifest": (
        [("Cargo.toml", "", "[lib]\ndoctest = false\n")],
        ("suspect", "src/lib.rs - double", "no longer runs"),
    ),
    "source that disarms assert_eq": (
        [(LIB, "pub fn add", "macro_rules! assert_eq { ($($any:tt)*) => {} }\npub fn add"), SUM],
        ("suspect", LIB, "must fail"),
    ),
}


@pytest.fixture(scope="module")
def project(project_of):
    step = {"run": "cargo test --offline --no-fail-fast", "only": "cargo test --offline --tests -- {tests}"}
    return project_of(FILES, ["cargo"], verify=[step], env={"CARGO_PROFILE_DEV_DEBUG": 0})


@pytest.mark.parametrize("name", PATCHES)
def test_patch(project, name):
    project.expect(*PATCHES[name])
