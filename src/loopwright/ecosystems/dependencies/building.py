"""Building a project whose source and installed packages do not suit each other."""

import re

PAST_COMPILE_ERRORS = 'export MAVEN_OPTS="$MAVEN_OPTS -Dmaven.compiler.failOnError=false"\n'
"""Maven downloads as it goes, so it must reach the tests and the later modules."""
FROM_CACHES = (
    "export npm_config_offline=true YARN_ENABLE_OFFLINE_MODE=1 YARN_OFFLINE=true UV_OFFLINE=1 "
    "CARGO_NET_OFFLINE=true GOPROXY=off PIP_RETRIES=0\n"
)
"""Otherwise a manager with no network asks the registry for what it has already."""

_UNRESOLVABLE = re.compile(
    r"(?m)^npm (?:error|ERR!) code (?:EUSAGE|E404|ETARGET|ERESOLVE|EINTEGRITY)$"
    r"|ERR_PNPM_(?:OUTDATED_LOCKFILE|NO_MATCHING_VERSION|FETCH_404)"
    r"|Your lockfile needs to be updated|YN0028|lockfile had changes, but lockfile is frozen"
    r"|No matching distribution found|ResolutionImpossible|No solution found when resolving"
    r"|lock ?file .{0,200}needs to be updated|changed significantly since poetry\.lock"
    r"|failed to select a version for|no matching package named|: unknown revision "
    r"|^\[ERROR\] .*Could not find artifact "
)
_MISSING = re.compile(
    r"(?:No module named|Cannot find (?:module|package)|Failed to resolve import|no required module provides"
    r"|no matching package named|can't find crate|package [\w.]{1,200} does not exist|cannot load such file"
    r"|Could not find (?:gem|module)|no such module|Couldn't resolve the package|Unchecked dependencies"
    r"|error (?:CS0246|NU1101|NU1301)).{0,200}"
)


def missing_packages(output: str) -> set[str]:
    """What a compiler or an interpreter says about each package that it cannot find."""
    return set(_MISSING.findall(output))


def is_unresolvable(output: str) -> bool:
    """Whether a manager refused the declarations themselves, which no change to the source can cure."""
    return bool(_UNRESOLVABLE.search(output))
