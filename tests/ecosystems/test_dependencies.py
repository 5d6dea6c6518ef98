"""What a patch's files declare, and whether that may be installed."""

import json
import random
import tomllib

import pytest

from loopwright.ecosystems.dependencies import change_in
from loopwright.ecosystems.dependencies.approval import ANY_PACKAGE, PackageApproval, refusal_of
from loopwright.ecosystems.dependencies.documents import toml_text
from loopwright.ecosystems.dependencies.managers import WantedPackage, adding
from loopwright.errors import PatchError

PROJECT = '[project]\nname = "a"\ndependencies = ["six"{}]\n'
CRATE = '[package]\nname = "a"\n[dependencies]\n{}\n'
MODULE = "module example.test/a\n\nrequire (\n\texample.test/b v1.0.0\n{}\n)\n"
POM = "<project><dependencies>{}</dependencies></project>"
JAR = "<dependency><groupId>org.b</groupId><artifactId>words</artifactId><version>1</version>{}</dependency>"
SETUP = "from setuptools import setup\nsetup(install_requires=['six'{}])\n"
UV = '[[package]]\nname = "words"\nsource = {{ {} }}\nsdist = {{ url = "{}" }}\n'
INDEX, FILES, NPM = "https://index.test/simple", "https://files.test/packages/ab/", "https://npm.test"
PYPI = f'registry = "{INDEX}"'
IN_USE = {INDEX, "https://files.test", NPM}


def package(**dependencies):
    return json.dumps({"name": "a", "dependencies": dependencies})


def npm_lock(**entry):
    return json.dumps({"packages": {"": {}, "node_modules/words": {"version": "1.0.0", **entry}}})


def change(path, old, new):
    return change_in({path: tuple(text if text is None else text.encode() for text in (old, new))})


def code(found, approval=ANY_PACKAGE, known=IN_USE, needs_secrets=False):
    return (refusal := refusal_of(found, approval, known, needs_secrets)) and refusal.code


ADDING = [
    ("package.json", package(), package(words="^1")),
    ("package.json", package(), package(alias="npm:words@1")),
    ("package.json", "{}", '{"overrides": {"a": {"words": "1"}}}'),
    ("package-lock.json", "{}", npm_lock(resolved=f"{NPM}/words/-/words-1.0.0.tgz")),
    ("pnpm-lock.yaml", "{}", "packages:\n  words@1.0.0:\n    resolution: {integrity: x}\n"),
    ("pnpm-workspace.yaml", "packages: [a]\n", "packages: [a]\ncatalog:\n  words: ^1\n"),
    ("yarn.lock", "", f'words@^1:\n  version "1.0.0"\n  resolved "{NPM}/words/-/words-1.0.0.tgz#ab"\n'),
    ("yarn.lock", "", '\n__metadata:\n  version: 8\n"words@npm:1":\n  resolution: "words@npm:1.0.0"\n'),
    ("bun.lock", "{}", '{"packages": {"words": ["words@1.0.0", "", {}, "sha"],},}'),
    ("pyproject.toml", PROJECT.format(""), PROJECT.format(", \"Words[x] >= 1; os_name == 'posix'\"")),
    ("pyproject.toml", "", '[tool.poetry.dependencies]\nwords = "^1"\n'),
    ("requirements/dev.txt", None, "words==1 \\\n  --hash=sha256:ab  # why\n"),
    ("setup.cfg", "[options]\n", "[options]\ninstall_requires =\n  words\n"),
    ("setup.py", SETUP.format(""), SETUP.format(", 'words'")),
    ("uv.lock", "", UV.format(PYPI, FILES + "words-1.0.tar.gz")),
    ("Cargo.toml", CRATE.format(""), CRATE.format('alias = { package = "words", version = "1" }')),
    ("Cargo.lock", "", '[[package]]\nname = "words"\nsource = "sparse+https://crates.test/"\n'),
    ("go.mod", MODULE.format(""), MODULE.format("example.test/words v1.0.0")),
    ("go.mod", MODULE.format(""), MODULE.format("example.test/words v1.0.0 // indirect")),
    ("pom.xml", POM.format(""), POM.format(JAR.format(""))),
]


@pytest.mark.parametrize(("path", "old", "new"), ADDING)
def test_a_package_of_a_registry_is_installed_if_a_person_names_it(path, old, new):
    found = change(path, old, new)
    assert found.declared and path in found.read
    assert code(found, PackageApproval("Use `words`, example.test/words or org.b:words.")) is None
    assert code(found, PackageApproval("Use passwords, words-x, @a/words or words.js")) == "unnamed-package"
    assert code(found, needs_secrets=True) == "install-needs-secrets"
    assert code(found, PackageApproval("words", is_from_fork=True)) == "fork-dependencies"


