"""The loop inside Claude Code: its hooks, over the same policy, state and stages.

Most hooks end in `glance`. It and what it imports load only the standard library.
"""
