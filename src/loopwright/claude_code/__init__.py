"""The loop inside Claude Code: its hooks, over the same policy, state and stages.

Most hooks end in `fast_path`, which loads only the standard library.
"""