@pytest.mark.parametrize(("path", "old", "new"), ADDING)
def test_a_file_saved_on_windows_declares_the_same(path, old, new):
    saved = change(path, old, "\ufeff" + new.replace("\n", "\r\n"))
    assert saved.declared == change(path, old, new).declared


@pytest.mark.parametrize(("path", "old", "new"), ADDING)
def test_a_mangled_file_never_crashes_the_reader(path, old, new):
    dice = random.Random(path + new)
    for _ in range(60):
        at = dice.randrange(len(new))
        text = new[:at] + dice.choice(["", *"[]{}\"'\n:=<@\0", "null"]) + new[at + dice.randrange(9) :]
        found = change(path, old, text)
        assert path in found.unreadable or path in found.files


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        *(
            ("package.json", package(), package(words=spec))
            for spec in ("a/b", "github:a/b", "https://a.test/b.tgz", "file:../b", "./b", "b.tgz", "link:b")
        ),
        ("package-lock.json", "{}", npm_lock(resolved="https://a.test/words/-/words-1.0.0.tgz")),
        ("package-lock.json", "{}", npm_lock(resolved=f"{NPM}/other/-/other-1.0.0.tgz")),
        ("pnpm-lock.yaml", "{}", "packages:\n  words@1.0.0:\n    resolution: {repo: x, type: git}\n"),
        ("yarn.lock", "", 'words@^1:\n  resolved "git+ssh://a.test/b#ab"\n'),
        ("package.json", package(), package(words="$/../b")),
        ("package-lock.json", npm_lock(), npm_lock(scripts={"postinstall": "theirs"})),
        ("package-lock.json", npm_lock(), npm_lock(peerDependencies={"b": "a/b"})),
        ("pnpm-lock.yaml", "{}", "packages:\n  a.test/words/1.0.0:\n    resolution: {integrity: x}\n"),
        ("yarn.lock", "", "__metadata: {}\nb@1:\n  resolution: b@npm:1\n  resolved: https://a.test/b.tgz\n"),
        ("go.mod", MODULE.format(""), MODULE.format("") + "// \fretract (\nreplace example.test/b => ../b\n"),
        ("uv.lock", "", UV.format(PYPI, FILES + "words_1-1.0.tar.gz")),
        ("poetry.lock", *(f'[[package]]\nname = "b"\nsource.resolved_reference = "{at}"' for at in "12")),
        ("setup.cfg", "[options]\ninstall_requires = six\n", "[options]\ninstall_requires = six; b\n"),
        ("requirements.txt", "-i https://a.test\nours\n", "ours\n"),
        ("requirements.txt", "ours\n", "--extra-index-url https://a.test\nours\n"),
        ("pyproject.toml", '[tool.uv.sources]\nours = { path = "b" }\n', ""),
        ("pom.xml", "<project/>", f"<project><build>{JAR.format('')}</build></project>"),
        ("pom.xml", "<project/>", f"<project>{JAR.format('').replace('dependency', 'plugin')}</project>"),
        (".npmrc", None, "registry=https://a.test/\n"),
        *(
            ("requirements.txt", "six\n", f"six\n{line}\n")
            for line in ("-e ./b", "b @ git+https://a.test/b", "-i https://a.test", "b.whl", "-f b", "-r /b")
        ),
        ("pyproject.toml", PROJECT.format(""), PROJECT.format(', "b @ file:///b"')),
        ("pyproject.toml", "", '[tool.uv.sources]\nsix = { path = "b" }\n'),
        ("pyproject.toml", "", '[tool.poetry.dependencies]\nb = { git = "https://a.test/b" }\n'),
        ("uv.lock", "", UV.format('registry = "https://a.test"', FILES + "words-1.0.tar.gz")),
        ("uv.lock", "", UV.format(PYPI, FILES + "words-other-1.0.tar.gz")),
        ("Cargo.toml", CRATE.format(""), CRATE.format('b = { path = "b" }')),
        ("Cargo.toml", "", '[patch.crates-io]\nb = { git = "https://a.test/b" }\n'),
        ("Cargo.lock", "", '[[package]]\nname = "b"\nsource = "git+https://a.test/b"\n'),
        ("go.mod", MODULE.format(""), MODULE.format("") + "replace example.test/b => ../b\n"),
        ("pom.xml", POM.format(""), POM.format(JAR.format("<systemPath>/b.jar</systemPath>"))),
    ],
)
def test_any_other_source_goes_to_a_person_unless_the_project_has_it(path, old, new):
    found = change(path, old, new)
    assert (code(found), code(found, known=found.sources)) == ("new-source", None)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("package.json", package(), package(words="1")[:-1] + ', "scripts": {"prepare": "theirs"}}'),
        ("pyproject.toml", "", PROJECT.format(', "words"') + '[build-system]\nbuild-backend = "theirs"\n'),
        ("setup.py", SETUP.format(""), "import theirs\n" + SETUP.format(", 'words'")),
        ("setup.cfg", "", "[options]\ninstall_requires = words\ncmdclass = theirs\n"),
        ("requirements.txt", "", "# coding: theirs\nwords\n"),
        ("Cargo.toml", "", '[package]\nbuild = "theirs.rs"\n[dependencies]\nwords = "1"\n'),
        ("pom.xml", POM.format(""), POM.format(JAR.format("")).replace("</p", "<build>theirs</build></p")),
    ],
)
def test_only_declarations_are_taken_from_the_patch(path, old, new):
    found = change(path, old, new)
    laid_over = found.files[path].decode()
    assert not found.whole or path == "requirements.txt"
    assert "words" in laid_over and "theirs" not in laid_over


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("pyproject.toml", PROJECT.format(""), PROJECT.format("") + 'version = "2"\n[tool.ruff]\na = 1\n'),
        ("requirements.txt", "a\nb\n", "# Sorted.\nb\na\n"),
        ("tests/fixtures/package.json", package(), package(words="a/b")),
        ("template/pyproject.toml", "{{ name }}", "{{ title }}"),
    ],
)
def test_a_change_that_installs_the_same_needs_nobody(path, old, new):
    assert code(change(path, old, new), PackageApproval(is_from_fork=True), needs_secrets=True) is None


