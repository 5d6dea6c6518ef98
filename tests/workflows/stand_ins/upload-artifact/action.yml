name: upload-artifact
description: Like the real one, it drops dot files and modes, and refuses a name that is taken.
inputs:
  name: {description: ''}
  path: {description: ''}
  if-no-files-found: {description: '', default: warn}
  overwrite: {description: '', default: 'false'}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        ARTIFACT: ${{ env.RIG }}/artifacts/${{ github.run_id }}/${{ inputs.name }}
        FOLDER: ${{ inputs.path }}
        IF_NONE: ${{ inputs.if-no-files-found }}
        OVERWRITE: ${{ inputs.overwrite }}
      run: |
        files() { (cd "$FOLDER" && find . -type f -not -path '*/.*') 2> /dev/null; }
        [ -n "$(files)" ] || exec test "$IF_NONE" != error
        [ "$OVERWRITE" != true ] || rm -rf "$ARTIFACT"
        mkdir "$ARTIFACT"
        files | while read -r file; do install -D -m 644 "$FOLDER/$file" "$ARTIFACT/$file"; done
