name: Loopwright
description: Run one stage of a maintenance loop, the gate or the proof, in a private Python environment.
branding:
  icon: refresh-cw
  color: gray-dark

inputs:
  command:
    description: One of plan, make, check, settle, gate, prove and report.
    required: true
  task:
    description: For make and check, an id from plan's `tasks`.
  loop:
    description: For plan and settle, run only this loop.
  issue:
    description: For plan and settle, work on this issue alone.
  chain:
    description: For plan and settle, how many runs led straight to this one.
  dry-run:
    description: For plan, `true` shows what would be done and changes nothing.
  report-only:
    description: For plan, `true` holds every loop to L1.
  cancelled:
    description: For settle, `true` records the spend, and neither publishes nor starts another run.
  artifacts:
    description: For the stages, the folder through which they exchange files.
  base:
    description: For gate and prove, the revision whose gate.yaml and loop.yaml judge the change.
  head:
    description: For gate and prove, the revision to judge.
  enforce:
    description: For gate and prove, `true` fails people's pull requests too, and not only the loop's.
  html:
    description: For report, a file to write the web page to.
  working-directory:
    description: Where the command runs. For gate and prove, a clone that holds both revisions.
    default: .
  github-token:
    description: The token with which to read the repository and, in plan and settle, to write to it.
    default: ${{ github.token }}
  anthropic-api-key:
    description: For make and check, the model key.
  anthropic-base-url:
    description: For make and check, another address for the Messages API.
  claude-code:
    description: For make and check, `true` installs Claude Code and puts it on PATH.
  claude-code-oauth-token:
    description: For make and check, a token for Claude Code in place of the model key.
  agent-secrets:
    description: For make and check, NAME=value lines for OIDC, a cloud, or a command's `secrets`.
  setup-secrets:
    description: For make and check, NAME=value lines for the `setup_secrets` of loop.yaml.
  publish-token:
    description: For plan and settle, a token that pushes work branches and opens pull requests.
  app-id:
    description: For plan and settle, the id of a GitHub App that publishes in place of that token.
  app-private-key:
    description: For plan and settle, that App's private key.
  slack-webhook:
    description: For plan and settle, a Slack webhook that hears when it becomes a person's turn.

outputs:
  tasks:
    description: From plan, a JSON list of the tasks that it claimed.
    value: ${{ steps.run.outputs.tasks }}
  count:
    description: From plan, how many tasks it claimed.
    value: ${{ steps.run.outputs.count }}
  patch:
    description: From make, `true` if it left a patch to check. Otherwise it is empty.
    value: ${{ steps.run.outputs.patch }}

