# One tick: plan, then make and check for each task, then settle.
# A job either runs agents or can write. None does both.
name: Loopwright loop

on:
  workflow_call:
    inputs:
      loop:
        description: Run only this loop.
        type: string
      issue:
        description: Work on this issue alone.
        type: string
      dry-run:
        description: Show what would be done, and change nothing.
        type: boolean
        default: false
      chain:
        description: The caller's own `chain` input, which settle sets when it starts the next run.
        type: string
      runs-on:
        description: The label of the runners for make and check.
        type: string
        default: ubuntu-24.04
      control-runs-on:
        description: The label of the runners for plan and settle, which hold the write token.
        type: string
        default: ubuntu-24.04
      anthropic-base-url:
        description: Another address for the Messages API.
        type: string
      claude-code:
        description: "Install Claude Code for make and check, for `engine: claude-code`."
        type: boolean
        default: false
      loopwright-repository:
        description: Where Loopwright lives, for runners that do not tell a job its own workflow.
        type: string
      loopwright-ref:
        description: The ref at which the caller uses this workflow, for the same runners.
        type: string
    secrets:
      anthropic-api-key:
        description: The model key.
      claude-code-oauth-token:
        description: "For `engine: claude-code`, a token in place of that key."
      agent-secrets:
        description: NAME=value lines for signing in by OIDC or through a cloud, and for a command's `secrets`.
      setup-secrets:
        description: NAME=value lines for the `setup_secrets` of loop.yaml.
      publish-token:
        description: A token that pushes work branches and opens pull requests, so that CI starts on them.
      app-id:
        description: The id of a GitHub App that publishes in place of that token.
      app-private-key:
        description: That App's private key.
      slack-webhook:
        description: A Slack webhook that hears when it becomes a person's turn.

permissions: {}

env:
  LOOPWRIGHT_DISABLE: ${{ vars.LOOPWRIGHT_DISABLE }}

jobs:
  plan:
    name: Loopwright plan
    runs-on: ${{ inputs.control-runs-on }}
    timeout-minutes: 15
    # It also reruns flaky jobs, merges, and finishes publishing what an earlier run left.
    permissions:
      actions: write
      checks: read
      contents: write
      issues: write
      pull-requests: write
      statuses: write
    outputs:
      tasks: ${{ steps.plan.outputs.tasks }}
      count: ${{ steps.plan.outputs.count }}
    steps:
      # Given no repository, checkout would take the caller's.
      - name: Check where Loopwright comes from
        if: ${{ !(job.workflow_repository || inputs.loopwright-repository) || !(job.workflow_sha || inputs.loopwright-ref) }}
        run: |
          echo "::error::This runner does not say where Loopwright lives. Set loopwright-repository and loopwright-ref in the caller, to match its uses: line."
          exit 1
      - name: Get Loopwright
        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          repository: ${{ job.workflow_repository || inputs.loopwright-repository }}
          ref: ${{ job.workflow_sha || inputs.loopwright-ref }}
          path: .loopwright-action
          persist-credentials: false
      - name: Plan
        id: plan
        uses: ./.loopwright-action
        with:
          command: plan
          loop: ${{ inputs.loop }}
          issue: ${{ inputs.issue }}
          chain: ${{ inputs.chain }}
          dry-run: ${{ inputs.dry-run }}
          publish-token: ${{ secrets.publish-token }}
          app-id: ${{ secrets.app-id }}
          app-private-key: ${{ secrets.app-private-key }}
          slack-webhook: ${{ secrets.slack-webhook }}

  # Plan can fail after it has claimed tasks, so the jobs below go by its count and not by its result.
  make:
    name: Loopwright make (${{ matrix.task }})
    needs: plan
    if: ${{ !cancelled() && needs.plan.outputs.count > 0 }}
    runs-on: ${{ inputs.runs-on }}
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
      - name: Get Loopwright
        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          repository: ${{ job.workflow_repository || inputs.loopwright-repository }}
          ref: ${{ job.workflow_sha || inputs.loopwright-ref }}
          path: .loopwright-action
          persist-credentials: false
      - name: Make
        id: make
        uses: ./.loopwright-action
        with:
          command: make
          task: ${{ matrix.task }}
          artifacts: ${{ runner.temp }}/loopwright
          anthropic-base-url: ${{ inputs.anthropic-base-url }}
          anthropic-api-key: ${{ secrets.anthropic-api-key }}
          claude-code: ${{ inputs.claude-code }}
          claude-code-oauth-token: ${{ secrets.claude-code-oauth-token }}
          agent-secrets: ${{ secrets.agent-secrets }}
          setup-secrets: ${{ secrets.setup-secrets }}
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
    runs-on: ${{ inputs.runs-on }}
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
      - name: Get Loopwright
        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          repository: ${{ job.workflow_repository || inputs.loopwright-repository }}
          ref: ${{ job.workflow_sha || inputs.loopwright-ref }}
          path: .loopwright-action
          persist-credentials: false
      - name: Get the patch
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: loopwright-make-${{ matrix.task }}
          merge-multiple: true
          path: ${{ runner.temp }}/loopwright/make
      - name: Check
        uses: ./.loopwright-action
        with:
          command: check
          task: ${{ matrix.task }}
          artifacts: ${{ runner.temp }}/loopwright
          anthropic-base-url: ${{ inputs.anthropic-base-url }}
          anthropic-api-key: ${{ secrets.anthropic-api-key }}
          claude-code: ${{ inputs.claude-code }}
          claude-code-oauth-token: ${{ secrets.claude-code-oauth-token }}
          agent-secrets: ${{ secrets.agent-secrets }}
          setup-secrets: ${{ secrets.setup-secrets }}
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
    runs-on: ${{ inputs.control-runs-on }}
    timeout-minutes: 15
    permissions:
      actions: write
      checks: read
      contents: write
      issues: write
      pull-requests: write
      statuses: write
    steps:
      - name: Get Loopwright
        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          repository: ${{ job.workflow_repository || inputs.loopwright-repository }}
          ref: ${{ job.workflow_sha || inputs.loopwright-ref }}
          path: .loopwright-action
          persist-credentials: false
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
        uses: ./.loopwright-action
        with:
          command: settle
          artifacts: ${{ runner.temp }}/loopwright
          loop: ${{ inputs.loop }}
          issue: ${{ inputs.issue }}
          chain: ${{ inputs.chain }}
          publish-token: ${{ secrets.publish-token }}
          app-id: ${{ secrets.app-id }}
          app-private-key: ${{ secrets.app-private-key }}
          slack-webhook: ${{ secrets.slack-webhook }}

  # Only a job's condition can tell a cancelled run from one job that timed out.
  settle-cancelled:
    name: Loopwright settle (cancelled)
    needs: [plan, make, check, settle]
    if: ${{ cancelled() && needs.plan.outputs.count > 0 }}
    runs-on: ${{ inputs.control-runs-on }}
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - name: Get Loopwright
        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          repository: ${{ job.workflow_repository || inputs.loopwright-repository }}
          ref: ${{ job.workflow_sha || inputs.loopwright-ref }}
          path: .loopwright-action
          persist-credentials: false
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
        uses: ./.loopwright-action
        with:
          command: settle
          artifacts: ${{ runner.temp }}/loopwright
          cancelled: true
