# Starts the loop at once when CI ends, or when one of its pull requests is reviewed or closed.
# GitHub runs a pull request's own copy of this file for some of these events. So it holds no secret, checks
# nothing out, and only dispatches the loop on the default branch.
name: Loopwright wake

on: # zizmor: ignore[dangerous-triggers]
  workflow_run:
    # The names of your CI workflows. Put a backslash before each of *?+[]!
    workflows: ["CI"]
    # The default branch, any that ci-sweeper watches, and the loop's own.
    branches: ["main", "agent/**"]
    types: [completed]
  pull_request_review:
    types: [submitted]
  pull_request:
    types: [closed, labeled]

permissions: {}

jobs:
  wake:
    name: Loopwright wake
    # Everything else starts no runner.
    if: >-
      github.event.workflow_run.head_repository.full_name == github.repository && (
        contains(fromJSON('["failure", "timed_out"]'), github.event.workflow_run.conclusion)
        || github.event.workflow_run.conclusion == 'success' && (
          startsWith(github.event.workflow_run.head_branch, 'agent/') || github.event.workflow_run.run_attempt > 1))
      || github.event.pull_request.head.repo.full_name == github.repository && (
        github.event.label.name == 'agent:babysit'
        || github.event.action == 'closed' && startsWith(github.event.pull_request.head.ref, 'agent/')
        || github.event.review && github.event.sender.type != 'Bot'
          && github.event.review.author_association != 'NONE'
          && (startsWith(github.event.pull_request.head.ref, 'agent/')
            || contains(github.event.pull_request.labels.*.name, 'agent:babysit')))
    runs-on: ubuntu-24.04
    timeout-minutes: 2
    permissions:
      actions: write
    steps:
      - name: Start the loop
        env:
          CALLER: loopwright-loop.yml
          TOKEN: ${{ github.token }}
          BODY: '{"ref": ${{ toJSON(github.event.repository.default_branch) }}, "inputs": {"chain": "wake"}}'
        run: >-
          curl --silent --show-error --fail-with-body --retry 2 --data "$BODY"
          --header "Authorization: Bearer $TOKEN" --header "Content-Type: application/json"
          --header "X-GitHub-Api-Version: 2022-11-28"
          "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/actions/workflows/$CALLER/dispatches"