runs:
  using: composite
  steps:
    - name: Get uv
      id: uv
      uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
      env:
        UV_NO_MODIFY_PATH: "1"
      with:
        version: 0.12.4 # The newest whose checksum this setup-uv holds. It skips the check for any other.
        enable-cache: false
        add-problem-matchers: false
        # Elsewhere it would read the caller's uv.toml and pyproject.toml.
        working-directory: ${{ github.action_path }}

    - name: Install Loopwright
      id: install
      shell: bash
      env:
        LOOPWRIGHT_UV: ${{ steps.uv.outputs.uv-path }}
        LOOPWRIGHT_SOURCE: ${{ github.action_path }}
      run: |
        # The caller's settings and interpreters are for the caller's project.
        for name in ${!UV_*} ${!PYTHON*} VIRTUAL_ENV CONDA_PREFIX; do unset "$name"; done
        PATH=/usr/bin:/bin
        private=$(mktemp -d "$RUNNER_TEMP/loopwright-action.XXXXXX")
        export UV_NO_CONFIG=1 UV_CACHE_DIR="$private/cache" UV_PYTHON_INSTALL_DIR="$private/python"
        cd "$private"
        "$LOOPWRIGHT_UV" venv --quiet --no-project --python '>=3.11,<3.15' venv
        "$LOOPWRIGHT_UV" pip install --quiet --python venv --no-build --require-hashes \
          --requirements "$LOOPWRIGHT_SOURCE/requirements.lock"
        packages=(venv/lib/python*/site-packages)
        echo "$LOOPWRIGHT_SOURCE/src" > "${packages[0]}/loopwright.pth"
        echo "python=$private/venv/bin/python" >> "$GITHUB_OUTPUT"

    # A self-hosted machine outlives the job, so its packages and kernel settings are left to its owner.
    - name: Prepare the sandbox
      if: >-
        (inputs.command == 'make' || inputs.command == 'check' || inputs.command == 'prove')
        && runner.os == 'Linux' && runner.environment == 'github-hosted'
      shell: bash
      run: |
        get_bubblewrap() { sudo -n apt-get install -qq --no-install-recommends bubblewrap; }
        # With `sandbox: none` the stage needs neither. Otherwise it fails and says what is missing.
        command -v bwrap || get_bubblewrap || { sudo -n apt-get update -qq && get_bubblewrap; } ||
          echo "::warning::bubblewrap could not be installed."
        restriction=kernel.apparmor_restrict_unprivileged_userns
        [ "$(sysctl -n "$restriction" 2> /dev/null)" != 1 ] || sudo -n sysctl -w "$restriction=0" ||
          echo "::warning::AppArmor's restriction on user namespaces could not be lifted."

    # The version is exact, as are those of its only dependencies, the binaries. No input names the folder.
    - name: Install Claude Code
      if: inputs.claude-code == 'true'
      shell: bash
      run: | # zizmor: ignore[github-env,adhoc-packages]
        cd "$(mktemp -d "$RUNNER_TEMP/loopwright-claude.XXXXXX")"
        npm install --silent --no-save --ignore-scripts --prefix . @anthropic-ai/claude-code@2.1.358
        programs=("$PWD"/node_modules/@anthropic-ai/claude-code-*/claude)
        dirname "${programs[0]}" >> "$GITHUB_PATH"

    - name: Run Loopwright
      id: run
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        LOOPWRIGHT_PYTHON: ${{ steps.install.outputs.python }}
        LOOPWRIGHT_INPUT_COMMAND: ${{ inputs.command }}
        LOOPWRIGHT_INPUT_TASK: ${{ inputs.task }}
        LOOPWRIGHT_INPUT_LOOP: ${{ inputs.loop }}
        LOOPWRIGHT_INPUT_ISSUE: ${{ inputs.issue }}
        LOOPWRIGHT_INPUT_CHAIN: ${{ inputs.chain }}
        LOOPWRIGHT_INPUT_DRY_RUN: ${{ inputs.dry-run }}
        LOOPWRIGHT_INPUT_REPORT_ONLY: ${{ inputs.report-only }}
        LOOPWRIGHT_INPUT_CANCELLED: ${{ inputs.cancelled }}
        LOOPWRIGHT_INPUT_ARTIFACTS: ${{ inputs.artifacts }}
        LOOPWRIGHT_INPUT_BASE: ${{ inputs.base }}
        LOOPWRIGHT_INPUT_HEAD: ${{ inputs.head }}
        LOOPWRIGHT_INPUT_ENFORCE: ${{ inputs.enforce }}
        LOOPWRIGHT_INPUT_HTML: ${{ inputs.html }}
        GITHUB_TOKEN: ${{ inputs.github-token }}
        ANTHROPIC_API_KEY: ${{ inputs.anthropic-api-key }}
        ANTHROPIC_BASE_URL: ${{ inputs.anthropic-base-url }}
        CLAUDE_CODE_OAUTH_TOKEN: ${{ inputs.claude-code-oauth-token }}
        LOOPWRIGHT_AGENT_SECRETS: ${{ inputs.agent-secrets }}
        LOOPWRIGHT_SETUP_SECRETS: ${{ inputs.setup-secrets }}
        LOOPWRIGHT_PUBLISH_TOKEN: ${{ inputs.publish-token }}
        LOOPWRIGHT_APP_ID: ${{ inputs.app-id }}
        LOOPWRIGHT_APP_KEY: ${{ inputs.app-private-key }}
        LOOPWRIGHT_SLACK_WEBHOOK: ${{ inputs.slack-webhook }}
      # With exec, the signal of a cancellation reaches the stage, which then records its spend.
      run: exec "$LOOPWRIGHT_PYTHON" -I -m loopwright stage from-inputs
