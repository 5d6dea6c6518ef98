name: download-artifact
description: Like the real one, it succeeds with no match, and gives a single match no folder of its own.
inputs:
  pattern: {description: ''}
  path: {description: ''}
  merge-multiple: {description: '', default: 'false'}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        PATTERN: ${{ inputs.pattern }}
        FOLDER: ${{ inputs.path }}
        MERGE: ${{ inputs.merge-multiple }}
      run: |
        mapfile -t found < <(find "$RIG/artifacts/$GITHUB_RUN_ID" -mindepth 1 -maxdepth 1 -name "$PATTERN")
        for artifact in "${found[@]}"; do
          into=$FOLDER
          [ "$MERGE" = true ] || [ "${#found[@]}" = 1 ] || into=$FOLDER/${artifact##*/}
          mkdir -p "$into" && cp -r "$artifact/." "$into"
        done
