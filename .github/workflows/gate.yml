# Judges a pull request by the gate.yaml of its base branch. Only the proof runs the pull request's code.
name: Loopwright gate

on:
  workflow_call:
    inputs:
      enforce:
        description: Fail people's pull requests too. The loop's own are always held to the gate.
        type: boolean
        default: false
      prove:
        description: Also run the proof, with the base branch's loop.yaml.
        type: boolean
        default: false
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

jobs:
  gate:
    name: Loopwright gate
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 15
    permissions:
      actions: read
      contents: read
      pull-requests: read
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
      - name: Get the pull request
        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          path: pull-request
          fetch-depth: 0
          persist-credentials: false
      - name: Judge
        uses: ./.loopwright-action
        with:
          command: gate
          working-directory: pull-request
          # The branch as it is now, so that a re-run obeys a policy that has changed since.
          base: ${{ github.base_ref && format('refs/remotes/origin/{0}', github.base_ref) }}
          head: ${{ github.event.pull_request.head.sha }}
          enforce: ${{ inputs.enforce }}

  proof:
    name: Loopwright proof
    if: ${{ inputs.prove }}
    runs-on: ${{ inputs.runs-on }}
    timeout-minutes: 120
    permissions:
      actions: read
      contents: read
      pull-requests: read
    steps:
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
      - name: Get the pull request
        uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          path: pull-request
          fetch-depth: 0
          persist-credentials: false
      - name: Prove
        uses: ./.loopwright-action
        with:
          command: prove
          working-directory: pull-request
          base: ${{ github.base_ref && format('refs/remotes/origin/{0}', github.base_ref) }}
          head: ${{ github.event.pull_request.head.sha }}
          enforce: ${{ inputs.enforce }}
