"""Finding the answer in a message, for a key that is maths."""

import re

from ..languages.language import LETTER, WORD_START, fold, words_in
from ..listening.meaning import PLEAS
from ..listening.talk import kind_of_talk
from ..maths.comparing import Key
from ..maths.expression import FUNCTION_NAMES
from ..maths.findings import Finding, Outcome
from ._figures import in_signs
from ._prompt import Prompt
from ._sentences import check_sentence, telling_words
from ._trimming import is_hedged, spellings_of, split_reason, trim

_MOST_STEPS = 6
_NUMBER = re.compile(r"\d+(?:[./]\d+)?")
_MARKS = {Outcome.RIGHT, Outcome.WRONG}
_LEADING_PROSE = re.compile(rf"(?:(?!(?:{FUNCTION_NAMES}|pi)\b)(?:(?:(?!\d){LETTER}|'){{2,}}|I)[ ,:]+)+")


def check_maths(text: str, key: Key, noun: str, prompt: Prompt) -> Finding:
    """`noun` is what the key counts, as in "11 apples"."""
    finding = _check(text, key, noun, prompt)
    return Finding.NOT_WORKED_OUT if finding.is_wrong and _ends_like_the_question(text, prompt) else finding


def _ends_like_the_question(text: str, prompt: Prompt) -> bool:
    """Asked to solve 3x - 5 = 16, a learner who types 3(7) - 5 = 16 is trying 7, and does not answer 16."""
    trial = re.search(r"[-+*/(][^=;,]{1,40}= ?(-?[\d./]*\d)\.?$", text)
    return bool(trial and re.search(rf"= ?{re.escape(trial[1])}(?![\d/])", prompt.requirements.text))


def _check(text: str, key: Key, noun: str, prompt: Prompt) -> Finding:
    language, question = prompt.language, prompt.requirements
    for spelling in spellings_of(text, language):
        typed = in_signs(spelling, language, question.text)
        if prompt.wants("probability") and language.is_just("evens", typed):
            typed = "1/2"
        finding = key.compare(typed, question)
        if finding is not Finding.NOTHING:
            return finding
    if " ".join(words_in(text)) in " ".join(words_in(question.text)):
        return Finding.NOTHING
    # Beside figures, "one" and "half" are more often prose than the answer.
    typed = in_signs(text, language, question.text, number_words=not re.search(r"\d", text))
    finding = check_sentence(typed, key, noun, prompt) if key.number else _last_step(typed, key, prompt)
    if finding.is_wrong and _spells_out(key, typed, prompt):
        return Finding.AMBIGUOUS
    return Finding.HEDGED if _has_a_rival(typed, finding, key, prompt) else finding


def _spells_out(key: Key, typed: str, prompt: Prompt) -> bool:
    """Whether the key is there in words, as in "3 and 5 are 8, doubled makes sixteen"."""
    spelt = set(_NUMBER.findall(in_signs(typed, prompt.language))) - set(_NUMBER.findall(typed))
    return any(key.compare(number, prompt.requirements).is_right for number in spelt)


def _has_a_rival(typed: str, finding: Finding, key: Key, prompt: Prompt) -> bool:
    """Whether a clause gives outright an answer that gets the opposite mark, as in "x = 3, x = 4"."""
    steps = _steps(typed, f"[;,?] | {prompt.language.phrase('because')} ", prompt)[-_MOST_STEPS:]
    clauses = [trim(step, prompt.language) for step in steps]
    # "b = 3, x = 4" finds one thing on the way to another.
    subject = re.findall(r"\b[a-zA-Z] ?=", typed)[-1:]
    outright = [each for each in clauses if "=" not in each or each.startswith(tuple(subject))]
    outcomes = {key.compare(each, prompt.requirements).outcome for each in outright} | {finding.outcome}
    return finding.outcome in _MARKS and outcomes >= _MARKS


def _last_step(typed: str, key: Key, prompt: Prompt) -> Finding:
    """For an expression, an inequality or a list: the last step stands."""
    language = prompt.language
    claim, reason = split_reason(typed, language)
    if language.has("negation", claim) or language.has("or", reason):
        return Finding.NOTHING
    # A comma may be part of the answer, so it ends a step only if nothing can be read otherwise.
    for marks in (";", "[;,] "):
        finding = _one_step(_steps(claim, marks, prompt)[-1], key, prompt)
        if finding is not Finding.NOTHING:
            return finding
    return Finding.NOTHING


def _steps(text: str, marks: str, prompt: Prompt) -> list[str]:
    steps, start = [], 0
    for separator in prompt.language.pattern("so", f"{marks}|,? {WORD_START}%s ").finditer(fold(text)):
        steps.append(text[start : separator.start()].strip())
        start = separator.end()
    return [*steps, text[start:].strip()]


def _one_step(step: str, key: Key, prompt: Prompt) -> Finding:
    language, question = prompt.language, prompt.requirements
    step = trim(step, language)
    finding = key.compare(step, question)
    if finding is not Finding.NOTHING:
        return finding
    label, _, result = step.rpartition("=")
    if _names_what_is_asked(label.replace(" ", ""), question.text.replace(" ", "")):
        return key.compare(result.strip(), question)
    prose = _LEADING_PROSE.match(step)
    if not prose or is_hedged(prose[0], language) or language.has("bound", prose[0]):
        return Finding.NOTHING
    if kind_of_talk(step, language) in PLEAS:
        return Finding.NOTHING
    finding = key.compare(step[prose.end() :], question)
    words = telling_words(prose[0], prompt)
    is_on_topic = not words or any(map(prompt.supplies, words))
    return finding if finding.is_right or is_on_topic else Finding.NOTHING


def _names_what_is_asked(label: str, prompt: str) -> bool:
    """Whether it only names what was asked for, like `dy/dx` or the expression that was to be expanded."""
    if re.fullmatch(r"[a-zA-Z'/]{2,}", label):
        return True
    return bool(label) and label in prompt and f"{label}=" not in prompt
