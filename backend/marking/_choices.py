"""Which of a problem's choices a message picks."""

import re
from collections.abc import Callable

from ..courses.topics import Problem, by_letter
from ..languages.language import Language, fold
from ..maths.text import comparable

# Whether what was typed says the same as a choice, in the way that an answer may match a key.
Says = Callable[[str, str], bool]


def one_choice(problem: Problem, spellings: list[str], says: Says, language: Language) -> str | None:
    """`spellings` are the message as it was sent, and with less and less round its answer."""
    labelled = by_letter(problem.choices)
    for spelling in spellings:
        if spelling in problem.choices:
            return spelling
        # Choices may themselves be letters, and the labels are capitals.
        if spelling.isupper() and spelling.lower() in labelled:
            return labelled[spelling.lower()]
        alike = {choice.rstrip("."): choice for choice in problem.choices if comparable(choice) == comparable(spelling)}
        if alike:
            return alike.popitem()[1] if len(alike) == 1 else None
    typed = spellings[-1]
    lettered = language.pattern("choice", r"(?:%s )?\(?(?P<label>[a-z])(?:\)|(?:[).:,]| -)? (?P<rest>.+))?").fullmatch(
        fold(typed)
    )
    if lettered and lettered["label"] in labelled:
        choice = labelled[lettered["label"]]
        if not lettered["rest"] or says(typed[lettered.start("rest") :], choice):
            return choice
        if re.match(r"\(?[a-z][).:]", fold(typed)):
            return None
    said = [choice for choice in problem.choices if says(typed, choice)]
    return said[0] if len(said) == 1 else None


def several_choices(problem: Problem, spellings: list[str], says: Says, language: Language) -> set[str] | None:
    """None unless every part of the message names a choice."""
    if only := one_choice(problem, spellings, lambda typed, choice: comparable(typed) == comparable(choice), language):
        return {only}
    typed = spellings[-1]
    if language.is_just("all_choices", typed):
        return set(problem.choices)
    if lead := language.pattern("choice", "%s ").match(fold(typed)):
        typed = typed[lead.end() :]
    separator = rf"(?i) ?[,;&+] ?(?:{language.phrase('and')} )?| {language.phrase('and')} "
    parts = [part for part in re.split(separator, typed) if part]
    splits = [parts, [word for part in parts for word in part.split()]]
    if typed.isalpha() and len(set(typed)) == len(typed) and (typed.isupper() or list(typed) == sorted(typed)):
        splits.append(list(typed))
    return next(filter(None, (_each_chosen(problem, split, says, language) for split in splits)), None)


def _each_chosen(problem: Problem, parts: list[str], says: Says, language: Language) -> set[str] | None:
    if len(parts) > len(problem.choices):
        return None
    chosen = set()
    for part in parts:
        choice = one_choice(problem, [part], says, language)
        if choice is None:
            return None
        chosen.add(choice)
    return chosen
