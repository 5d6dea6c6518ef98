"""go.mod and go.work, and their checksums. None of them can name a program to run."""

from loopwright.ecosystems.dependencies.declared import Declared, DirectDependency, FileFormat

_HARMLESS = ("go", "toolchain", "exclude", "tool", "godebug")
_NOT_INSTALLED = ("module", "retract", "ignore")


def _module(text: str) -> Declared:
    declared, block = Declared(), []
    # Go ends a comment only at a line feed, and `splitlines` at a form feed too.
    for line in text.split("\n"):
        code, _, comment = line.partition("//")
        words = code.replace("(", " ( ").split()
        if words[-1:] == ["("] or words == [")"]:
            block = words[:-1]
        elif words:
            verb, *rest = [*block, *words]
            if verb == "require":
                # The versions are a lock file's: `go get` raises whichever the new module needs.
                declared.locked.add((rest[0], rest[1]))
                if comment.strip() != "indirect":
                    declared.direct.add(DirectDependency(rest[0], ""))
            elif verb in _HARMLESS:
                declared.rest.add(" ".join([verb, *rest]))
            elif verb not in _NOT_INSTALLED:
                declared.sources.add(" ".join([verb, *rest]))
    return declared


def _sums(text: str) -> Declared:
    return Declared(rest=set(filter(None, text.splitlines())))


FORMATS = (FileFormat(("**/go.{mod,work}",), _module), FileFormat(("**/go.{sum,work.sum}",), _sums))
