"""Comparing words with a key that is a term, a name, a formula or a sentence.

A small word between or after the key's words must be typed (`x is None`, `order by`), unless an article or a full stop
shows that the words are prose. A preposition may not move, and "by" or "from" may not be put in or left out between two
words.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import eq

from ..languages.language import WORD_END, WORD_START, Language, fold, words_in
from ..maths.findings import Finding, best, same_if
from ..maths.text import comparable
from ._figures import in_figures
from ._grammar import is_close_enough
from ._other_words import judge_other_words
from ._prompt import Prompt
from ._signs import adds_signs, has_signs, tokens
from ._spelling import are_forms, are_listed_together, is_typo, standard

# The name of a language's words for each operation, and its sign.
_OPERATIONS = {"times": r"\*| x[ -]", "over": "/", "minus": " - "}
_MOST_WORDS = 60
_LONGEST_TERM = 3


@dataclass(frozen=True, kw_only=True)
class _Pairing:
    """Which of the learner's words stand for which of the key's."""

    # For each word that was matched, in the order typed, its place in the key.
    places: list[int]
    # The key's words that were matched, the typed words that were not, and the key's that were not.
    found: list[str]
    extra: list[str]
    missing: list[str]
    has_typo: bool


def _words(text: str, language: Language) -> list[str]:
    text = re.sub(r"(?i)(?<=\w)'s\b", "", text.replace("&", " and "))
    text = re.sub(r"(?<=\b[^\W\d])\.(?=[^\W\d]\b)", "", text)  # U.S.A.
    text = re.sub(r"(?i)(?<=\w )i\b(?! think| guess)", "1", text)
    text = language.pattern("remainder", r"(?<=\d) ?%s\.? ?(?=\d)").sub(" r ", text)
    as_typed, words = words_in(text), words_in(in_figures(text, language))
    # The "un" of "un herbivore" is an article, and no number.
    if len(words) > 1 and words[1:2] == as_typed[1:2] and as_typed[0] in language.words("small"):
        words[0] = as_typed[0]
    return [standard(word, language) for word in words]


def content(words: list[str], language: Language, kept: frozenset[str] = frozenset()) -> list[str]:
    """Without small words, unless there is nothing else. The "a" of "vitamin A" is no small word."""
    small = language.words("small", "prepositions") - kept
    return [word for word in words if fold(word) not in small] or words


def is_sentence(key: str, language: Language) -> bool:
    """Whether the key says something that other words could say as well."""
    words = words_in(key)
    telling = content(words, language)
    is_a_name = all(word[0].isupper() for word in key.split() if fold(word) in telling)
    if is_a_name:
        return False
    return len(telling) > _LONGEST_TERM or len(words) - len(telling) > 1 or (key.endswith(".") and len(words) > 2)


def compare_words(typed: str, key: str, prompt: Prompt) -> Finding:
    if max(len(words_in(typed)), len(words_in(key))) > _MOST_WORDS:
        return Finding.OTHER_WORDS
    if tokens(typed) == tokens(key):
        return Finding.SAME
    given, wanted = (_as_formula(text, prompt.language) for text in (typed, key))
    if len(wanted) > 1 and len(given) == len(wanted):
        orders = [given, given[::-1]] if wanted[1:-1] == ["times"] else [given]
        # With no spaces it may be a path, and with capitals a query. There an ending counts.
        is_same_part = partial(_is_same_part, prompt) if " " in key and not re.search("[A-Z]{2}", key) else eq
        is_same = any(all(map(is_same_part, order, wanted)) for order in orders)
        return Finding.SAME if is_same else Finding.OVERLAP
    # What a key has in brackets may be left out, but for the numeral of "iron(II) oxide".
    keys = [key] if has_signs(key) else dict.fromkeys([key, re.sub(r" ?\((?![IV]+\))[^()]*\)", "", key)])
    finding = best(_compare_and_vouch(typed, each, prompt) for each in keys)
    return Finding.OVERLAP if finding.is_right and len(given) != len(wanted) else finding


def _as_formula(text: str, language: Language) -> list[str]:
    """Its operands, with the name of each operation between them: "distance / time" is distance, over and time."""
    marked = text
    for name, sign in _OPERATIONS.items():
        marked = language.pattern(name, rf"(?<=\w\w)(?: ?(?:{sign}) ?| %s )(?=\w\w)").sub(f"\0{name}\0", marked)
    parts = marked.lower().split("\0")
    return parts if language.words("small").isdisjoint(map(fold, parts)) else [text]


def _is_same_part(prompt: Prompt, typed: str, key: str) -> bool:
    return typed == key or _compare_and_vouch(typed, key, prompt).is_right


def _compare_and_vouch(typed: str, key: str, prompt: Prompt) -> Finding:
    """`_compare_terms` sees only words, without their accents. It cannot say alone that an answer is right."""
    has_other_typings = re.search("[∞≤≥≠√π]", key) and comparable(typed) == comparable(key)
    if has_other_typings or tokens(typed.lower()) == tokens(key.lower()):
        return Finding.SAME
    finding = _compare_terms(typed, key, prompt)
    if has_signs(key) and _names_its_kind(typed, key, prompt):
        return Finding.SAME
    if has_signs(key) or adds_signs(typed):
        has_same_letters = re.findall(r"[^\W_]", typed) == re.findall(r"[^\W_]", key)
        return Finding.OTHER_SIGNS if finding.is_right or has_same_letters else finding
    if comparable(typed) == comparable(key):
        finding = Finding.SAME
    return Finding.DOUBTFUL_SPELLING if finding.is_right and not is_close_enough(typed, key, prompt) else finding


def _names_its_kind(typed: str, key: str, prompt: Prompt) -> bool:
    """As in "the __init__ method", where the prompt asks for a method."""
    named = re.fullmatch(rf"(\w{{2,}}) {re.escape(key)} ([a-z]{{3,}})", typed)
    if not named or named[1].lower() not in prompt.language.words("articles"):
        return False
    return named[2] in words_in(prompt.requirements.text)[:4]


def _compare_terms(typed: str, key: str, prompt: Prompt) -> Finding:
    language = prompt.language
    if not words_in(typed) or not words_in(key):
        return Finding.NOTHING
    if change := _compare_changes(typed, key, prompt):
        return change
    kept = frozenset(fold(letter) for letter in re.findall(r"(?<=\w )[A-Z]\b", key))
    typed_words, key_words = _words(typed, language), _words(key, language)
    given, wanted = content(typed_words, language, kept), content(key_words, language, kept)
    if _hedges(typed, language) - _hedges(key, language):
        return Finding.HEDGED
    pairing = _pair(given, wanted, prompt)
    if len(given) != len(wanted) and pairing.missing:
        joined = _pair(["".join(given)], ["".join(wanted)], prompt)  # photo synthesis
        # What looks like a typo there may be a whole word: "hepatitis" for "hepatitis B".
        pairing = joined if joined.places and not (joined.has_typo and pairing.places) else pairing
    if _is_the_same(pairing, typed_words, key_words, key, prompt):
        return Finding.MISSPELT if pairing.has_typo else Finding.SAME
    if is_sentence(key, language):
        return Finding.OTHER_WORDS
    if pairing.places:
        return Finding.DIFFERENT if _swaps_one_word(pairing, language) else Finding.OVERLAP
    if len(given) > 1 and is_sentence(typed, language):
        return Finding.OTHER_WORDS
    return judge_other_words(typed, given, key, wanted, prompt)


def _swaps_one_word(pairing: _Pairing, language: Language) -> bool:
    """Whether all that differs is one number for another, or one word for a word that excludes it."""
    if not len(pairing.extra) == len(pairing.missing) == 1:
        return False
    given, wanted = pairing.extra[0], pairing.missing[0]
    return (given + wanted).isdigit() or are_listed_together(given, wanted, "unlike", language)


def _compare_changes(typed: str, key: str, prompt: Prompt) -> Finding | None:
    """For a key such as "increases", which "it goes up" says as well. None for any other key, or any other words."""
    language = prompt.language
    if not language.is_just("change", key) or prompt.wants("translation", "vocabulary"):
        return None
    given, wanted = (_change_in(text, language) for text in (typed, key))
    return same_if(given == wanted) if given else None


def _change_in(text: str, language: Language) -> str | None:
    for name in ("rises", "falls", "stays"):
        if language.pattern(name, f"(?:{language.phrase('before_a_change')} )*%s").fullmatch(fold(text)):
            return name
    return None


def _hedges(text: str, language: Language) -> set[str]:
    folded = fold(text)
    words = {name for name in ("or", "negation") if language.pattern(name).search(folded)}
    return words | set(re.findall(r"[/?]", text))


def _pair(given: list[str], wanted: list[str], prompt: Prompt) -> _Pairing:
    language = prompt.language
    tests: list[Callable[[str, str, Language], bool]] = [lambda word, other, _: word == other]
    # In another language than the course's, an ending or a letter may be the very thing that is asked.
    if not prompt.wants("translation"):
        tests += [are_forms, is_typo]
    matched: dict[int, int] = {}
    has_typo = False
    for test in tests:
        for at, word in enumerate(given):
            free = (place for place in range(len(wanted)) if place not in matched.values())
            place = None if at in matched else next((each for each in free if test(word, wanted[each], language)), None)
            if place is not None:
                matched[at] = place
                has_typo = test is is_typo
    return _Pairing(
        places=[matched[at] for at in sorted(matched)],
        found=[wanted[place] for place in sorted(matched.values())],
        extra=[word for at, word in enumerate(given) if at not in matched],
        missing=[word for place, word in enumerate(wanted) if place not in matched.values()],
        has_typo=has_typo,
    )


def _is_the_same(pairing: _Pairing, typed_words: list[str], key_words: list[str], key: str, prompt: Prompt) -> bool:
    language = prompt.language
    if not pairing.places:
        return _is_initials(pairing, prompt)
    if not _has_the_same_links(pairing, typed_words, key_words, key, language):
        return False
    typed_links, key_links = (language.words("prepositions") & set(words) for words in (typed_words, key_words))
    if typed_links and key_links and not (typed_links <= key_links or key_links <= typed_links):
        return False
    # "Deviation of the mean" may be "mean deviation", but "gas to liquid" is not "liquid to gas".
    of = language.words("of")
    first = pairing.places[0]
    is_turned = pairing.places == sorted(pairing.places, key=lambda place: (place < first, place))
    may_be_turned = is_turned and of.isdisjoint(typed_links) != of.isdisjoint(key_links)
    if not (may_be_turned or _is_in_order(pairing)):
        return False
    found = pairing.found
    extra = [word for word in pairing.extra if word not in language.words("harmless")]
    if is_sentence(key, language):
        return not extra and not pairing.missing
    if pairing.missing:
        # "W. Shakespeare"
        are_initials = prompt.wants("person") and pairing.extra == [word[0] for word in pairing.missing]
        return (are_initials or not pairing.extra) and _may_be_left_out(pairing.missing, found, key, prompt)
    return _may_be_added(extra, found, typed_words, prompt)


def _has_the_same_links(
    pairing: _Pairing, typed_words: list[str], key_words: list[str], key: str, language: Language
) -> bool:
    """Whether the small words that tie the key's words together are there, and in their places."""
    if pairing.missing:
        return True
    typed_terms = [word for word in content(typed_words, language) if word not in pairing.extra]
    given, wanted = (
        _links(typed_words, typed_terms, language),
        _links(key_words, content(key_words, language), language),
    )
    last = len(typed_terms)
    is_prose = key.endswith(".") or not language.words("articles").isdisjoint(key_words + typed_words)
    for word, place in given ^ wanted:
        if word in language.words("turning") and 0 < place < last:
            return False
        is_moved = word in dict(given) and word in language.words("prepositions")
        if (word, place) in wanted and (is_moved or (place > 0 and not is_prose)):
            return False
    return True


