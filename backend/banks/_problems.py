"""Making a bank's question into a problem that accepts its own answer."""

import hashlib
import re
from dataclasses import replace

from ..courses.topics import Problem, by_letter
from ..courses.validation import MOST_CHOICES, InvalidCourse, check_problem
from ..languages.language import load_language, texts
from ..marking.checking import Outcome, check, is_maths
from ..marking.wildcards import fits, pieces_of
from ._html import Plain, without_controls, without_pictures
from ._markup import NAMES_MARKUP, as_plain, as_written
from ._numbers import NumberRange, span_of, spelt, spelt_tolerance, with_one_reach
from ._posing import Posing
from ._questions import GAP, MOST_ANSWERS, TOO_MANY_ANSWERS, BankAnswer, BankQuestion, CannotCarry, Text
from ._topics import slug

# As in 0101 and 1.10. As a number, it would equal one that is written without that zero.
_HAS_SPARE_ZERO = re.compile(r"[-+]?(0\d[\d .:/-]*|\d+\.\d*0)")
_STAR_IN_CODE = re.compile(r"[A-Z]{2} \*( [A-Z]{2}|$)|\*\.[a-z]|\(\*\)|import \*|\*(kw)?args|^(int|char|void) ?\*")


def as_problem(question: BankQuestion, language: str) -> tuple[Problem, list[str]]:
    """The problem, with an id made of its first words, and a note for each thing lost. Raises `CannotCarry`."""
    conversion = _Conversion(question, language)
    problem = conversion.problem()
    try:
        check_problem(problem)
    except InvalidCourse as error:
        raise CannotCarry(error.problem) from None
    if not _accepts_its_answers(problem, language):
        raise CannotCarry("the marking rules would not accept its own answer")
    return problem, list(dict.fromkeys(conversion.notes))


def _accepts_its_answers(problem: Problem, language: str) -> bool:
    if problem.select:
        labelled = by_letter(problem.choices).items()
        letters = [letter.upper() for letter, choice in labelled if choice in problem.answers]
        return any(_is_right(problem, ", ".join(names), language) for names in (letters, problem.answers))
    if problem.choices:
        return all(_is_right(problem, answer, language) for answer in problem.answers)
    # One key at a time, or the time would grow with the square of their number.
    return all(_is_right(replace(problem, answers=(key,), mistakes={}), key, language) for key in problem.answers)


def _is_right(problem: Problem, text: str, language: str) -> bool:
    return check(problem, text, language).outcome is Outcome.RIGHT


def _is_pattern(answer: str) -> bool:
    """In maths such as 2*x, and in code such as *.txt, the * is part of the answer."""
    pieces = pieces_of(answer)
    is_product = all(map(str.strip, pieces)) and is_maths(answer)
    return len(pieces) > 1 and not is_product and not _STAR_IN_CODE.search(answer)


def _is_about_markup(question: BankQuestion) -> bool:
    return bool(NAMES_MARKUP.search(as_plain(question.prompt).words))


def _shown_choices(question: BankQuestion) -> list[Plain]:
    """In typed text, tags are shown as written if they are asked about, or if reading them would spoil the choices."""
    written = [answer.text for answer in question.answers]
    shown = [as_plain(text) for text in written]
    if any(text.markup != "auto" or text.files for text in written):
        return shown
    seen = {(plain.text if plain.is_underlined else plain.words, *plain.pictures) for plain in shown if plain.text}
    are_alike = len(seen) < len({text.source for text in written if text.source})
    is_formatted = any(re.search("</(code|pre)>|&lt;", text.source) for text in written)
    if are_alike or (_is_about_markup(question) and not is_formatted):
        return [as_written(text) for text in written]
    return shown


