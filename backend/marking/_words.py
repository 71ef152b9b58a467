"""Comparing words with a key that is a term, a name, a list or a sentence."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from ..languages.language import WORD_END, WORD_START, Language, fold, words_in
from ..maths.findings import Finding, best, same_if, worst
from ._figures import in_figures
from ._formulas import Formula, read_formula
from ._grammar import gives_the_word_to_inflect, has_word_for_word, may_test_grammar
from ._other_words import judge_other_words
from ._prompt import Prompt
from ._spelling import are_forms, edits_between, is_typo, is_word, standard
from ._trimming import is_hedged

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


def _content(words: list[str], language: Language, kept: frozenset[str] = frozenset()) -> list[str]:
    """Without small words, unless there is nothing else. The "a" of "vitamin A" is no small word."""
    small = language.words("small", "prepositions") - kept
    return [word for word in words if word not in small] or words


def is_sentence(key: str, language: Language) -> bool:
    """Whether the key says something that other words could say as well."""
    words = words_in(key)
    content = _content(words, language)
    is_a_name = all(word[0].isupper() for word in key.split() if fold(word) in content)
    if is_a_name:
        return False
    return len(content) > _LONGEST_TERM or len(words) - len(content) > 1 or (key.endswith(".") and len(words) > 2)


def compare_words(typed: str, key: str, prompt: Prompt) -> Finding:
    if max(len(words_in(typed)), len(words_in(key))) > _MOST_WORDS:
        return Finding.OTHER_WORDS
    if members := _listed(key, prompt):
        return _compare_lists(typed, members, prompt)
    # What a key has in brackets may be left out, but for the numeral of "iron(II) oxide".
    keys = dict.fromkeys([key, re.sub(r" ?\((?![IV]+\))[^()]*\)", "", key) or key])
    return best(_compare_phrases(typed, each, prompt) for each in keys)


def _compare_phrases(typed: str, key: str, prompt: Prompt) -> Finding:
    """As `_compare_terms`, but minding the signs of a formula and the endings of a grammar exercise."""
    given, wanted = (read_formula(text, prompt.language) for text in (typed, key))
    if wanted.operators and _is_same_formula(given, wanted, prompt):
        return Finding.SAME
    finding = _compare_terms(typed, key, prompt)
    has_other_signs = wanted.operators and given.operators != wanted.operators
    has_other_forms = may_test_grammar(key, prompt) and not has_word_for_word(typed, key)
    return Finding.OVERLAP if finding.is_right and (has_other_signs or has_other_forms) else finding


def _is_same_formula(given: Formula, wanted: Formula, prompt: Prompt) -> bool:
    if given.operators != wanted.operators:
        return False
    orders = [given.operands]
    if wanted.operators == ["times"]:
        orders.append(given.operands[::-1])
    return any(
        all(_compare_terms(typed, key, prompt).is_right for typed, key in zip(order, wanted.operands, strict=True))
        for order in orders
    )


def _compare_terms(typed: str, key: str, prompt: Prompt) -> Finding:
    language = prompt.language
    if not words_in(typed) or not words_in(key):
        return Finding.NOTHING
    if prompt.wants("spelling") or gives_the_word_to_inflect(key, prompt):
        return _compare_spellings(typed, key, prompt)
    if change := _compare_changes(typed, key, prompt):
        return change
    kept = frozenset(fold(letter) for letter in re.findall(r"(?<=\w )[A-Z]\b", key))
    typed_words, key_words = _words(typed, language), _words(key, language)
    given, wanted = _content(typed_words, language, kept), _content(key_words, language, kept)
    if _signs(typed) != _signs(key):
        return Finding.OTHER_WORDS
    if _hedges(typed, language) - _hedges(key, language):
        return Finding.HEDGED
    pairing = _pair(given, wanted, prompt)
    if len(given) != len(wanted) and (pairing.extra or pairing.missing):
        joined = _pair(["".join(given)], ["".join(wanted)], prompt)  # photo synthesis
        pairing = joined if joined.places else pairing
    if _is_the_same(pairing, typed_words, key_words, key, prompt):
        return Finding.MISSPELT if pairing.has_typo else Finding.SAME
    if is_sentence(key, language):
        return Finding.OTHER_WORDS
    if pairing.places:
        only_figures_differ = all(map(str.isdigit, pairing.extra + pairing.missing))
        is_other_number = only_figures_differ and len(pairing.extra) == len(pairing.missing) == 1
        return Finding.DIFFERENT if is_other_number else Finding.OVERLAP
    if len(given) > 1 and is_sentence(typed, language):
        return Finding.OTHER_WORDS
    return judge_other_words(typed, given, key, wanted, prompt)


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


def _signs(text: str) -> list[str]:
    """The signs that are part of a word, as in "Na+" and "C#"."""
    return re.findall(r"[+#=<>≤≥]|(?<=\w)-(?= |$)(?<!\w{3}-)", text)


def _hedges(text: str, language: Language) -> set[str]:
    folded = fold(text)
    words = {name for name in ("or", "negation") if language.pattern(name).search(folded)}
    return words | set(re.findall(r"[/?]", text))


def _compare_spellings(typed: str, key: str, prompt: Prompt) -> Finding:
    """Where spelling is the question, an accent or an ending counts."""
    given, wanted = (re.findall(r"[^\s.,!?]+", text.lower()) for text in (typed, key))
    if given == wanted or re.split("[ -]", typed.lower()) == list(key.lower()):
        return Finding.SAME
    if len(given) != len(wanted) or is_hedged(typed, prompt.language):
        return Finding.OTHER_WORDS
    if edits_between(fold(typed), fold(key)) <= len(key) // 2:
        return Finding.WRONG_SPELLING
    return judge_other_words(typed, words_in(typed), key, words_in(key), prompt)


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
    typed_links, key_links = (language.words("prepositions") & set(words) for words in (typed_words, key_words))
    if typed_links and key_links and not (typed_links <= key_links or key_links <= typed_links):
        return False
    # "Deviation of the mean" may be "mean deviation", but "gas to liquid" is not "liquid to gas".
    of = language.words("of")
    may_be_turned = len(pairing.places) == 2 and of.isdisjoint(typed_links) != of.isdisjoint(key_links)
    if not (may_be_turned or _is_in_order(pairing)):
        return False
    if is_sentence(key, language):
        return not pairing.extra and not pairing.missing
    found = pairing.found
    if pairing.missing:
        # "W. Shakespeare"
        are_initials = prompt.wants("person") and pairing.extra == [word[0] for word in pairing.missing]
        return (are_initials or not pairing.extra) and _may_be_left_out(pairing.missing, found, key, prompt)
    return _may_be_added(pairing.extra, found, typed_words, prompt)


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


def _split(text: str, language: Language) -> list[str]:
    separator = rf"(?i) ?[,;&] ?(?:{language.phrase('and')} )?| {language.phrase('and')} "
    return [member for member in re.split(separator, text) if member.strip()]


def _listed(key: str, prompt: Prompt) -> list[str]:
    """The members of a key that is a list; none for any other key."""
    language = prompt.language
    members = _split(key.rstrip("."), language)
    if len(members) == 1:
        words = key.split()
        are_all_members = _content(words_in(key), language) == words and not any(map(prompt.supplies, words))
        return words if len(words) > 2 and are_all_members and _asks_for_several(prompt) else []
    is_short = all(len(member.split()) <= _LONGEST_TERM and not is_sentence(member, language) for member in members)
    return members if is_short and not key.endswith(".") else []


def _asks_for_several(prompt: Prompt) -> bool:
    """Whether the prompt wants a list: it asks for an order, or has a verb of listing and a plural."""
    opening = _content(words_in(prompt.requirements.text), prompt.language)[:5]
    has_plural = any(_is_plural(word, prompt.language) for word in opening)
    return prompt.wants("order") or (prompt.wants("several") and has_plural)


def _is_plural(word: str, language: Language) -> bool:
    singulars = [word.removesuffix(ending) for ending in language.words("plural_ending") if word.endswith(ending)]
    return any(is_word(standard(singular, language), language) for singular in singulars)


def _compare_lists(typed: str, members: list[str], prompt: Prompt) -> Finding:
    language = prompt.language
    if _hedges(typed, language):
        return Finding.HEDGED
    given = _split(typed, language)
    if len(given) < len(members) and all(len(_content(words_in(member), language)) == 1 for member in members):
        given = [word for member in given for word in _content(words_in(member), language)]
    if len(given) == 1 and (whole := _compare_terms(typed, " ".join(members), prompt)).is_right:
        return whole
    if len(given) > len(members) or len(members) > _MOST_WORDS // 4:
        return Finding.OVERLAP
    missing = dict(enumerate(members))
    places, unmatched, findings = [], [], []
    for text in given:
        found = {place: _compare_terms(text, member, prompt) for place, member in missing.items()}
        place = next((place for place, finding in found.items() if finding.is_right), None)
        if place is None:
            unmatched.append(text)
        else:
            places.append(place)
            findings.append(found[place])
            del missing[place]
    if unmatched:
        return worst(best(_compare_terms(text, member, prompt) for member in missing.values()) for text in unmatched)
    if missing:
        return Finding.INCOMPLETE
    if places != sorted(places) and prompt.wants("order"):
        return Finding.DIFFERENT
    if places != sorted(places) and len(re.findall("_{2,}", prompt.requirements.text)) > 1:
        return Finding.AMBIGUOUS
    return worst(findings)
