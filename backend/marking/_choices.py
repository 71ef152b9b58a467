"""Which of a problem's choices a message picks."""

import re
from collections.abc import Callable
from functools import partial

from ..courses.topics import Problem, by_letter
from ..languages.language import Language, fold
from ..maths.text import comparable
from ._signs import is_verbatim

# Whether what was typed says the same as a choice, in the way that an answer may match a key.
Says = Callable[[str, str], bool]


def one_choice(problem: Problem, spellings: list[str], says: Says, language: Language) -> str | None:
    """`spellings` are the message as it was sent, and with less and less round its answer."""
    labelled = by_letter(problem.choices)
    for spelling in spellings:
        alike = {each.rstrip("."): each for each in problem.choices if comparable(each) == comparable(spelling)}
        named = [spelling] if spelling in problem.choices else [each for each in alike.values() if says(spelling, each)]
        # Choices may themselves be letters. The labels are capitals, and come first, but cannot make an answer wrong.
        if (choice := labelled.get(spelling.lower())) and not (spelling.islower() and spelling in problem.choices):
            is_in_doubt = choice not in problem.answers and any(each in problem.answers for each in named)
            return None if is_in_doubt else choice
        if named:
            return named[0] if len(named) == 1 else None
    typed = spellings[-1]
    shape = r"(?:%s )?\(?(?P<label>[a-z])(?:[)!]|(?:[).:,]| -)? (?P<rest>.+))?"
    lettered = language.pattern("choice", shape).fullmatch(fold(typed))
    if lettered and lettered["label"] in labelled:
        choice = labelled[lettered["label"]]
        if not lettered["rest"] or says(typed[lettered.start("rest") :], choice):
            return choice
        if re.match(r"\(?[a-z][).:]", fold(typed)):
            return None
    said = [choice for choice in problem.choices if says(typed, choice)]
    return said[0] if len(said) == 1 else None


def several_choices(problem: Problem, spellings: list[str], says: Says, language: Language) -> list[str] | None:
    """None unless every part of the message names a choice."""
    if only := one_choice(problem, spellings, partial(is_verbatim, in_any_case=True), language):
        return [only]
    typed = spellings[-1]
    if language.is_just("all_choices", typed):
        return list(problem.choices)
    if lead := language.pattern("choice", "%s ").match(fold(typed)):
        typed = typed[lead.end() :]
    separator = rf"(?i) ?[,;&+] ?(?:{language.phrase('and')} )?| {language.phrase('and')} "
    parts = [part for part in re.split(separator, typed) if part]
    splits = [parts, [word for part in parts for word in part.split()]]
    if typed.isalpha() and len(set(typed)) == len(typed) and (typed.isupper() or list(typed) == sorted(typed)):
        splits.append(list(typed))
    return next(filter(None, (_each_chosen(problem, split, says, language) for split in splits)), None)


def _each_chosen(problem: Problem, parts: list[str], says: Says, language: Language) -> list[str] | None:
    if len(parts) > len(problem.choices):
        return None
    chosen = [one_choice(problem, [part], says, language) for part in parts]
    return list(dict.fromkeys(filter(None, chosen))) if all(chosen) else None