class _Conversion:
    def __init__(self, question: BankQuestion, language: str) -> None:
        if len(question.answers) > MOST_ANSWERS:
            raise CannotCarry(TOO_MANY_ANSWERS)
        self._question, self._language, self._labels = question, language, texts("labels", language)
        self.notes = list(question.notes)
        self._right: list[BankAnswer] = []
        self._wrong: list[BankAnswer] = []
        has_choices = question.kind in ("choice", "select all", "ordering")
        self._choices = _shown_choices(question) if has_choices else []
        self._posing = Posing(question, self._choices, language)

    def problem(self) -> Problem:
        question = self._question
        problem = Problem(
            id=slug(GAP.sub("", as_plain(question.prompt).words)) or "question",
            prompt=self._posing.prompt(),
            image=self._posing.image(),
            hints=tuple(filter(None, map(self._aside, question.hints))),
            solution=self._aside(question.general_feedback),
        )
        self.notes += self._posing.notes
        if question.kind == "essay":
            return self._with_reference(problem)
        if question.kind == "ordering":
            return self._with_order(problem)
        self._sort_answers()
        if any(self._aside(answer.feedback) for answer in self._right):
            self.notes.append("feedback on a right answer is not kept")
        if question.kind == "number":
            return self._with_numbers(problem)
        if question.kind == "short answer":
            return self._with_words(problem)
        return self._with_choices(problem)

    def _sort_answers(self) -> None:
        answers = self._question.answers
        best = max((answer.credit for answer in answers), default=0)
        if not best > 0:
            raise CannotCarry("no answer is marked as right")
        for answer in answers:
            is_wanted = answer.credit > 0 and self._question.kind == "select all"
            (self._right if is_wanted or answer.credit == best else self._wrong).append(answer)
        if any(answer.credit > 0 for answer in self._wrong):
            self.notes.append("an answer with partial credit counts as wrong")

    def _tried_before(self, answer: BankAnswer, among: list[BankAnswer]) -> list[BankAnswer]:
        """Moodle tries a question's answers in order, and the first that fits decides."""
        answers = self._question.answers
        return [earlier for earlier in answers[: answers.index(answer)] if earlier in among]

    def _aside(self, text: Text) -> str:
        """Feedback or a hint, which a question can do without."""
        plain = as_plain(text)
        if plain.pictures or plain.has_media:
            self.notes.append("a picture or other media in its feedback or hints is not kept")
        return without_pictures(plain.text)

    def _mistakes(self, problem: Problem, wrong: list[tuple[str, BankAnswer]]) -> dict[str, str]:
        """Each wrong answer comes with its name, which is empty if it stands for no one answer."""
        mistakes: dict[str, str] = {}
        for name, answer in wrong:
            feedback = " ".join(self._aside(answer.feedback).split())
            if feedback and (not name or mistakes.setdefault(name, feedback) != feedback):
                self.notes.append("feedback that belongs to no one wrong answer is not kept")
            elif name and not problem.choices and (_is_pattern(name) or _is_right(problem, name, self._language)):
                mistakes.setdefault(name, self._labels["listed_as_wrong"])
        return mistakes

    def _with_reference(self, problem: Problem) -> Problem:
        reference = self._aside(self._question.reference) or problem.solution
        if not reference:
            self.notes.append("it is an essay with no notes for its grader; write a reference")
        return replace(problem, reference=reference)

    def _with_order(self, problem: Problem) -> Problem:
        """The items are shown out of order, each under a letter that will do in its place."""
        items = list(filter(None, map(self._posing.choice, self._choices)))
        if len(set(items)) < 2 or len(items) > MOST_CHOICES:
            raise CannotCarry(f"it must have from 2 to {MOST_CHOICES} items to put in order")
        places = sorted(range(len(items)), key=lambda place: hashlib.sha256(items[place].encode()).digest())
        if [items[place] for place in places] == items:
            places = places[1:] + places[:1]
        letters = {place: chr(ord("A") + row) for row, place in enumerate(places)}
        keys = [", ".join(letters[place] for place in range(len(items))), ", ".join(items)]
        lines = [f"{letters[place]}) {items[place]}" for place in places]
        if any(len(item) == 1 and item.isalpha() for item in items):
            keys, lines = keys[1:], [f"- {items[place]}" for place in places]
        elif not any(re.search("[,\n]", item) for item in items):
            keys.reverse()
        prompt = "\n\n".join([problem.prompt, "\n".join(lines), self._labels["in_order"]])
        return replace(problem, prompt=prompt, answers=tuple(keys), ordered=True)

    def _with_choices(self, problem: Problem) -> Problem:
        question = self._question
        texts = dict(zip(question.answers, self._choice_texts(), strict=True))
        right = tuple(dict.fromkeys(texts[answer] for answer in self._right))
        if "" in right:
            raise CannotCarry("its right choice is empty")
        if any(texts[answer] in right for answer in self._wrong):
            raise CannotCarry("as text, a right choice and a wrong one are the same")
        choices = tuple(dict.fromkeys(filter(None, texts.values())))
        if question.kind == "true or false":
            choices = self._labels["true"], self._labels["false"]
        elif len(choices) < len(question.answers):
            self.notes.append("an empty or repeated choice is dropped")
        if len(choices) < 2:
            raise CannotCarry("it has only one choice")
        if len(right) > 1 and question.kind != "select all":
            self.notes.append("any one of its right choices is accepted; add select: all if all are needed")
        problem = replace(
            problem, choices=choices, answers=right, select="all" if question.kind == "select all" else ""
        )
        return replace(problem, mistakes=self._mistakes(problem, [(texts[answer], answer) for answer in self._wrong]))

    def _choice_texts(self) -> list[str]:
        if self._question.kind == "true or false":
            is_true = [answer.text.source.lower() == "true" for answer in self._question.answers]
            return [self._labels["true" if each else "false"] for each in is_true]
        bare = [self._posing.choice(plain) for plain in self._choices]
        marked = [self._posing.text(plain) for plain in self._choices]
        return marked if len(set(marked)) > len(set(bare)) else bare

    def _with_words(self, problem: Problem) -> Problem:
        question = self._question
        keys = list(dict.fromkeys(filter(None, (self._reachable(answer, self._wrong) for answer in self._right))))
        if not keys:
            raise CannotCarry("its right answer is empty, is only *, or comes after a wrong answer that fits it")
        wrong = [(self._reachable(answer, self._right), answer) for answer in self._wrong]
        wrong = [("" if name in keys else name, answer) for name, answer in wrong]
        match = self._match(keys, [name for name, _ in wrong]) if question.is_from_moodle else ""
        if match == "wildcard":
            keys.sort(key=_is_pattern)  # The first is the one that is shown.
            if _is_pattern(keys[0]):
                self.notes.append("learners are shown its answer with the *; put a whole answer first")
        elif question.is_from_moodle:
            keys = [key.replace("\\*", "*") for key in keys]
            wrong = [(name.replace("\\*", "*"), answer) for name, answer in wrong]
        problem = replace(problem, answers=tuple(keys), case=question.case, tolerance=question.tolerance, match=match)
        return replace(problem, mistakes=self._mistakes(problem, wrong))

    def _match(self, keys: list[str], wrong: list[str]) -> str:
        """The setting that marks these short answers most as Moodle does."""
        if not any(map(_HAS_SPARE_ZERO.fullmatch, keys)):
            return "wildcard" if any(map(_is_pattern, keys + wrong)) else ""
        if any(re.search(r"[^\W\d]|\*", key) for key in keys):
            self.notes.append("one answer has a zero that counts, so all must be typed exactly, capitals included")
        return "exact"

    def _reachable(self, answer: BankAnswer, rivals: list[BankAnswer]) -> str:
        """A short answer's text. Empty if an earlier rival takes it, or if it stands for any answer at all."""
        typed = self._typed(answer)
        if not self._question.is_from_moodle:
            return typed
        earlier = map(self._typed, self._tried_before(answer, rivals))
        is_taken = any(fits(rival, typed, exact_case=bool(self._question.case)) for rival in earlier)
        return "" if is_taken or not typed.strip("* ") else typed

    def _typed(self, answer: BankAnswer) -> str:
        """Nobody types an editor's tags, unless the question is about tags."""
        text = without_controls(answer.text.source).strip()
        if answer.text.markup == "plain" or _is_about_markup(self._question):
            return as_written(answer.text).text if "&lt;" in text and answer.text.markup == "html" else text
        if re.search(r"</\w+>", text):
            return without_pictures(as_plain(replace(answer.text, markup="html")).words) or text
        return as_written(answer.text).text or text

    def _with_numbers(self, problem: Problem) -> Problem:
        if any(answer.text.source == "*" for answer in self._right):
            raise CannotCarry("any answer is right")
        pieces = [span for answer in self._right for span in self._reached(answer)]
        if not pieces:
            raise CannotCarry("its right answer comes after a wrong answer that fits it")
        spans, is_whole = with_one_reach(pieces)
        # The first key is the one that is shown, so it is the author's own number wherever that can be.
        own = NumberRange(span_of(self._right[0]).middle, spans[0].reach)
        if any(piece.holds(own) for piece in pieces):
            spans = list(dict.fromkeys([own, *spans]))
        if not is_whole:
            self.notes.append("its right answers have different tolerances, and all now have the narrowest")
        keys = tuple(map(self._figure, spans))
        problem = replace(problem, answers=keys, tolerance=spelt_tolerance(spans[0].reach))
        wrong = [(self._wrong_figure(answer, spans), answer) for answer in self._wrong]
        return self._with_unit(replace(problem, mistakes=self._mistakes(problem, wrong)))

    def _reached(self, answer: BankAnswer) -> list[NumberRange]:
        """A right answer's numbers, without those that an earlier wrong answer takes."""
        whole = span_of(answer)
        spans = [whole]
        for earlier in self._tried_before(answer, self._wrong):
            if earlier.text.source not in ("*", ""):
                spans = [left for span in spans for left in span.without(span_of(earlier))]
        if spans != [whole]:
            self.notes.append("its key is changed to leave out a wrong answer that is within its tolerance")
        return sorted(spans, key=lambda span: abs(span.middle - whole.middle) - span.reach)

    def _figure(self, span: NumberRange) -> str:
        """The rules read a key by the conventions of the course's language."""
        has_decimal_comma = load_language(self._language).notation.decimal_comma
        return spelt(span.middle).replace(".", "," if has_decimal_comma else ".")

    def _wrong_figure(self, answer: BankAnswer, right: list[NumberRange]) -> str:
        if answer.text.source in ("*", ""):
            return ""
        span = span_of(answer)
        if any(abs(span.middle - each.middle) <= each.reach for each in right):
            return ""
        if span.reach > right[0].reach and answer.feedback.source:
            self.notes.append("feedback on a range of wrong numbers is kept for its middle")
        return self._figure(span)

    def _with_unit(self, problem: Problem) -> Problem:
        unit = self._question.unit
        if not unit:
            return problem
        measured = replace(problem, answers=tuple(f"{key} {unit}" for key in problem.answers))
        if not _is_right(measured, problem.answers[0], self._language) or not is_maths(measured.answers[0]):
            self.notes.append("its unit is one that the marking rules do not know, and is not kept")
            return problem
        if not self._question.needs_unit:
            return measured
        if problem.tolerance:
            self.notes.append("its unit is required of the key's own number, but not of others within its tolerance")
        return replace(
            measured, mistakes={**problem.mistakes, **dict.fromkeys(problem.answers, self._labels["no_unit"])}
        )
