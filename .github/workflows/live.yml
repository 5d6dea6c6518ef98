# One capped task on a scratch repository, with a real model. See docs/verification.md.
name: Live smoke test

on:
  workflow_dispatch:
    inputs:
      repository:
        description: The scratch repository, as OWNER/NAME
        type: string
        required: true

permissions: {}

jobs:
  smoke:
    name: Issue to pull request
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Prepare the sandbox
        run: |
          sudo apt-get update -qq
          sudo apt-get install -qq --no-install-recommends bubblewrap
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install Loopwright
        run: make .venv/installed
      - name: Run the task
        env:
          LOOPWRIGHT_LIVE_REPO: ${{ inputs.repository }}
          LOOPWRIGHT_LIVE_TOKEN: ${{ secrets.LOOPWRIGHT_LIVE_TOKEN }}
          LOOPWRIGHT_LIVE_KEY: ${{ secrets.LOOPWRIGHT_LIVE_KEY }}
        # With exec, the signal of a cancellation reaches the test, which then cleans up.
        run: exec .venv/bin/python -m tests.live.smoke
