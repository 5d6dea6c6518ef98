name: setup-python
description: Like the real one, it puts a folder of the tool cache first on PATH.
inputs:
  python-version: {description: ''}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        VERSION: ${{ inputs.python-version }}
      run: |
        bin=$RUNNER_TOOL_CACHE/python/$GITHUB_JOB && mkdir -p "$bin"
        printf '#!/bin/sh\necho "stand-in %s"\n' "$VERSION" > "$bin/python3"
        chmod +x "$bin/python3"
        echo "$bin" >> "$GITHUB_PATH"
