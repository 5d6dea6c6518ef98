# Judges each pull request by the gate.yaml of its base branch. Needs no model key.
name: Loopwright gate

on:
  pull_request:
    # "edited" is how a change of base branch arrives.
    types: [opened, reopened, synchronize, edited]

permissions: {}

jobs:
  gate:
    name: Loopwright gate
    uses: OWNER/REPO/.github/workflows/gate.yml@REF
    permissions:
      contents: read
    with:
      loopwright-repository: OWNER/REPO
      loopwright-ref: REF
