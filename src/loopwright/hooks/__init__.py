"""The loop inside Claude Code: its hooks, over the same policy, state and stages.

`glance` and `transcripts` run before every tool call, and import only the standard library.
"""
