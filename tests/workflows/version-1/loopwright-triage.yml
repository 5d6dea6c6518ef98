# Writes a daily report to STATE.md on the branch loopwright/state. Needs no model key.
name: Loopwright triage

on:
  schedule:
    - cron: "17 6 * * *"
  workflow_dispatch:

permissions: {}

jobs:
  triage:
    name: Loopwright triage
    uses: OWNER/REPO/.github/workflows/triage.yml@REF
    permissions:
      contents: write # the state branch
      actions: read
      checks: read
      issues: read
      pull-requests: read
      statuses: read
    with:
      loopwright-repository: OWNER/REPO
      loopwright-ref: REF
