"""A message as the concern rules see it: words, each reduced to one form however it was spelt."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..unicode import normalize

STOP = "."
_PAUSE = ","
_NUMBER = "0"

# Accents, invisible characters, and the Devanagari dot that most writers leave out.
_IGNORED = re.compile("[\u0300-\u036f\u00ad\u200b-\u200f\u2060\ufe0f\ufeff\u093c]")
_ELISION = re.compile(r"\b([cdjlmnst]|qu)['’‘`]")
_APOSTROPHE = re.compile("['’‘`]")
_LETTER = r"(?:[^\W\d_]|[\u0900-\u0963])"
_TOKEN = re.compile(
    rf"""
      (?P<word> {_LETTER} (?: {_LETTER} | [013@$!*]{{1,2}}(?={_LETTER}) | 3\b )*+ )
    | (?P<number> \d++ (?:[.,/]\d++)*+ )
    | (?P<stop> (?<!\.)\.(?!\.) | [!?;।] )
    | (?P<pause> [,:.\n()"“”«»—\u2600-\u27bf\U0001f300-\U0001faff] )
    """,
    re.VERBOSE,
)
_DISGUISES = str.maketrans("013@$!", "oieasi", "*")
_DRAWN_OUT = re.compile(r"([^\s\d.])\1\1+")  # "Dieeee". It also keeps each language's `sounds` linear.
_DOUBLED = re.compile(r"(\S)\1+")


def split_words(text: str) -> list[str]:
    """Lower-case words without accents, with `STOP` after a sentence and a comma at any lesser pause."""
    plain = _IGNORED.sub("", normalize("NFKD", text.replace("´", "'")).casefold())
    plain = _APOSTROPHE.sub("", _ELISION.sub(r"\1 ", plain))
    plain = _DRAWN_OUT.sub(r"\1\1", plain)
    marks = {"stop": STOP, "pause": _PAUSE}
    words = []
    for token in _TOKEN.finditer(plain):
        if token.lastgroup == "word":
            words.append(token[0].translate(_DISGUISES))
        else:
            words.append(marks.get(str(token.lastgroup), token[0]))
    return words


def has_only_numbers(words: list[str]) -> bool:
    """Many answers do. No rule can meet one, since rules read every number as the same."""
    return all(word in (STOP, _PAUSE) or word[0].isdecimal() for word in words)


@dataclass(frozen=True, kw_only=True)
class Passage:
    words: list[str]
    """The last is always `STOP`."""
    pauses: set[int]
    """The places of the words that follow a comma or the like."""
    distinct: frozenset[str]

    def starts_clause(self, place: int) -> bool:
        return place in self.pauses or self.words[place - 1] == STOP

    def ends_clause(self, place: int) -> bool:
        return place in self.pauses or self.words[place] == STOP

    def sentence_around(self, place: int, most: int) -> range:
        """Up to `most` places on each side of this one."""
        first = last = place
        while place - first < most and self.words[first - 1] != STOP:
            first -= 1
        while last - place < most and self.words[last] != STOP:
            last += 1
        return range(first, last)


class Spelling:
    """One language's ways to write the same word. It is applied to rules and messages alike."""

    def __init__(
        self, *, sounds: list[list[str]], same: dict[str, str], often_misspelt: str, letters: str = ""
    ) -> None:
        self._letters = {ord(pair[0]): pair[2:] for pair in letters.split()}
        self._sounds = [(re.compile(written), sound) for written, sound in sounds]
        self._same: dict[str, list[str]] = {}
        for usual, others in same.items():
            self._same |= dict.fromkeys(self._by_sound(_plain(others)), self._by_sound(_plain(usual)))
        self._near_misses = {
            miss: word for word in self._by_sound(_plain(often_misspelt)) for miss in _with_a_letter_dropped(word)
        }
        self._longest = max(map(len, self._near_misses)) + 1
        self._known: set[str] = set()

    def learn(self, texts: list[str]) -> dict[str, tuple[str, ...]]:
        """The form of each of these words from the rules. They are never again taken for another's misspelling."""
        sounds = self._by_sound(_plain(" ".join(texts)))
        self._known.update(sounds)
        return {text: tuple(self._same.get(sound, [sound])) for text, sound in zip(texts, sounds, strict=True)}

    def passage(self, words: list[str]) -> Passage:
        distinct = list(set(words))
        forms = dict(zip(distinct, map(self._form, self._by_sound(distinct)), strict=True))
        reduced: list[str] = []
        pauses = set()
        for word in words:
            if word == _PAUSE:
                pauses.add(len(reduced))
            else:
                reduced += forms[word]
        return Passage(words=[*reduced, STOP], pauses=pauses, distinct=frozenset(reduced))

    def _by_sound(self, words: list[str]) -> list[str]:
        text = " ".join(words).translate(self._letters)
        for written, sound in self._sounds:
            text = written.sub(sound, text)
        return _DOUBLED.sub(r"\1", text).split(" ") if words else []

    def _form(self, sound: str) -> list[str]:
        if sound in self._same:
            return self._same[sound]
        if sound[:1].isdigit():
            return [_NUMBER]
        if sound not in self._known and 5 <= len(sound) <= self._longest:
            for miss in _with_a_letter_dropped(sound):
                if miss in self._near_misses and self._near_misses[miss][0] == sound[0]:
                    return [self._near_misses[miss]]
        return [sound]


def _plain(text: str) -> list[str]:
    return _IGNORED.sub("", normalize("NFKD", text)).split()


def _with_a_letter_dropped(word: str) -> Iterator[str]:
    """The word too. Two words share one of these if a letter was added, lost, changed or swapped."""
    yield word
    for place in range(len(word)):
        yield word[:place] + word[place + 1 :]