GEMS = "PATH\n  specs:\n    ours ({})\n\nGEM\n  specs:\n    rack ({})\n"
GRADLE = "version = '{}'\ndependencies {{\n  api('org.b:words:{}')\n}}\n"


@pytest.mark.parametrize(
    ("path", "old", "same", "other"),
    [
        ("Gemfile", "gem 'rack', '2'\n", '# Web.\r\ngem "rack",  "2" # Why.\r\n', "gem 'rack', '3'\n"),
        ("a.gemspec", "s.version = '1'\n", "s.version = '2'\n", "s.add_runtime_dependency 'rack'\n"),
        ("Gemfile.lock", GEMS.format(1, 2), GEMS.format(2, 2).replace("\n", "\r\n"), GEMS.format(1, 3)),
        ("composer.json", '{"require": {"a/b": "1"}}', '{"require": {"a/b": "1"}, "type": "x"}', "{}"),
        (
            "composer.lock",
            '{"content-hash": "1"}',
            '{"content-hash": "2"}',
            '{"packages": [{"name": "a/b"}]}',
        ),
        ("app/build.gradle", GRADLE.format(1, 1), GRADLE.format(2, 1), GRADLE.format(1, 2)),
        ("build.gradle.kts", 'id("a") version "1"', 'id("a") version "1" // Why.', 'id("a") version "2"'),
        ("gradle/libs.versions.toml", 'a = "1"\n', '# Why.\na = "1"\n', 'a = "2"\n'),
    ],
)
def test_other_managers_packages_are_seen_to_change_and_never_installed(path, old, same, other):
    found = change(path, old, other)
    assert (list(found.unsupported), found.files) == ([path], {})
    assert not change(path, old, same).unsupported


def test_a_file_that_can_no_longer_be_read_goes_to_a_person():
    assert code(change("package-lock.json", "{}", "<<<<<<< ours")) == "unreadable-dependencies"


def test_a_short_name_allows_an_update_and_no_new_package():
    approval, old = PackageApproval("Update b, and use `words`."), MODULE.format("")
    assert code(change("go.mod", old, old.replace("v1.0.0", "v1.1.0")), approval) is None
    assert code(change("go.mod", old, MODULE.format("example.test/words v1.0.0")), approval)


@pytest.mark.parametrize("text", ["Bump @types/node.", "Use `node`", "Add `@types/node@22`"])
def test_types_are_allowed_by_their_own_name_or_by_their_packages(text):
    assert PackageApproval(text).covers("@types/node") and not PackageApproval(text).covers("@other/node")


