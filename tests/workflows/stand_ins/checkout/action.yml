name: checkout
description: Like the real one, it takes the caller when given no repository, and by default one commit.
inputs:
  repository: {description: ''}
  ref: {description: ''}
  path: {description: '', default: .}
  fetch-depth: {description: '', default: '1'}
  persist-credentials: {description: ''}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        REPOSITORY: ${{ inputs.repository || github.repository }}
        REF: ${{ inputs.ref || 'main' }}
        FOLDER: ${{ inputs.path }}
        DEPTH: ${{ inputs.fetch-depth }}
        TOKEN: ${{ github.token }}
      run: |
        mkdir -p "$FOLDER" && cd "$FOLDER"
        [ "$REPOSITORY@$REF" != OWNER/REPO@REF ] || exec cp -a "$RIG/loopwright/." .
        git init --quiet
        git remote add origin "$GITHUB_SERVER_URL/$REPOSITORY.git"
        fetch() { git -c "http.extraHeader=Authorization: token $TOKEN" fetch --quiet "$@"; }
        if [ "$DEPTH" = 0 ]; then fetch origin && fetch origin "$REF"; else fetch --depth="$DEPTH" origin "$REF"; fi
        git checkout --quiet --detach FETCH_HEAD
