"""Comparing words with a key that is a list."""

import re

from ..languages.language import LETTER, WORD_END, WORD_START, Language, fold, words_in
from ..maths.findings import Finding, best, worst
from ._prompt import Prompt
from ._signs import is_code
from ._spelling import is_word, standard
from ._trimming import is_hedged
from ._words import compare_words, content, is_sentence

_MOST_MEMBERS = 30
_NUMBERING = r"(?:^|(?<= ))\d\d?(?=[.)] )"


def split(text: str, language: Language) -> list[str]:
    joiner = f"(?:{language.phrase('and')}|{language.phrase('then')})"
    separator = rf"(?i) ?(?:[,;&]|-+>| > ) ?(?:{joiner} )*| (?:{joiner} )+|{_NUMBERING}[.)] "
    return [member.strip() for member in re.split(separator, text.rstrip(".")) if member.strip()]


def members_of(key: str, prompt: Prompt) -> list[str]:
    """Empty for a key that is no list."""
    language = prompt.language
    members = split(key, language)
    if prompt.requirements.is_ordered:
        return members if len(members) > 1 else key.split()
    if len(members) == 1 and prompt.wants("several") and _is_a_bare_list(key.split(), prompt):
        return key.split()
    is_a_list = len(members) > 1 and not is_code(key) and not any(is_sentence(each, language) for each in members)
    return members if is_a_list else []


def _is_a_bare_list(words: list[str], prompt: Prompt) -> bool:
    """Whether a key such as "red green blue" answers a prompt that opens with a plural."""
    language = prompt.language
    opening = content(words_in(prompt.requirements.text), language)[:5]
    has_plural = any(word.endswith("s") and is_word(standard(word[:-1], language), language) for word in opening)
    return has_plural and len(words) > 2 and content(words, language) == words and not any(map(prompt.supplies, words))


def compare_lists(typed: str, members: list[str], key: str, prompt: Prompt) -> Finding:
    language = prompt.language
    if is_hedged(typed, language) and not is_hedged(key, language):
        return Finding.HEDGED
    numbering = list(map(int, re.findall(_NUMBERING, typed)))
    if numbering != sorted(numbering):  # "2. larva 1. egg" has two orders.
        return Finding.AMBIGUOUS
    given = split(typed, language)
    if len(given) < len(members) and all(len(content(member.split(), language)) == 1 for member in members):
        given = [word for member in given for word in content(member.split(), language)]
    if len(given) == 1 and (whole := compare_words(typed, " ".join(members), prompt)).is_right:
        return whole
    if len(given) > len(members) or len(members) > _MOST_MEMBERS:
        return Finding.OVERLAP
    missing = dict(enumerate(members))
    places, findings = [], []
    for text in given:
        found = {place: compare_words(text, member, prompt) for place, member in missing.items()}
        place = min(found, key=lambda each: (not found[each].is_right, found[each] is not Finding.SAME))
        findings.append(best([found[place], *found.values()]))
        if found[place].is_right:
            places.append(place)
            del missing[place]
    if places != sorted(places) and prompt.requirements.is_ordered:
        return Finding.WRONG_ORDER
    if len(places) < len(given):
        return worst(findings)
    if missing:
        return Finding.INCOMPLETE
    return worst(findings) if places == sorted(places) or _is_a_set(key, prompt) else Finding.OTHER_ORDER


def _is_a_set(key: str, prompt: Prompt) -> bool:
    """Whether something says that its order is free, and nothing that it is not."""
    has_several_gaps = len(re.findall("_{2,}", prompt.requirements.text)) > 1
    if prompt.wants("order") or has_several_gaps or ">" in key or prompt.language.has("then", key):
        return False
    return prompt.wants("list") or prompt.language.has("and", key) or "&" in key


def compare_sequence(text: str, members: list[str], language: Language) -> Finding | None:
    """For an answer that is all the members of an ordered key, as they are written, and no more. None for any other."""
    wanted = [member.lower() for member in members]
    if text.isalpha() and all(len(member) == 1 for member in wanted):
        text = " ".join(text)
    any_member = "|".join(map(re.escape, sorted(wanted, key=len, reverse=True)))
    opening, *pieces = re.split(f"{WORD_START}({any_member}){WORD_END}", text.lower())
    given, after = pieces[::2], pieces[1::2]
    if len(wanted) < 2 or sorted(given) != sorted(wanted) or after[-1] not in ("", "."):
        return None
    # Between figures or pieces of code, these other signs would say something of their own.
    is_plain = all(re.fullmatch(f"(?:(?!\\d){LETTER}| )+", member) for member in wanted)
    signs = "[,;]|->" + ("|[-/<>]" if is_plain else "")
    words = "|".join(map(language.phrase, ("and", "then", "before_the_next")))
    if not all(re.fullmatch(f" ?(?:{signs})? ?(?:(?:{words}) )*", fold(each)) for each in after[:-1]):
        return None
    if not language.pattern("before_the_first", "(?:%s )*").fullmatch(fold(opening)):
        return None
    return Finding.SAME if given == wanted else Finding.WRONG_ORDER


def names_out_of_order(text: str, members: list[str]) -> bool:
    """Whether the members that stand anywhere in the text do so in another order."""
    rest, starts = fold(text), {}
    # The longest goes first, since "water" is also in "salt water".
    for place, member in sorted(enumerate(members), key=lambda each: -len(each[1])):
        if found := re.search(WORD_START + re.escape(fold(member)) + WORD_END, rest):
            starts[place] = found.start()
            rest = rest[: found.start()] + " " * len(found[0]) + rest[found.end() :]
    return sorted(starts, key=starts.__getitem__) != sorted(starts)
