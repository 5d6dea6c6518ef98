version: 1
# What keeps the promises, and what users have stored, changes only by a person's hand.
denylist:
  - src/loopwright/policy/{budget,gate,globs}.py
  - src/loopwright/tasks/{auto_merge,claims}.py
  - src/loopwright/text/secrets.py
  - src/loopwright/workspace/{sandbox,toolchains}.py
  - src/loopwright/ecosystems/**
  - src/loopwright/agents/prompts/**
  - tests/state/version-*/**
  - workflows-templates/**
  - requirements*.lock
  - .ci/**
maxFiles: 15
autoMergeAllowlist: []
