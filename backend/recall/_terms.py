"""A text as the terms that it is found by. A change here needs a new `FORMAT` in _blocks.py."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import chain, pairwise

import regex

from ..unicode import normalize
from . import _word_lists as lists

_LONGEST_TERM = 40
_MOST_TERMS = 10_000
_SHORT_WORD = 3

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]"
_PIECE = regex.compile(
    rf"(?P<unspaced>[[{_UNSPACED}]--\p{{P}}]+)"
    rf"|(?P<number>\d+(?:[./:]\d+)+)"
    rf"|(?P<word>{_LETTER}+(?:'{_LETTER}+)?)",
    regex.V1,
)
_SPELT = regex.compile(rf"[{_LETTER}--\p{{N}}]+", regex.V1)
_UNSPACED_LETTER = regex.compile(rf"[{_UNSPACED}]")
_OPERAND = r"(?:\d{1,12}(?:\.\d{1,12})?[a-z]?|[a-z])"
_EXPRESSION = regex.compile(rf"(?<![a-z\d.]){_OPERAND}(?: ?[-+*/^=<>] ?{_OPERAND}){{1,12}}(?![a-z\d])")
_OPERATOR = regex.compile(r"[-+*/^=<>]")
_UNSPACED_STOP = regex.compile(r"\L<words>", words=lists.UNSPACED_STOP_WORDS.split())
_LETTER_WITH_MARKS = regex.compile(r"\P{M}\p{M}*")
_WORD_BY_ITSELF = regex.compile(r"[\p{Han}\p{Hangul}]")
# With the vowel points of Hebrew and Arabic, and the stroke that stretches an Arabic word.
_ACCENTS = regex.compile(r"[\u0300-\u036f[\p{M}&&[\u0591-\u06ff]]\u0640\u200c\u200d]+", regex.V1)
_THOUSANDS_COMMA = regex.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_LATEX_FRACTION = regex.compile(r"\\[dt]?frac\{(\w{1,12})\}\{(\w{1,12})\}")
_ELIDED = regex.compile(r"^(?:[cdjlmnst]|qu)'")
_SIGNS = str.maketrans({"’": "'", "−": "-", "×": "*", "÷": "/", "²": "^2", "³": "^3"})
# Letters that Unicode does not take apart, as they are typed without them.
_PLAIN_LETTERS = str.maketrans(dict(zip("łøđðħŧıəةى", "loddhtieهي", strict=True)) | {"æ": "ae", "œ": "oe", "þ": "th"})
# A Greek letter by itself is a sign too, but for the two that are Greek for "the".
_SIGN = regex.compile(r"[[\p{Sm}\p{Sc}]--\p{ASCII}]|[%°]|(?<!\p{Greek})[[α-ω]--[ηο]](?!\p{Greek})", regex.V1)
_NOT_OF_THE_NAME = regex.compile(r"greek small letter|n-ary|\bsign\b")
_GREEK_LETTERS_NAMES = frozenset(("pi", "mu", "nu", "xi"))
_SHARP_OR_PLUS = regex.compile(r"(?<![\w+])[a-g](?:#|\+\+)(?![a-z])")
_CAPITALISED = regex.compile(
    r"\b(?:\L<initials>|\L<names>(?! \L<others>\b)|(?<=\p{Ll} )\L<inside>)\b(?!['’][^s])",
    initials=lists.INITIALS.split(),
    names=lists.NAMES.split(),
    others=[*lists.AFTER_NO_NAME.split(), "I"],
    inside=lists.NAMES_INSIDE_A_SENTENCE.split(),
)
_MAY_BE_NAMES = frozenset(f"{lists.INITIALS} {lists.NAMES} {lists.NAMES_INSIDE_A_SENTENCE}".split())
_LETTERS = re.compile(r"[^\W\d_]+")


def fold(text: str) -> str:
    """The text without what varies from one typing to the next: case, accents, and the forms of signs."""
    if text.isascii():
        return text.lower()
    apart = normalize("NFKD", text.translate(_SIGNS))
    text = normalize("NFC", _ACCENTS.sub("", apart)).replace("⁄", "/")
    return text.casefold().translate(_PLAIN_LETTERS)


_STOP_WORDS = frozenset(fold(lists.STOP_WORDS).split())


class TermReader:
    """Reads texts as terms. It keeps the words that it has met, so use one for a batch and then let it go."""

    def __init__(self) -> None:
        self._known: dict[str, tuple[str, ...]] = {}

    def read(self, text: str) -> list[str]:
        """Words, numbers, signs, whole expressions, and groups of letters in scripts without spaces; with repeats."""
        names = names_in(text)
        text = fold(text)
        if "frac{" in text:
            text = _LATEX_FRACTION.sub(r"\1/\2", text)
        chunks = text.split()
        for chunk in set(chunks).difference(self._known):
            self._known[chunk] = tuple(_chunk_terms(chunk))
        terms = list(chain.from_iterable(map(self._known.__getitem__, chunks)))
        terms += _expressions(text) + names
        if len(terms) > _MOST_TERMS:
            return _once_each(terms)
        return terms


def names_in(text: str) -> list[str]:
    """The stop words that are written as names, such as "Will" and "IT". As terms they are in capitals."""
    if _MAY_BE_NAMES.isdisjoint(_LETTERS.findall(text)):
        return []
    is_shouted = text.isupper() and len(text.split()) > 1
    return [] if is_shouted else [name.upper() for name in _CAPITALISED.findall(text)]


def is_word(term: str) -> bool:
    """Whether the term is a word, which has other forms and can be misspelt."""
    return _SPELT.fullmatch(term) is not None and not term.isupper()


def letters_worth(term: str) -> float:
    """How much a term says, in letters of an English word. Long words are the rare ones, in every language."""
    if term.isupper() or term in _GREEK_LETTERS_NAMES or term.endswith("#"):
        return max(len(term), _SHORT_WORD)
    if not _UNSPACED_LETTER.match(term):
        return len(term)
    if _WORD_BY_ITSELF.search(term):
        return 2 if len(term) == 1 else 1  # A pair's two halves have been counted already.
    return 1 if len(_LETTER_WITH_MARKS.findall(term)) == 3 else 0.1


def _chunk_terms(chunk: str) -> Iterator[str]:
    yield from _SHARP_OR_PLUS.findall(chunk)
    chunk = _SIGN.sub(_name_of_sign, chunk)
    for piece in _PIECE.finditer(_THOUSANDS_COMMA.sub("", chunk)):
        if piece.lastgroup == "unspaced":
            yield from _letter_groups(piece[0])
        elif piece.lastgroup == "number":
            yield piece[0][:_LONGEST_TERM]
        else:
            word = _ELIDED.sub("", piece[0]).removesuffix("'s")
            if word not in _STOP_WORDS:
                yield word[:_LONGEST_TERM]


def _name_of_sign(sign: regex.Match[str]) -> str:
    """So that "pi" finds π, and "square root" finds √."""
    name = unicodedata.name(sign[0], "").lower().replace("lamda", "lambda")
    return f" {_NOT_OF_THE_NAME.sub('', name)} "


def _letter_groups(run: str) -> Iterator[str]:
    for part in _UNSPACED_STOP.split(run):
        letters = [letter[:4] for letter in _LETTER_WITH_MARKS.findall(part)]
        yield from map("".join, pairwise(letters))
        yield from _WORD_BY_ITSELF.findall(part)
        # An alphabet has so few pairs that any two texts share some.
        for start in range(len(letters) - 2):
            triple = "".join(letters[start : start + 3])
            if not _WORD_BY_ITSELF.search(triple):
                yield triple


def _expressions(text: str) -> list[str]:
    """Each of "2x + 3" and "1/2+1/4" as one term, however it is spaced."""
    if not _OPERATOR.search(text):
        return []
    return [expression.replace(" ", "")[:_LONGEST_TERM] for expression in _EXPRESSION.findall(text)]


def _once_each(terms: list[str]) -> list[str]:
    """A book's worth of terms. Only a dump of data has too many even then, and it keeps both of its ends."""
    different = list(dict.fromkeys(terms))
    if len(different) <= _MOST_TERMS:
        return different
    return different[: _MOST_TERMS // 2] + different[-_MOST_TERMS // 2 :]
