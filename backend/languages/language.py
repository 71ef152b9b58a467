"""Reading a language's file: the patterns and words that rules look for, and the texts that are shown."""

import re
import tomllib
from collections.abc import Callable, Iterable
from functools import cache, cached_property, lru_cache
from importlib.resources import files
from typing import Any, Literal

from ..maths.requirements import Notation
from ..unicode import normalize

# Python's \w leaves out Devanagari's vowel signs.
LETTER = r"[\w\u0900-\u0963]"
WORD_START, WORD_END = rf"(?<!{LETTER})", rf"(?!{LETTER})"
_FOLDER = files(__package__)


@lru_cache(maxsize=4096)
def _fold_letter(letter: str) -> str:
    decomposed = normalize("NFD", letter.lower())
    base, marks = decomposed[0], decomposed[1:]
    is_accented = all("\u0300" <= mark <= "\u036f" for mark in marks) and base.isalpha()
    return base if is_accented else letter


def fold(text: str) -> str:
    """In lower case and without accents, letter for letter, so that a place in it is the same place in `text`."""
    return text.lower() if text.isascii() else "".join(map(_fold_letter, text))


def without_dots(text: str) -> str:
    """Hindi is typed with and without the dot under a letter, and with either sign for a nasal vowel."""
    return text.replace("\u093c", "").replace("\u0901", "\u0902")


def words_in(text: str) -> list[str]:
    return re.findall(f"{LETTER}+", fold(text))


def substitute(pattern: re.Pattern[str], replacement: Callable[[re.Match[str]], str], text: str) -> str:
    """As `re.sub`, for a pattern that is matched against the folded text."""
    pieces, end = [], 0
    for match in pattern.finditer(fold(text)):
        pieces += [text[end : match.start()], replacement(match)]
        end = match.end()
    return "".join(pieces) + text[end:]


@cache
def known_codes() -> tuple[str, ...]:
    return tuple(sorted(file.name.removesuffix(".toml") for file in _FOLDER.iterdir() if file.name.endswith(".toml")))


def _file_text(code: str) -> str:
    return (_FOLDER / f"{code}.toml").read_text(encoding="utf-8")


@cache
def _read_file(code: str) -> dict[str, Any]:
    """Without accents, as the text that it is matched against is."""
    text = without_dots(_file_text(code))
    return tomllib.loads("".join(letter if letter.isascii() else _fold_letter(letter) for letter in text))


@cache
def _read_as_written(code: str) -> dict[str, Any]:
    return tomllib.loads(_file_text(code))


def known_or_english(code: str) -> str:
    """The code of the file that serves a language such as `pt-BR`."""
    main = main_code(code)
    return main if main in known_codes() else "en"


def texts(section: Literal["labels", "page", "tutor"], code: str) -> dict[str, str]:
    """What is shown to people, by name. A language that has no file gets English."""
    found: dict[str, str] = _read_as_written(known_or_english(code)).get(section, {})
    return found


def date_words(code: str) -> dict[str, Any]:
    """A language's `[dates]`, as written, with its number words among the `counts`."""
    file = _read_as_written(code)
    return {**file["dates"], "counts": file["numbers"] | file["dates"]["counts"]}


class Language:
    """One language's file, with English's behind it. A language with no file has English's alone."""

    def __init__(self, code: str) -> None:
        self.is_known = code in known_codes()
        own = _read_file(code) if self.is_known else {}
        self._own = own
        self._files = [_read_file("en")] if code == "en" else [own, _read_file("en")]
        self.word_list: str | None = own.get("word_list")
        self._patterns: dict[tuple[str, str], re.Pattern[str]] = {}
        self._words: dict[str, frozenset[str]] = {}

    def _entries(self, section: str, name: str) -> list[Any]:
        return [file[section][name] for file in self._files if name in file.get(section, {})]

    def phrase(self, name: str, section: str = "phrases") -> str:
        """A pattern for any of the phrases with this name."""
        either = "|".join(phrase for phrases in self._entries(section, name) for phrase in phrases)
        guards = "".join(f"(?!{word}{WORD_END})" for word in self._own.get("false_friends", "").split())
        return f"(?:{guards}(?:{either}))"

    def pattern(self, name: str, shape: str = f"{WORD_START}%s{WORD_END}", section: str = "phrases") -> re.Pattern[str]:
        """The phrases, compiled at the `%s` of `shape`."""
        if (f"{section}.{name}", shape) not in self._patterns:
            self._patterns[f"{section}.{name}", shape] = re.compile(shape.replace("%s", self.phrase(name, section)))
        return self._patterns[f"{section}.{name}", shape]

    def has(self, name: str, text: str) -> bool:
        return bool(self.pattern(name).search(fold(text)))

    def is_just(self, name: str, text: str) -> bool:
        return bool(self.pattern(name).fullmatch(fold(text)))

    def opens_with(self, name: str, plain: str) -> bool:
        return bool(self.pattern(name, "%s(?: |$)").match(plain))

    def without_opening(self, name: str, plain: str) -> str:
        return self.pattern(name, "^(?:%s )+").sub("", plain)

    def asks(self, prompt: str) -> frozenset[str]:
        names = {name for file in self._files for name in file.get("asks", {})}
        folded = fold(prompt)
        return frozenset(name for name in names if self.pattern(name, section="asks").search(folded))

    def words(self, *names: str) -> frozenset[str]:
        """The words that are listed under any of these names."""
        key = " ".join(names)
        if key not in self._words:
            lines = [line for name in names for line in self._entries("words", name)]
            self._words[key] = frozenset(" ".join(lines).split())
        return self._words[key]

    def groups(self, name: str) -> list[frozenset[str]]:
        """Lines of words, or of parts of words, that belong together."""
        lines = [line for lines in self._entries("words", name) for line in lines]
        return [frozenset(part.strip("-") for part in line.split()) for line in lines]

    def table(self, name: str) -> dict[str, Any]:
        return {word: value for file in reversed(self._files) for word, value in file.get(name, {}).items()}

    @cached_property
    def notation(self) -> Notation:
        return Notation(
            decimal_comma=self._own.get("decimal_comma", False),
            dot_groups_thousands=self._own.get("dot_groups_thousands", False),
            joiners=f"{self.phrase('and')}|{self.phrase('or')}",
        )

    @cached_property
    def rewrites(self) -> list[tuple[re.Pattern[str], str]]:
        # A match may begin or end with a space or a figure, but not inside a word.
        edge = r"(?:(?<![^\W\d])|(?![^\W\d]))(?<![\u0900-\u0963](?=[\u0900-\u0963]))"
        pairs = [pair for file in self._files for pair in file.get("rewrites", ())]
        return [(re.compile(f"{edge}(?:{pattern}){edge}"), signs) for pattern, signs in pairs]

    @cached_property
    def spellings(self) -> list[tuple[re.Pattern[str], str]]:
        pairs = [pair for pairs in self._entries("words", "spellings") for pair in pairs]
        return [(re.compile(pattern), spelling) for pattern, spelling in pairs]


def any_of(words: Iterable[str]) -> str:
    """A pattern for these words, which prefers the longest."""
    return "(?:" + ("|".join(map(re.escape, sorted(words, key=len, reverse=True))) or "(?!)") + ")"


def main_code(code: str) -> str:
    """`pt` for `pt-BR`."""
    return re.split("[-_]", code)[0].lower()


def load_language(code: str) -> Language:
    """By a code such as `pt` or `pt-BR`."""
    main = main_code(code)
    return _language(main if main in known_codes() else "")


@cache
def _language(code: str) -> Language:
    return Language(code)
