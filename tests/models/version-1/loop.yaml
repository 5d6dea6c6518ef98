version: 1
repo: acme/app
setup: ["pip install -e '.[test]'"]
setup_secrets: [INDEX_PASSWORD]
verify:
  - ruff check .
  - run: python -m pytest --junitxml={junit}
    only: python -m pytest --junitxml={junit} {tests}
    ratchet: "warning:"
  - {run: mvn -o test, cwd: server, paths: ["server/**"], timeout: 20m, reports: "target/surefire-reports/*.xml"}
proof: {tests: ["checks/**"], source: ["src/testing/**"], time_limit: 5m}
services:
  - redis-server
  - {run: postgres -D "$HOME/db", ready: pg_isready, timeout: 90s}
env: {PATH: "$HOME/venv/bin:$PATH"}
sandbox: {read: [/opt/fixtures]}
budget: {task_usd: 1.5, day_usd: 12, month_usd: 80, open_pulls: 3, day_minutes: 240}
prices:
  hosted-model: {input: 3, output: 15, cache_write: 3.75, cache_read: 0.3}
attempts: 2
parallel: 3
agents:
  designer: {engine: none}
  maker: {engine: command, command: other-agent --yes, network: true, secrets: [OTHER_KEY], timeout: 45m}
  checker: {engine: anthropic, provider: bedrock, model: hosted-model, effort: high, max_turns: 20}
  reporter: {engine: claude-code}
loops:
  daily-triage: {cron: "17 6 * * 1-5", timezone: Europe/Berlin, level: L1, ask_model: true}
  issue-queue: {every: 30m, level: L3, budget: {task_usd: 1, day_usd: 4, month_usd: 40, day_runs: 6}}
  ci-sweeper: {every: auto, level: L2, branches: ["release/*"]}
  pr-babysitter: {every: 2 hours}
  dependency-sweeper: {level: L2}
  changelog-drafter: {every: 1w}
  post-merge-cleanup: {level: L0}
  issue-triage: {level: L2, labels: [bug]}
  optimize: {every: 1w}
  links: {prompt: Find dead links in the docs.}
  release-check: {file: .loopwright/release-check.md}
required_checks: [test]
state_md: default-branch
