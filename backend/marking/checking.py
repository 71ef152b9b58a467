"""Checking a typed answer against a problem's key: right when a teacher would say so, wrong only when sure."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

from rapidfuzz.fuzz import ratio

from ..courses.topics import Problem, by_letter
from ..languages.language import Language, load_language
from ..listening.talk import kind_of_talk, without_doubt
from ..maths.findings import Finding, best, same_if
from ..maths.findings import Outcome as Outcome
from ..maths.text import comparable
from ._choices import one_choice, several_choices
from ._keys import as_maths, compare_with_key
from ._lists import split
from ._prompt import Prompt, plain_text, read_prompt
from ._signs import has_signs, is_verbatim, tokens
from ._trimming import is_hedged, spellings_of, split_reason, trim, without_phrases
from .wildcards import fits

MAX_ANSWER_CHARS = 1000
# Plain signs take a little more room than "½" does, but one Unicode ligature stands for eighteen letters.
_MAX_PLAIN_CHARS = 1500
# Text that is this like an exact key is a try at it, however it reads.
_NEAR_PERCENT = 75
_PLAIN_WORD = re.compile(r"\b[^\W\d][^\W\dA-Z]{2,}\b|[A-Z]{5}")


@dataclass(frozen=True, kw_only=True)
class Check:
    finding: Finding
    misconception: str | None = None

    @property
    def outcome(self) -> Outcome:
        return self.finding.outcome

    @property
    def reason(self) -> str:
        """One plain sentence, which quotes neither the key nor the learner."""
        return self.finding.reason


def check(problem: Problem, text: str, language: str = "en") -> Check:
    """What the rules make of `text` as an answer to `problem`, in a course with this language."""
    checked, ruling = _check_by_key(problem, text, language), ruling_on(problem, text, language)
    if ruling is None:
        return checked
    return Check(finding=ruling, misconception=checked.misconception if ruling.is_wrong else None)


def ruling_on(problem: Problem, text: str, language: str) -> Finding | None:
    """What a teacher has said of this answer, if anything. No ruling makes one of the key's own answers wrong."""
    if not (problem.ruled_right or problem.ruled_wrong) or len(text) > MAX_ANSWER_CHARS:
        return None
    form, prompt = answer_form(problem, text, language), _prompt_of(problem, language)

    def is_among(answers: Iterable[str]) -> bool:
        return any(answer_form(problem, answer, language) == form for answer in answers)

    if is_among(problem.ruled_wrong) and (problem.select or not is_among(problem.answers)):
        return Finding.RULED_WRONG
    sums = [] if problem.choices or problem.match else [each for each in problem.ruled_right if as_maths(each, prompt)]
    is_equal = any(compare_with_key(plain_text(text), each, prompt, problem.case) is Finding.SAME for each in sums)
    return Finding.RULED_RIGHT if is_equal or is_among(problem.ruled_right) else None


def _check_by_key(problem: Problem, text: str, language: str) -> Check:
    if not problem.answers:
        return Check(finding=Finding.NO_KEY)
    if len(text) > MAX_ANSWER_CHARS:
        return Check(finding=Finding.SAME if text.strip() in problem.answers else Finding.NOTHING)
    prompt = _prompt_of(problem, language)
    checked = _check(problem, text, prompt)
    # What the prompt's wording asks for is only a guess, so an answer is never wrong on that ground alone.
    if checked.finding.is_wrong and prompt.requirements.asks:
        without_guesses = _check(problem, text, _prompt_of(problem, language, guesses=False))
        return checked if without_guesses.finding.is_wrong else Check(finding=Finding.AMBIGUOUS)
    return checked


def _check(problem: Problem, text: str, prompt: Prompt) -> Check:
    if not problem.choices and any(is_verbatim(text, key) for key in problem.answers):
        return Check(finding=Finding.SAME)
    text = without_doubt(text, prompt.language)
    if problem.choices:
        finding, misconception = _check_choices(problem, text, prompt)
    elif problem.match == "exact":
        finding, misconception = _check_exactly(problem, text, prompt)
    elif problem.match == "wildcard":
        finding, misconception = _check_patterns(problem, text, prompt)
    else:
        finding, misconception = _check_typed(problem, plain_text(text), prompt)
    return Check(finding=finding, misconception=misconception)


def has_exact_key(problem: Problem, language: str = "en") -> bool:
    """True for a choice, a number, an expression or `match: exact`, which only the key may judge."""
    if problem.choices or problem.match == "exact":
        return bool(problem.answers)
    return any(as_maths(key, _prompt_of(problem, language)) for key in problem.answers)


def is_maths(key: str) -> bool:
    return has_exact_key(Problem("", "", (key,)))


def chosen_text(problem: Problem, text: str, language: str = "en") -> str | None:
    """The choice that a letter stands for; or, where several are to be picked, those that the letters stand for."""
    labelled = by_letter(problem.choices)
    if not labelled:
        return None
    if choice := labelled.get(text.strip(" ().").lower()):
        return choice
    joining = load_language(language).phrase("and")
    claim = _claim_in(text, language).lower()
    letters = sorted(set(re.findall(r"\w+", re.sub(rf"(?<=\w)\W+{joining}\W+", " ", claim))))
    if letters and set(letters) <= labelled.keys() and (problem.select or len(letters) == 1):
        return "; ".join(labelled[letter] for letter in letters)
    return None


