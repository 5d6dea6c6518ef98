# yaml-language-server: $schema=schemas/loop.schema.json
version: 1
# The tests make sandboxes and namespaces of their own, so only the static checks run in the loop's.
setup:
  - make .venv/installed
verify:
  - .venv/bin/ruff check .
  - .venv/bin/mypy
  - .venv/bin/lint-imports
loops:
  daily-triage:
  ci-sweeper:
  issue-triage:
