# The loop, spelled out, for a project whose toolchain needs steps of its own.
# Add steps to make and check alone, and give those two jobs no write permission but `id-token`.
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

env:
  LOOPWRIGHT_DISABLE: ${{ vars.LOOPWRIGHT_DISABLE }}

jobs:
  plan:
    name: Loopwright plan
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
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    # It also finishes publishing what an earlier run left.
    permissions:
      actions: write
      checks: read
      contents: write
      issues: write
      pull-requests: write
      statuses: write
      # vulnerability-alerts: read # for Dependabot's alerts
    outputs:
      tasks: ${{ steps.plan.outputs.tasks }}
      count: ${{ steps.plan.outputs.count }}
    steps:
      - name: Plan
        id: plan
        uses: OWNER/REPO@REF
        with:
          command: plan
          loop: ${{ inputs.loop }}
          issue: ${{ inputs.issue }}
          chain: ${{ inputs.chain }}
          dry-run: ${{ inputs.dry-run }}
          publish-token: ${{ secrets.LOOPWRIGHT_PUBLISH_TOKEN }}
          app-id: ${{ secrets.LOOPWRIGHT_APP_ID }}
          app-private-key: ${{ secrets.LOOPWRIGHT_APP_KEY }}
          slack-webhook: ${{ secrets.LOOPWRIGHT_SLACK_WEBHOOK }}

  # Plan can fail after it has claimed tasks, so the jobs below go by its count and not by its result.
  make:
    name: Loopwright make (${{ matrix.task }})
    needs: plan
    if: ${{ !cancelled() && needs.plan.outputs.count > 0 }}
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    permissions:
      contents: read
      issues: read # For screenshots.
      pull-requests: read
      id-token: write # To sign in to the model API with no stored key. Commands cannot use it.
    outputs:
      # The jobs of a matrix share this, and an empty value replaces no other.
      patch: ${{ steps.make.outputs.patch }}
    strategy:
      fail-fast: false
      matrix:
        task: ${{ fromJSON(needs.plan.outputs.tasks || '[]') }}
    steps:
      # Your toolchain. What these steps put on PATH works in the sandbox. Restore no caches.
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.13"
      - name: Make
        id: make
        uses: OWNER/REPO@REF
        with:
          command: make
          task: ${{ matrix.task }}
          artifacts: ${{ runner.temp }}/loopwright
          anthropic-base-url: ${{ vars.ANTHROPIC_BASE_URL }}
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          claude-code: false
          claude-code-oauth-token: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }}
          agent-secrets: ${{ secrets.LOOPWRIGHT_AGENT_SECRETS }}
          setup-secrets: ${{ secrets.LOOPWRIGHT_SETUP_SECRETS }}
      - name: Keep the results
        if: ${{ always() }}
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: loopwright-make-${{ matrix.task }}
          path: ${{ runner.temp }}/loopwright/make
          if-no-files-found: warn
          overwrite: true

  check:
    name: Loopwright check (${{ matrix.task }})
    needs: [plan, make]
    if: ${{ !cancelled() && needs.plan.outputs.count > 0 && (needs.make.outputs.patch || needs.make.result != 'success') }}
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    permissions:
      contents: read
      issues: read # For screenshots.
      pull-requests: read
      id-token: write # To sign in to the model API with no stored key. Commands cannot use it.
    strategy:
      fail-fast: false
      matrix:
        task: ${{ fromJSON(needs.plan.outputs.tasks || '[]') }}
    steps:
      # The same toolchain as in make.
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.13"
      - name: Get the patch
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: loopwright-make-${{ matrix.task }}
          merge-multiple: true
          path: ${{ runner.temp }}/loopwright/make
      - name: Check
        uses: OWNER/REPO@REF
        with:
          command: check
          task: ${{ matrix.task }}
          artifacts: ${{ runner.temp }}/loopwright
          anthropic-base-url: ${{ vars.ANTHROPIC_BASE_URL }}
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          claude-code: false
          claude-code-oauth-token: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }}
          agent-secrets: ${{ secrets.LOOPWRIGHT_AGENT_SECRETS }}
          setup-secrets: ${{ secrets.LOOPWRIGHT_SETUP_SECRETS }}
      - name: Keep the results
        if: ${{ always() }}
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: loopwright-check-${{ matrix.task }}
          path: ${{ runner.temp }}/loopwright/check
          if-no-files-found: ignore
          overwrite: true

  settle:
    name: Loopwright settle
    needs: [plan, make, check]
    if: ${{ !cancelled() && needs.plan.outputs.count > 0 }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      actions: write
      checks: read
      contents: write
      issues: write
      pull-requests: write
      statuses: write
    steps:
      - name: Get the patches
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: loopwright-make-*
          merge-multiple: true
          path: ${{ runner.temp }}/loopwright/make
      - name: Get the verdicts
        if: ${{ !cancelled() }}
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: loopwright-check-*
          merge-multiple: true
          path: ${{ runner.temp }}/loopwright/check
      - name: Settle
        if: ${{ !cancelled() }}
        uses: OWNER/REPO@REF
        with:
          command: settle
          artifacts: ${{ runner.temp }}/loopwright
          loop: ${{ inputs.loop }}
          issue: ${{ inputs.issue }}
          chain: ${{ inputs.chain }}
          publish-token: ${{ secrets.LOOPWRIGHT_PUBLISH_TOKEN }}
          app-id: ${{ secrets.LOOPWRIGHT_APP_ID }}
          app-private-key: ${{ secrets.LOOPWRIGHT_APP_KEY }}
          slack-webhook: ${{ secrets.LOOPWRIGHT_SLACK_WEBHOOK }}

  # Only a job's condition can tell a cancelled run from one job that timed out.
  settle-cancelled:
    name: Loopwright settle (cancelled)
    needs: [plan, make, check, settle]
    if: ${{ cancelled() && needs.plan.outputs.count > 0 }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - name: Get the patches
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: loopwright-make-*
          merge-multiple: true
          path: ${{ runner.temp }}/loopwright/make
      - name: Get the verdicts
        if: ${{ always() }}
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: loopwright-check-*
          merge-multiple: true
          path: ${{ runner.temp }}/loopwright/check
      - name: Record the spend
        if: ${{ always() }}
        uses: OWNER/REPO@REF
        with:
          command: settle
          artifacts: ${{ runner.temp }}/loopwright
          cancelled: true