def _links(words: list[str], terms: list[str], language: Language) -> set[tuple[str, int]]:
    """Each linking word, with the number of terms that come before it."""
    linking = language.words("keywords").difference(terms)
    return {(word, sum(map(terms.__contains__, words[:at]))) for at, word in enumerate(words) if word in linking}


def _is_in_order(pairing: _Pairing) -> bool:
    """A figure may change places with a word, as in "July 4" and "second world war", but not with another figure."""
    word_at = dict(zip(sorted(pairing.places), pairing.found, strict=True))
    figures = [place for place in pairing.places if word_at[place].isdigit()]
    words = [place for place in pairing.places if place not in figures]
    return figures == sorted(figures) and words == sorted(words)


def _is_initials(pairing: _Pairing, prompt: Prompt) -> bool:
    """Whether the answer is the key's initials, like "SD", and the prompt does not show them."""
    initials = "".join(word[0] for word in pairing.missing)
    if len(initials) < 2 or pairing.extra != [initials] or initials in prompt.words:
        return False
    return initials not in prompt.language.words("small", "prepositions", "empty") and not prompt.wants("translation")


def _may_be_left_out(missing: list[str], found: list[str], key: str, prompt: Prompt) -> bool:
    names = key.split()
    is_a_person = (
        prompt.wants("person") and all(name.istitle() for name in names) and not prompt.language.has("and", key)
    )
    if is_a_person and found == _words(names[-1], prompt.language):
        return True
    if prompt.wants("translation") or not all(prompt.supplies(word) for word in missing):
        return False
    if any(word.isdigit() or prompt.language.is_just("negation", word) for word in missing):
        return False
    if not all(prompt.supplies(word) for word in found):
        return True
    # The prompt has the whole key, as in "selection bias or recall bias?". The word that tells them apart will do.
    asked = words_in(prompt.requirements.text)
    return all(asked.count(word) == 1 for word in found) and all(asked.count(word) > 1 for word in missing)


def _may_be_added(extra: list[str], found: list[str], typed_words: list[str], prompt: Prompt) -> bool:
    """Words of the question may be repeated round the answer, unless they are its other options."""
    language = prompt.language
    if not extra:
        return True
    if not all(prompt.supplies(word) and not language.is_just("and", word) for word in extra):
        return False
    if not all(prompt.supplies(word) for word in found):
        return True
    asked = fold(prompt.requirements.text)
    separator = rf"(?:,|/|\n|{WORD_START}(?:{language.notation.joiners}){WORD_END})"
    article = r"(?: \w{1,3})?"
    is_an_option = any(re.search(rf"{word}\w* ?{separator}|{separator}{article} ?{word}", asked) for word in extra)
    return not is_an_option and " ".join(typed_words) not in " ".join(words_in(asked))