def as_given(problem: Problem | None, text: str, language: str = "en") -> str:
    """The answer within a message, so that the same answer typed in two ways can be counted together."""
    if problem and (chosen := chosen_text(problem, text, language)):
        return chosen
    if problem and problem.match:
        return without_phrases(text.strip(), load_language(language))
    # In an answer in words, the reason may be all that makes it right.
    return _claim_in(text, language, with_reason=bool(problem and not has_exact_key(problem, language))) or text


def _claim_in(text: str, language: str, *, with_reason: bool = False) -> str:
    known = load_language(language)
    plain = plain_text(without_doubt(text[:MAX_ANSWER_CHARS], known))[:_MAX_PLAIN_CHARS]
    return trim(plain if with_reason else split_reason(plain, known)[0], known)


def answer_form(problem: Problem | None, text: str, language: str = "en") -> str:
    """Equal for two typings of the same answer."""
    return form_of_given(problem, as_given(problem, text, language))


def form_of_given(problem: Problem | None, given: str) -> str:
    """Capitals count in a symbol, and wherever the problem says so."""
    case = problem.case if problem else ""
    if problem and problem.match:
        return " ".join(tokens(given.lower() if case == "any" else given))
    if case == "any" or (not case and _PLAIN_WORD.search(given)):
        return comparable(given)
    return f"{comparable(given)} {''.join(filter(str.isalpha, given))}"


def _prompt_of(problem: Problem, language: str, *, guesses: bool = True) -> Prompt:
    return read_prompt(problem.prompt, load_language(language), problem.tolerance, problem.ordered, guesses=guesses)


def _check_exactly(problem: Problem, text: str, prompt: Prompt) -> tuple[Finding, str | None]:
    language = prompt.language

    def is_one_of(keys: Iterable[str], typed: str) -> bool:
        return any(is_verbatim(typed, key, in_any_case=problem.case == "any") for key in keys)

    answer = without_phrases(text.strip(), language)
    if is_one_of(problem.answers, text) or is_one_of(problem.answers, answer):
        return Finding.SAME, None
    for mistake, shows in problem.mistakes.items():
        if is_one_of([mistake], answer):
            return Finding.KNOWN_MISTAKE, shows
    if is_one_of(problem.answers, trim(split_reason(text, language)[0], language)):
        return Finding.OTHER_SIGNS, None
    is_near = any(ratio(answer.lower(), key.lower()) >= _NEAR_PERCENT for key in problem.answers)
    is_too_long = len(answer.split()) > max(len(key.split()) for key in problem.answers) + 1
    is_talk = not text.strip() or is_too_long or kind_of_talk(text, language)
    return Finding.NOTHING if is_talk and not is_near else Finding.NOT_EXACT, None


def _check_patterns(problem: Problem, text: str, prompt: Prompt) -> tuple[Finding, str | None]:
    language = prompt.language

    def first_to_fit(patterns: Iterable[str]) -> str | None:
        pairs = product(patterns, [text.strip(), trim(text, language)])
        return next((each for each, typed in pairs if fits(each, typed, exact_case=problem.case == "exact")), None)

    key, mistake = first_to_fit(problem.answers), first_to_fit(problem.mistakes)
    if key is None:
        finding, misconception = _check_typed(problem, plain_text(text), prompt)
        if mistake and not finding.is_right:
            return Finding.KNOWN_MISTAKE, problem.mistakes[mistake]
        return finding, misconception
    if "*" not in key:
        return Finding.SAME, None
    if mistake:
        return (Finding.AMBIGUOUS, None) if "*" in mistake else (Finding.KNOWN_MISTAKE, problem.mistakes[mistake])
    # "Not Paris" and "What is Paris?" both fit *Paris*.
    if is_hedged(text, language) and not is_hedged(key, language):
        return Finding.HEDGED, None
    return Finding.NOTHING if kind_of_talk(text, language) else Finding.SAME, None


def _check_typed(problem: Problem, text: str, prompt: Prompt) -> tuple[Finding, str | None]:
    if not text or len(text) > _MAX_PLAIN_CHARS:
        return Finding.NOTHING, None
    findings = [compare_with_key(text, key, prompt, problem.case) for key in problem.answers]
    finding = best(findings)
    # It is one key's items out of order, so that it is unlike another key leaves no doubt.
    if Finding.WRONG_ORDER in findings and finding in (Finding.OTHER_WORDS, Finding.OVERLAP, Finding.AMBIGUOUS):
        finding = Finding.WRONG_ORDER
    # Beside a number, a key such as "once" is only one more way to be right, so the number says what is wrong.
    if finding in (Finding.OTHER_WORDS, Finding.DIFFERENT):
        by_numbers = [each for key, each in zip(problem.answers, findings, strict=True) if _is_number(key, prompt)]
        finding = best(by_numbers or findings)
    if not finding.is_right and _gives_several_keys(problem, text, prompt):
        finding = Finding.SAME
    # An author's own list of mistakes outranks a guess at a typo, an ending or a form.
    listed = _listed_mistake(problem, text, prompt)
    if listed and not _is_copy_of(problem.answers, text, prompt):
        return Finding.KNOWN_MISTAKE, listed
    if finding.is_wrong:
        return finding, _equal_mistake(problem, text, prompt)
    if finding in (Finding.OTHER_WORDS, Finding.OVERLAP, Finding.DOUBTFUL_SPELLING, Finding.HEDGED):
        if kind_of_talk(text, prompt.language):
            return Finding.NOTHING, None
        if finding is not Finding.HEDGED and (equal := _equal_mistake(problem, text, prompt)):
            return Finding.KNOWN_MISTAKE, equal
    return _unread(text, prompt.language) if finding is Finding.NOTHING else finding, None


