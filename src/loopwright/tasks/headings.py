"""The headings that mean something in a task, in the words that people use for them."""

import re
import unicodedata
from functools import lru_cache

from loopwright.models.tasks import Headings

_USUAL = {
    "criteria": (
        "acceptance criteri(?:a|on)",
        "(?:受け?入れ?|受領|検収|完了|合格|達成)の?(?:基準|条件)|完了の?定義|アクセプタンス ?クライテリア",
        "(?:[验驗]收|接受|完成)的?(?:[标標][准準]|[条條]件|[准準][则則]|要求|定[义義])",
    ),
    "human_checks": (
        "human checks?",
        "(?:人間?|人手|手動|目視)(?:による|での|で|の)?(?:確認|チェック|検証|テスト)(?:事項|項目)?",
        "(?:人工|手工|手[动動])(?:[检檢]查|[验驗][证證收]|[确確][认認]|[测測][试試])(?:[项項]目?|清[单單])?",
    ),
    "paths": ("paths?",),
    "base": ("base branch",),
}
SECTIONS = tuple(_USUAL)
_NUMBERING = r"(?:(?:\d{1,2}|[一二三四五六七八九十]) )*"


def plain_title(heading: str) -> str:
    """A heading's words, without case, punctuation, full-width forms and what stands in parentheses."""
    text = re.sub(r"\([^()]*\)", "", unicodedata.normalize("NFKC", heading))
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def section_named(title: str, own: Headings | None) -> str | None:
    """Which of `SECTIONS` a plain title starts."""
    names = (tuple(own.criteria), tuple(own.human_checks)) if own else ((), ())
    return next((key for key, pattern in _patterns(*names).items() if pattern.fullmatch(title)), None)


@lru_cache(maxsize=8)
def _patterns(criteria: tuple[str, ...], human_checks: tuple[str, ...]) -> dict[str, re.Pattern[str]]:
    own, patterns = {"criteria": criteria, "human_checks": human_checks}, {}
    for key, usual in _USUAL.items():
        added = (re.escape(title) for title in map(plain_title, own.get(key, ())) if title)
        name = f"(?:{'|'.join([*usual, *added])})"
        # A heading may say the same in two languages.
        patterns[key] = re.compile(f"{_NUMBERING}{name}(?: ?{name})?")
    return patterns
