# Runs the loops in loop.yaml: triage, and a pull request for each issue labelled agent:queued.
# Needs the secret ANTHROPIC_API_KEY, and the repository setting
# "Allow GitHub Actions to create and approve pull requests".
name: Loopwright

on:
  # Events do the waking, with loopwright-wake.yml. This picks up whatever they miss.
  schedule:
    - cron: "17 */6 * * *"
  issues:
    # Add opened and edited to have bug-reproducer try a report at once. Anyone can then start a runner.
    types: [labeled, unlabeled, unassigned, closed]
  # No text or code of a comment is run: the loop rereads the repository, and checks who has write permission.
  issue_comment: # zizmor: ignore[dangerous-triggers]
    types: [created]
  workflow_dispatch:
    inputs:
      loop:
        description: Run only this loop
        type: string
      issue:
        description: Work on this issue alone (its number)
        type: string
      dry-run:
        description: Show what would be done, and change nothing
        type: boolean
        default: false
      chain:
        description: Leave empty. Loopwright sets it when one run starts the next.
        type: string

permissions: {}

jobs:
  loop:
    name: Loopwright loop
    # An event only wakes the loop, and this spares a runner for those that cannot matter.
    # Whatever it lets by is checked again, and cron picks up whatever it misses.
    if: >-
      !github.event.issue
      || github.event.sender.type != 'Bot' && (
        github.event.action == 'labeled'
          && (github.event.label.name == 'agent:queued' || github.event.label.name == 'gate:approved')
        || github.event.action == 'opened' || github.event.action == 'edited'
        || github.event.action == 'unlabeled' && github.event.label.name == 'loop-pause-all'
        || github.event.action == 'closed' && contains(github.event.issue.labels.*.name, 'loop-pause-all')
        || github.event.action == 'unassigned' && contains(github.event.issue.labels.*.name, 'agent:blocked')
        || github.event.action == 'closed' && contains(github.event.issue.labels.*.name, 'agent:review')
        || github.event.comment && github.event.comment.author_association != 'NONE'
          && !startsWith(github.event.comment.body, '<!-- loop-agent -->')
          && (contains(github.event.comment.body, '/loopwright')
            || contains(join(github.event.issue.labels.*.name), 'agent:')
            || github.event.issue.pull_request && contains(github.event.issue.body, 'loopwright prove')))
    uses: OWNER/REPO/.github/workflows/loop.yml@REF
    # Each job takes only its share. The jobs that run agents cannot write.
    permissions:
      actions: write
      checks: read
      contents: write
      id-token: write
      issues: write
      pull-requests: write
      statuses: write
    with:
      loop: ${{ inputs.loop }}
      issue: ${{ inputs.issue }}
      dry-run: ${{ inputs.dry-run || false }}
      chain: ${{ inputs.chain }}
      anthropic-base-url: ${{ vars.ANTHROPIC_BASE_URL }}
      loopwright-repository: OWNER/REPO
      loopwright-ref: REF
    secrets:
      anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
      # The rest are optional, and may be left unset.
      claude-code-oauth-token: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }}
      agent-secrets: ${{ secrets.LOOPWRIGHT_AGENT_SECRETS }}
      setup-secrets: ${{ secrets.LOOPWRIGHT_SETUP_SECRETS }}
      publish-token: ${{ secrets.LOOPWRIGHT_PUBLISH_TOKEN }}
      app-id: ${{ secrets.LOOPWRIGHT_APP_ID }}
      app-private-key: ${{ secrets.LOOPWRIGHT_APP_KEY }}
      slack-webhook: ${{ secrets.LOOPWRIGHT_SLACK_WEBHOOK }}
