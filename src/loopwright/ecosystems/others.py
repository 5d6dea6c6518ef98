"""What is known of the toolchains that have no module of their own: mostly the names of their files."""

from loopwright.ecosystems.base import Ecosystem


class Others(Ecosystem):
    suffixes = (".rb", ".php", ".cs", ".swift", ".dart", ".ex", ".exs", ".c", ".cc", ".cpp", ".zig")
    manifests = (
        "**/*.{lock,lockfile,gemspec,csproj,fsproj,cabal,podspec}",
        "**/*-lock.{json,yaml,yml,toml}",
        "**/{composer,vcpkg,packages.lock}.json",
        "**/{pubspec,Chart,.pre-commit-config}.{yaml,yml}",
        "**/{Gemfile,Podfile,mix.exs,conanfile.*}",
        "**/{Package.swift,Package.resolved,Directory.Packages.props,MODULE.bazel,Dockerfile*}",
    )
    test_settings = ("**/.{rspec,rubocop}*", "**/phpunit.xml*")
    interpreters = ("bash", "sh", "ruby", "perl")
    cannot_start = ("command not found",)
    # Zig's and D's test blocks, and Elixir's doctests.
    inseparable_tests = (r'^\s*(?:test "[^"\n]*"|unittest) *\{', r"\biex> ")
    home_variables = ("ASDF_DATA_DIR", "DOTNET_ROOT", "RBENV_ROOT")

    def negation(self, path: str) -> str | None:
        return "!" if path.endswith((".rb", ".php")) else None
