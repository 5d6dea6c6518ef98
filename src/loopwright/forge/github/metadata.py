"""The repository's labels, tags and Dependabot alerts."""

from loopwright.forge.github.api import Api, ApiError, Json, nodes_of
from loopwright.models.facts import Alert, Label

_LABELS = """
query($owner: String!, $name: String!, $after: String) {
  repository(owner: $owner, name: $name) { labels(first: 100, after: $after) {
    pageInfo { hasNextPage endCursor }
    nodes { name description }
  } }
}"""
_TAGS = """
query($owner: String!, $name: String!) {
  repository(owner: $owner, name: $name) {
    refs(refPrefix: "refs/tags/", first: 100, orderBy: {field: TAG_COMMIT_DATE, direction: DESC}) {
      nodes { name target { oid ... on Tag { target { oid } } } }
    }
  }
}"""
_ALERTS = """
query($owner: String!, $name: String!, $after: String) {
  repository(owner: $owner, name: $name) {
    url
    vulnerabilityAlerts(states: OPEN, first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes {
        number vulnerableManifestPath
        securityVulnerability {
          severity package { name } advisory { summary } firstPatchedVersion { identifier }
        }
      }
    }
  }
}"""


def labels(api: Api) -> list[Label]:
    nodes = api.pages(_LABELS, "issues: read", lambda data: data["repository"]["labels"])
    return [Label(node["name"], node["description"] or "") for node in nodes]


def tags(api: Api) -> dict[str, str]:
    refs = nodes_of(api.graphql(_TAGS, "contents: read")["repository"]["refs"])
    return {ref["name"]: ref["target"].get("target", ref["target"])["oid"] for ref in refs}


def alerts(api: Api) -> list[Alert]:
    repository: Json = {}

    def listed(data: Json) -> Json:
        repository.update(data["repository"])
        return dict(repository["vulnerabilityAlerts"] or {"nodes": [], "pageInfo": {"hasNextPage": False}})

    try:
        nodes = list(api.pages(_ALERTS, "vulnerability-alerts: read", listed))
    except ApiError as refusal:
        if refusal.status >= 429:
            raise
        return []
    return [
        Alert(
            number=node["number"],
            package=flaw["package"]["name"],
            severity=flaw["severity"].lower(),
            summary=flaw["advisory"]["summary"],
            manifest=node["vulnerableManifestPath"],
            patched=(flaw["firstPatchedVersion"] or {}).get("identifier"),
            url=f"{repository['url']}/security/dependabot/{node['number']}",
        )
        for node in nodes
        if (flaw := node["securityVulnerability"])
    ]
