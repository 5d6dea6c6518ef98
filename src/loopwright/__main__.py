"""The program's entry. Claude Code asks a hook before every tool call, so most of those end here."""

import io
import os
import sys


def main() -> None:
    if len(sys.argv) == 3 and sys.argv[1] == "hook":
        from loopwright.claude_code.fast_path import FAST_PATHS, is_enough

        if sys.argv[2] in FAST_PATHS:
            event = sys.stdin.buffer.read()
            if is_enough(sys.argv[2], event):
                # Nothing is left to flush, and taking the modules down is a good part of the time.
                os._exit(0)
            sys.stdin = io.TextIOWrapper(io.BytesIO(event), encoding="utf-8")
    from loopwright import cli

    cli.main()


if __name__ == "__main__":
    main()
