"""The program's entry. Claude Code asks a hook before every tool call, so most of those end here."""

import io
import sys


def main() -> None:
    if sys.argv[1:] == ["hook", "pre-tool-use"]:
        from loopwright.hooks.glance import is_plainly_allowed

        event = sys.stdin.buffer.read()
        if is_plainly_allowed(event):
            return
        sys.stdin = io.TextIOWrapper(io.BytesIO(event))
    from loopwright import cli

    cli.main()


if __name__ == "__main__":
    main()
