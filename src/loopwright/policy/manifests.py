"""The files that say what a project depends on."""

from loopwright.policy.globs import broadly

is_manifest = broadly(
    (
        "**/{package,package-lock,npm-shrinkwrap,composer,deno,vcpkg,packages.lock}.json",
        "**/*.{lock,lockb,lockfile,gemspec,csproj,fsproj,gradle,gradle.kts,cabal,sbt,podspec}",
        "**/{requirements,constraints}/**/*.{txt,in,pip,yaml,yml}",
        "**/*{requirements,constraints}*.{txt,in,pip}",
        "**/{pyproject,Cargo,pixi,pylock,libs.versions}.toml",
        "**/{pnpm-lock,pnpm-workspace,pubspec,environment,Chart,.pre-commit-config}.{yaml,yml}",
        "**/{setup.py,setup.cfg,Pipfile,Gemfile,Podfile,go.mod,go.sum,go.work,pom.xml,mix.exs,conanfile.*}",
        "**/{Package.swift,Package.resolved,Directory.Packages.props,MODULE.bazel,Dockerfile*,.npmrc}",
        "**/*-lock.{json,yaml,yml,toml}",
    )
)
