name: setup-uv
description: Like the real one, it changes PATH unless told not to. It also notes that a job has started.
inputs:
  version: {description: ''}
  enable-cache: {description: ''}
  add-problem-matchers: {description: ''}
  working-directory: {description: ''}
outputs:
  uv-path: {description: '', value: '${{ env.RIG }}/uv/uv'}
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        echo "$GITHUB_JOB" >> "$RIG/jobs"
        [ -n "${UV_NO_MODIFY_PATH+set}" ] || echo "$RIG/uv" >> "$GITHUB_PATH"
