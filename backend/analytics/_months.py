"""Dates whose month is a word, in the languages that schools' tools write."""

import re
from collections import defaultdict
from datetime import date
from functools import cache

# Not Croatian, whose October is the Czech and Polish November.
_LANGUAGES = (
    "af ar bg bn ca cs cy da de el en es es_MX et eu fi fr ga gl he hi hu id is it lt lv ms nb nl pl pt ro ru sk sl "
    "sq sr sv sw ta th tr uk ur"
)
_WORD = re.compile(r"[^\s\d.,/'’-]+")
# 2026年3月2日, 2026년 3월 2일 and 2026. 3. 2.; then 2 tháng 3 2026.
_YEAR_FIRST = re.compile(r"(?P<year>\d{4})[年년.] ?(?P<month>\d\d?)[月월.] ?(?P<day>\d\d?)[日일.]?(?: ?\(.{1,3}\))?")
_VIETNAMESE = re.compile(r"(?:\D+, )?(?P<day>\d\d?) tháng (?P<month>\d\d?),? (?:năm )?(?P<year>\d{4})", re.I)


def date_in_words(text: str) -> date | None:
    """`2 de marzo de 2026`, or `Montag, 2. März 2026`. Raises `ValueError` for a day that the month lacks."""
    if match := _YEAR_FIRST.fullmatch(text) or _VIETNAMESE.fullmatch(text):
        return date(int(match["year"]), int(match["month"]), int(match["day"]))
    numbers = sorted(re.findall(r"\d+", text), key=len)
    if len(numbers) != 2 or len(numbers[1]) != 4:
        return None
    # A weekday comes first, and "mar" is also Tuesday.
    for word in reversed(_WORD.findall(text.casefold())):
        if word in _months():
            return date(int(numbers[1]), _months()[word], int(numbers[0]))
    return None


@cache
def _months() -> dict[str, int]:
    """A word that means different months in different languages is left out."""
    from babel import Locale

    meanings = defaultdict(set)
    for language in _LANGUAGES.split():
        for widths in Locale.parse(language).months.values():
            for month, name in [*widths["wide"].items(), *widths["abbreviated"].items()]:
                word = _WORD.findall(name.casefold())[-1]
                if len(word) > 2:
                    meanings[word].add(month)
    return {word: months.pop() for word, months in meanings.items() if len(months) == 1}
