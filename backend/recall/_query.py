"""What a query asks for: its subject, and whose words from when."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from ._blocks import checksum
from ._calendar import Calendar, TimeRange
from ._dates import take_periods
from ._manner import is_romance
from ._matching import stem
from ._terms import TermReader, fold, letters_worth, names_in
from ._word_lists import NAMES

# A whole message can be a query. What it asks tends to be at one of its ends.
_MOST_CHARS = 2000
_MOST_TERMS = 48

_USER = r"\b(?:i|my|mine|dije|yo|mis?|je|j'ai|eu|meu|minha)\b|मैंने|मेर|我|私|ฉัน"
# Not every "you": "can you help" asks for nobody's words.
_TUTOR = r"\b(?:did you|your|yours|dijiste|tus?|vous|voce)\b|आपने|तुमने|你说|你說|您说|あなた"
_WHO_SPOKE = re.compile(
    r"\b(i|you)(?:'ve| have| had)? (?:say|said|tell|told|ask|mention|wr[io]te|explain|g[ai]ve|suggest|recommend)"
)


@dataclass(frozen=True, kw_only=True)
class Query:
    # The query without its dates and its speaker's name, which say nothing of what a message means.
    subject: str
    terms: list[str]
    periods: list[TimeRange]
    # The `metadata["name"]` of the speaker whom it names.
    speaker: str | None
    # True where it asks for the learner's own words ("what did I say"), and False for the tutor's.
    from_user: bool | None
    is_romance: bool | None
    # As a message with this text would have.
    checksum: int


def read_query(text: str, speakers: Iterable[str], calendar: Calendar) -> Query:
    if len(text) > _MOST_CHARS:
        text = f"{text[: _MOST_CHARS // 2]} {text[-_MOST_CHARS // 2 :]}"
    periods, undated = take_periods(fold(text), calendar)
    reader = TermReader()
    names = names_in(text)
    speaker, subject = _take_speaker(undated, speakers, reader, names)
    terms = reader.read(subject) + [name for name in names if name.lower() in subject]
    if not terms and not periods:  # As in "Who is Tim?", where the name is the subject.
        speaker, subject, terms = None, undated, reader.read(undated) + names
        terms = terms or [name.upper() for name in NAMES.split() if name.lower() in re.findall(r"\w+", undated)]
    return Query(
        subject=" ".join(subject.split()),
        terms=sorted({stem(term): term for term in terms}.values(), key=letters_worth, reverse=True)[:_MOST_TERMS],
        periods=[calendar.span(period) for period in periods],
        speaker=speaker,
        from_user=None if speaker else _asks_for_user(undated),
        is_romance=is_romance(text),
        checksum=checksum(text),
    )


def _take_speaker(query: str, speakers: Iterable[str], reader: TermReader, names: list[str]) -> tuple[str | None, str]:
    """The first speaker whom the query names, by any word of their name, and the query without speakers' names."""
    by_word = {}
    for speaker in speakers:
        for word in fold(speaker).split():
            if len(word) > 1 and word in query and (reader.read(word) or word.upper() in names):
                by_word[word] = speaker
    if not by_word:
        return None, query
    named = re.compile(rf"(?<![a-z])({'|'.join(map(re.escape, by_word))})(?:'s)?(?![a-z])")
    first = named.search(query)
    if not first:
        return None, query
    return by_word[first[1]], named.sub(" ", query)


def _asks_for_user(query: str) -> bool | None:
    spoke = _WHO_SPOKE.findall(query)
    if spoke:
        return bool(spoke[-1] == "i")  # The last, as in "can you tell me what I said".
    names_user = re.search(_USER, query) is not None
    names_tutor = re.search(_TUTOR, query) is not None
    return None if names_user == names_tutor else names_user
