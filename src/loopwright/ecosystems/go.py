"""Go."""

from loopwright.ecosystems.base import Ecosystem
from loopwright.ecosystems.project import Project, Suggestion


class Go(Ecosystem):
    suffixes = (".go",)
    manifests = ("**/go.{mod,sum,work}",)
    test_settings = ("**/.golangci*",)
    cannot_load = (r"\[build failed\]",)
    home_variables = ("GOROOT",)

    def suggest(self, project: Project) -> Suggestion | None:
        if not project.has("go.mod"):
            return None
        return Suggestion("Go", ["go mod download"], ["go test ./...", "go vet ./..."])
