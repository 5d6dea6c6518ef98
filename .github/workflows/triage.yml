# One job that writes STATE.md. It holds every loop to L1, and takes no secret.
name: Loopwright triage

on:
  workflow_call:
    inputs:
      runs-on:
        description: The runner's label.
        type: string
        default: ubuntu-24.04
      loopwright-repository:
        description: Where Loopwright lives, for runners that do not tell a job its own workflow.
        type: string
      loopwright-ref:
        description: The ref at which the caller uses this workflow, for the same runners.
        type: string

permissions: {}

env:
  LOOPWRIGHT_DISABLE: ${{ vars.LOOPWRIGHT_DISABLE }}

jobs:
  triage:
    name: Loopwright report
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 15
    permissions:
      actions: read
      checks: read
      contents: write
      issues: read
      pull-requests: read
      statuses: read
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
      - name: Report
        uses: ./.loopwright-action
        with:
          command: plan
          report-only: true
