"""Names of tests, files and commands, and numbers, inside a sentence."""

from collections.abc import Iterable


def listed(names: Iterable[str], most: int = 3) -> str:
    quoted = [f"`{' '.join(name.replace('`', ' ').split())[:110]}`" for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most} more" if quoted[most:] else "")


def figure(value: float) -> str:
    return f"{value:,.12g}"