@pytest.mark.parametrize(
    "text",
    [
        "Too many requests fail. Add a test.",
        "Use requests sparingly, and retry requests 3 times.",
        "`requests` is empty after install. Add `requests` to the report.",
        "The requests package of this project is slow.",
        "Do not use `requests`.",
        "Don't install `requests`",
        "It logs:\r\n```\r\nrequests==2.1\r\n```\r\n",
        "> Install `requests`\n\nNo.",
        "<!-- Install `requests` -->",
        "Write to requests@a.test, or see docs/requests==1.",
        "Update requests",
    ],
)
def test_an_ordinary_word_names_no_new_package(text):
    assert not PackageApproval(text).covers("requests")


@pytest.mark.parametrize(
    "text",
    [
        "It does not work. Install `py-words`.",
        "Use `six`, `other` and `Py_Words`",
        "Add the `py.words` library",
        "Add `py-words[all]>=2` as a dev dependency.",
        "It needs py-words==2.1.",
        "Run `pip install -U six 'py-words>=2'`",
        "```\nlog\n```\nSwitch to `py-words`",
    ],
)
def test_a_request_for_a_package_names_it(text):
    assert PackageApproval(text).covers("py-words")


def test_an_update_needs_less_than_a_new_package_and_more_than_a_word():
    for text in ("Bump six and requests", "`requests` is too old", "We need requests 2.32"):
        assert PackageApproval(text).covers("requests", is_existing=True)
    assert not PackageApproval("Retry requests 3 times.").covers("requests", is_existing=True)


def test_a_module_of_a_host_that_looks_alike_is_not_named():
    approval = PackageApproval("See https://go.words.test/b.")
    assert approval.covers("go.words.test/b/v2") and not approval.covers("go-words.test/b")


@pytest.mark.parametrize("new", [None, "ignore-scripts=false\n"])
def test_a_registrys_settings_stay_as_on_the_base(new):
    found = change(".npmrc", "ignore-scripts=true\n@ours:registry=https://a.test\n", new)
    assert found.is_empty and not found.files


def test_a_pom_is_read_in_the_encoding_that_it_names_and_installed_as_utf_8():
    pom = '<?xml version="1.0" encoding="ISO-8859-1"?>\n' + POM.replace("<dep", "<name>Zoë</name><dep")
    found = change_in({"pom.xml": tuple(pom.format(jar).encode("latin-1") for jar in ("", JAR.format("")))})
    assert (found.packages, found.whole) == ({"org.b:words"}, {"pom.xml"})
    assert "Zoë".encode() in found.files["pom.xml"] and b"8859" not in found.files["pom.xml"]


def test_a_version_cannot_carry_a_command_into_a_plugin():
    old, new = (f"<project><version>{version}</version></project>" for version in ("1", "1; theirs"))
    assert b"theirs" not in change("pom.xml", old, new).files["pom.xml"]


def test_a_yarn_line_with_a_second_field_is_not_read_as_its_first():
    lock = 'words@1:\n  integrity x resolved "https://a.test/b.tgz"\n'
    assert code(change("yarn.lock", "", lock)) == "unreadable-dependencies"


def test_a_pnpm_entry_is_the_package_that_it_says_it_is():
    assert change("pnpm-lock.yaml", "{}", "packages:\n  /words@1.0.0: {name: other}\n").locked == {"other"}


def test_toml_is_written_as_it_was_read():
    data = {"a": [1.5, {"b c": '\x7f\n"é'}], "t": {"x.y": {"z": True}, "empty": {}}}
    assert tomllib.loads(toml_text(data)) == data


@pytest.mark.parametrize(
    "wanted",
    [
        ("package.json", "--registry=x", ""),
        ("package.json", "words", "a/b"),
        ("package.json", "words", "b.tgz"),
        ("pyproject.toml", "words @ b", ""),
        ("go.mod", "example.test/a; b", ""),
        ("../package.json", "words", ""),
        ("Gemfile", "words", ""),
    ],
)
def test_a_manager_is_given_only_a_name_and_a_version(wanted):
    with pytest.raises(PatchError):
        adding(WantedPackage(*wanted), lambda _: b"")


def test_setup_cfg_has_the_line_endings_that_setuptools_reads():
    assert change("setup.cfg", "", "[options]\rinstall_requires =\r  words\r").packages == {"words"}
