# Judges each pull request by the gate.yaml of its base branch. Needs no model key.
name: Loopwright gate

on:
  pull_request:
    # "edited" is how a change of base branch arrives. The label gate:approved clears one commit.
    types: [opened, reopened, synchronize, edited, labeled, unlabeled]

permissions: {}

jobs:
  gate:
    name: Loopwright gate
    uses: ./.github/workflows/gate.yml
    permissions:
      actions: read
      contents: read
      pull-requests: read
    with:
      # The loop's own pull requests fail when refused. People's get advice, unless this is true.
      enforce: false
      # true also runs the tests with and without the change, as `loopwright prove` does.
      prove: false
      loopwright-repository: ${{ github.repository }}
      loopwright-ref: ${{ github.sha }}