def _is_number(key: str, prompt: Prompt) -> bool:
    maths = as_maths(key, prompt)
    return bool(maths and maths[0].number)


def _gives_several_keys(problem: Problem, text: str, prompt: Prompt) -> bool:
    """Whether it is made of accepted words alone, as "carbon dioxide (CO2)" may be."""
    keys = [key for key in problem.answers if not as_maths(key, prompt) and not has_signs(key)]
    parts = split(re.sub(r" \(([^()]+)\)", r", \1", trim(text, prompt.language)), prompt.language)
    if not 1 < len(parts) <= len(keys):
        return False
    return all(any(compare_with_key(part, key, prompt, problem.case).is_right for key in keys) for part in parts)


def _is_copy_of(keys: tuple[str, ...], text: str, prompt: Prompt) -> bool:
    """Where a mistake differs from the key only in its capitals, they decide."""
    spellings = spellings_of(text, prompt.language)
    return any(plain_text(key).rstrip(".") in spellings for key in keys)


def _listed_mistake(problem: Problem, text: str, prompt: Prompt) -> str | None:
    answers = set(map(comparable, problem.answers))
    spellings = set(map(comparable, spellings_of(text, prompt.language))) - answers
    for mistake, shows in problem.mistakes.items():
        if comparable(mistake) in spellings or _is_copy_of((mistake,), text, prompt):
            return shows
    return None


def _equal_mistake(problem: Problem, text: str, prompt: Prompt) -> str | None:
    for mistake, shows in problem.mistakes.items():
        if compare_with_key(text, mistake, prompt, problem.case).is_right:
            return shows
    return None


def _unread(text: str, language: Language) -> Finding:
    """Figures and signs with no sentence around them were meant as an answer."""
    words = set(re.findall(r"[^\W\d]{2,}", text.lower())) - language.words("between_guesses")
    return Finding.AMBIGUOUS if not words and re.search(r"[\d(\[=]", text) else Finding.NOTHING


def _check_choices(problem: Problem, text: str, prompt: Prompt) -> tuple[Finding, str | None]:
    def says(typed: str, choice: str) -> bool:
        if problem.match == "exact" or is_verbatim(typed, choice):
            return is_verbatim(typed, choice, in_any_case=problem.case == "any")
        return compare_with_key(typed, choice, prompt, problem.case or "any").is_right

    language = prompt.language
    plain = plain_text(text)[:_MAX_PLAIN_CHARS]
    claim, reason = split_reason(plain, language)
    spellings = [text.strip(), *spellings_of(plain, language)]
    if reason and not language.has("or", reason):
        spellings += spellings_of(claim, language)
    if problem.select == "all":
        chosen = several_choices(problem, spellings, says, language)
    else:
        only = one_choice(problem, spellings, says, language)
        chosen = [only] if only else None
    if not chosen:
        is_one_of_several = comparable(spellings[-1]) in map(comparable, problem.choices)
        return Finding.AMBIGUOUS if is_one_of_several else _unread(plain, language), None
    # Letter case can be all that tells two choices apart; a full stop cannot.
    answers = {answer.rstrip(".") for answer in problem.answers}
    wrong = [choice for choice in problem.choices if choice in chosen and choice.rstrip(".") not in answers]
    if wrong:
        return Finding.DIFFERENT, _choice_mistake(problem, wrong, prompt)
    if problem.select and problem.ordered and chosen != [answer for answer in problem.answers if answer in chosen]:
        return Finding.WRONG_ORDER, None
    is_complete = problem.select != "all" or answers <= {choice.rstrip(".") for choice in chosen}
    # One choice may mean that the learner did not see that several are wanted.
    return Finding.INCOMPLETE if not is_complete and len(chosen) == 1 else same_if(is_complete), None


def _choice_mistake(problem: Problem, wrong: list[str], prompt: Prompt) -> str | None:
    """A mistake is listed under its choice's text or letter."""
    letters = [letter for letter, choice in by_letter(problem.choices).items() if choice in wrong]
    names = {*letters, *map(comparable, wrong)}
    listed = (shows for mistake, shows in problem.mistakes.items() if comparable(mistake) in names)
    return next(listed, None) or _equal_mistake(problem, plain_text(wrong[0]), prompt)
