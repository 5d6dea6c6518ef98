"""What is known of the toolchains that have no module of their own: mostly the names of their files."""

import re
from dataclasses import replace

from loopwright.ecosystems.base import Ecosystem
from loopwright.ecosystems.commands import Command, commands_in
from loopwright.ecosystems.project import Project


class Others(Ecosystem):
    suffixes = (".cs", ".swift", ".dart", ".ex", ".exs", ".zig", ".pyx", ".proto")
    manifests = (
        "**/*.{lock,lockfile,gemspec,csproj,fsproj,cabal,podspec}",
        "**/*-lock.{json,yaml,yml,toml}",
        "**/{composer,vcpkg,packages.lock}.json",
        "**/{pubspec,Chart,.pre-commit-config}.{yaml,yml}",
        "**/{Gemfile,Podfile,mix.exs,conanfile.*}",
        "**/{Package.swift,Package.resolved,Directory.Packages.props,MODULE.bazel,Dockerfile*}",
    )
    test_files = ("t/**",)
    interpreters = ("bash", "sh", "perl")
    generators = ("protoc|buf generate|sqlc generate",)
    complaints = (r"^\S+:\d+:",)
    cannot_start = ("command not found",)
    # Zig's and D's test blocks, and Elixir's doctests.
    inseparable_tests = (r'^\s*(?:test "[^"\n]*"|unittest) *\{', r"\biex> ")
    home_variables = ("ASDF_DATA_DIR", "DOTNET_ROOT")

    def expand(self, project: Project, command: Command) -> list[Command] | None:
        """The commands of a shell script in the repository."""
        is_given = command.matches(r"(?:ba)?sh [^-\s]\S*")
        if not is_given and "/" not in command.words[0]:
            return None
        script = project.text(path := command.path(command.words[is_given]))
        is_shell = is_given or re.match(r"#!.*\b(?:ba)?sh\b", script)
        return commands_in(script, replace(command, source=path)) if script and is_shell else None
