"""The Markdown templates. Every value is escaped unless a filter has already made it safe."""

from functools import cache

import jinja2

from loopwright.render import markdown

MAX_BODY_CHARACTERS = 60_000
"""The longest page. GitHub refuses a body of 65,536 characters."""


def dollars(usd: float) -> markdown.Markdown:
    return markdown.Markdown(f"${usd:.2f}" if usd >= 0.01 or not usd else "under $0.01")


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        undefined=jinja2.StrictUndefined,
        finalize=markdown.inline,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "cell": markdown.cell,
        "diff": markdown.diff,
        "dollars": dollars,
        "fenced": markdown.fenced,
        "link": markdown.link,
        "patch": lambda text: markdown.verbatim(text.removesuffix("\n"), "diff"),
        "quoted": markdown.quoted,
    }
    return environment


def page(name: str, **values: object) -> str:
    text = _templates().get_template(f"{name}.md.j2").render(values).strip()
    if len(text) > MAX_BODY_CHARACTERS:
        whole_lines = text[:MAX_BODY_CHARACTERS].rpartition("\n")[0]
        text = f"{whole_lines}\n\n*Cut here for length. STATE.md and the run's artifacts have the rest.*"
    return f"{text}\n"
