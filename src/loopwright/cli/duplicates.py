"""loopwright duplicates."""

import json

import click

from loopwright.analysis.duplicates import BugReport, candidates
from loopwright.cli.support.files import FILE, opened, print_json
from loopwright.errors import LoopError

_FORMAT = 'Write one report a line, oldest first, in UTF-8: {"id": 1, "title": "...", "body": "..."}'


@click.command()
@click.option("--from", "source", required=True, type=FILE, help="JSON lines of id, title and body.")
@click.option("--top", default=5, show_default=True, type=click.IntRange(min=1), help="The most to offer.")
@click.option("--json", is_flag=True, expose_value=False, help="The output is always JSON.")
def command(source: str, top: int) -> None:
    """Offer earlier reports that each report may repeat. Prints one JSON line a report.

    Reports come oldest first. The file may be gzipped, or `-` for standard input.
    """
    for id_, offered in candidates(_read(source), top).items():
        print_json(
            {
                "id": id_,
                "candidates": [each.id for each in offered],
                "scores": [each.score for each in offered],
            }
        )


def _read(source: str) -> list[BugReport[int | str]]:
    reports = []
    first_seen: dict[int | str, int] = {}
    with opened(source) as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            report = _report(line, f"{source}:{number}")
            if (first := first_seen.setdefault(report.id, number)) != number:
                raise LoopError(
                    f"{source}:{number}: the id {report.id!r} is also on line {first}.",
                    "Give each report its own id.",
                )
            reports.append(report)
    return reports


def _report(line: bytes, place: str) -> BugReport[int | str]:
    try:
        row = json.loads(line.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise LoopError(f"{place}: this line is not UTF-8.", "Save the file as UTF-8.") from None
    except json.JSONDecodeError as error:
        raise LoopError(f"{place}: this is not JSON. {error.msg}, column {error.pos + 1}.", _FORMAT) from None
    except (RecursionError, ValueError):
        raise LoopError(f"{place}: a value is too long or too deeply nested.", _FORMAT) from None
    if not isinstance(row, dict):
        raise LoopError(f"{place}: this is not a JSON object.", _FORMAT)
    if type(row.get("id")) not in (int, str):
        raise LoopError(f"{place}: `id` must be a whole number or text.", _FORMAT)
    if not isinstance(row.get("title"), str):
        raise LoopError(f"{place}: `title` must be text.", _FORMAT)
    if not isinstance(row.get("body"), str | None):
        raise LoopError(f"{place}: `body` must be text or null.", _FORMAT)
    return BugReport(row["id"], row["title"], row.get("body") or "")
