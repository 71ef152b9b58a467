"""Making a bank's question into a problem that accepts its own answer."""

import re
from dataclasses import replace

from ..courses.topics import Image, Problem, by_letter
from ..courses.validation import IMAGE_URL, InvalidCourse, check_problem
from ..languages.language import load_language, texts
from ..marking.checking import Outcome, check, is_maths
from ._markup import Picture, as_plain, without_controls
from ._numbers import Span, span_of, spelt, spelt_tolerance, widest
from ._questions import MOST_ANSWERS, TOO_MANY_ANSWERS, BankAnswer, BankQuestion, CannotCarry, Text

_NO_ALT = "A picture that goes with the question"
_WILDCARD = re.compile(r"(?<!\\)\*")


def as_problem(question: BankQuestion, language: str) -> tuple[Problem, list[str]]:
    """The problem, still without an id of its own, and a note for each thing lost. Raises `CannotCarry`."""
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


class _Conversion:
    def __init__(self, question: BankQuestion, language: str) -> None:
        self._question, self._language = question, language
        self.notes = list(question.notes)
        self._right: list[BankAnswer] = []
        self._wrong: list[BankAnswer] = []

    def problem(self) -> Problem:
        question = self._question
        self._sort_answers()
        problem = self._posed()
        if question.kind == "number":
            problem = self._with_numbers(problem)
        elif question.kind == "short answer":
            problem = self._with_words(problem)
        else:
            problem = self._with_choices(problem)
        if any(self._aside(answer.feedback) for answer in self._right):
            self.notes.append("feedback on a right answer is not kept")
        if self._aside(question.general_feedback):
            self.notes.append("its general feedback is not kept")
        return replace(problem, hints=tuple(filter(None, map(self._aside, question.hints))))

    def _sort_answers(self) -> None:
        answers = self._question.answers
        if len(answers) > MOST_ANSWERS:
            raise CannotCarry(TOO_MANY_ANSWERS)
        best = max((answer.credit for answer in answers), default=0)
        if not best > 0:
            raise CannotCarry("no answer is marked as right")
        for answer in answers:
            is_wanted = answer.credit > 0 and self._question.kind == "select all"
            (self._right if is_wanted or answer.credit == best else self._wrong).append(answer)
        if any(answer.credit > 0 for answer in self._wrong):
            self.notes.append("an answer with partial credit counts as wrong")

    def _posed(self) -> Problem:
        question = self._question
        prompt = as_plain(question.prompt)
        if question.image_url:
            prompt.pictures.append(Picture(url=question.image_url, alt=question.image_alt))
        if prompt.has_media:
            raise CannotCarry("it has sound, video, a drawing, MathML or an attached file")
        if prompt.has_marks:
            self.notes.append("its underlining, highlighting or striking out is lost")
        image = self._image(prompt.pictures)
        if not prompt.text and not image:
            raise CannotCarry("it has no question text")
        return Problem(id="problem", prompt=prompt.text or question.origin.name or _NO_ALT, image=image)

    def _image(self, pictures: list[Picture]) -> Image | None:
        urls = {picture.url.replace(" ", "%20") for picture in pictures}
        if not all(map(IMAGE_URL.fullmatch, urls)):
            raise CannotCarry("it has a picture with no web address, and a course holds only addresses")
        if len(urls) > 1:
            raise CannotCarry("it has several pictures, and a problem has one")
        if not urls:
            return None
        if not pictures[0].alt:
            self.notes.append("its picture has no alternative text; write some")
        return Image(url=urls.pop(), alt=pictures[0].alt or _NO_ALT)

    def _aside(self, text: Text) -> str:
        """Feedback or a hint, which a question can do without."""
        plain = as_plain(text)
        if plain.pictures or plain.has_media:
            self.notes.append("a picture or other media in its feedback or hints is not kept")
        return plain.text

    def _mistakes(self, wrong: list[tuple[str, BankAnswer]]) -> dict[str, str]:
        """Each wrong answer comes with its name, which is empty if it stands for no one answer."""
        mistakes: dict[str, str] = {}
        for name, answer in wrong:
            feedback = " ".join(self._aside(answer.feedback).split())
            if feedback and (not name or mistakes.setdefault(name, feedback) != feedback):
                self.notes.append("feedback that belongs to no one wrong answer is not kept")
        return mistakes

    def _with_choices(self, problem: Problem) -> Problem:
        question = self._question
        texts = {answer: self._choice(answer) for answer in question.answers}
        right = tuple(dict.fromkeys(texts[answer] for answer in self._right))
        if "" in right:
            raise CannotCarry("its right choice is empty")
        if any(texts[answer] in right for answer in self._wrong):
            raise CannotCarry("as text, a right choice and a wrong one are the same")
        choices = tuple(dict.fromkeys(filter(None, texts.values())))
        if question.kind == "true or false":
            choices = self._truths()
        elif len(choices) < len(question.answers):
            self.notes.append("an empty or repeated choice is dropped")
        if len(choices) < 2:
            raise CannotCarry("it has only one choice")
        if len(right) > 1 and question.kind != "select all":
            self.notes.append("any one of its right choices is accepted; add select: all if all are needed")
        mistakes = self._mistakes([(texts[answer], answer) for answer in self._wrong])
        select = "all" if question.kind == "select all" else ""
        return replace(problem, choices=choices, answers=right, mistakes=mistakes, select=select)

    def _truths(self) -> tuple[str, str]:
        labels = texts("labels", self._language)
        return labels["true"], labels["false"]

    def _choice(self, answer: BankAnswer) -> str:
        if self._question.kind == "true or false":
            true, false = self._truths()
            return true if answer.text.source.lower() == "true" else false
        plain = as_plain(answer.text)
        if plain.pictures or plain.has_media:
            raise CannotCarry("a choice has a picture or other media")
        return plain.text

    def _with_words(self, problem: Problem) -> Problem:
        keys = tuple(dict.fromkeys(filter(None, map(self._words, self._right))))
        if not keys:
            raise CannotCarry("its right answer is empty, or only a pattern with *")
        problem = replace(problem, answers=keys, case=self._question.case, tolerance=self._question.tolerance)
        wrong = [(self._words(answer), answer) for answer in self._wrong]
        mistakes = self._mistakes([("" if name in keys else name, answer) for name, answer in wrong])
        return replace(problem, mistakes=mistakes)

    def _words(self, answer: BankAnswer) -> str:
        """Moodle compares a short answer as it was typed, whatever its format. Empty for a mere pattern."""
        text = without_controls(answer.text.source).strip()
        if re.fullmatch(r"(?s)<(p|span|div)\b.*</\1>", text) and answer.text.markup == "html":
            text = as_plain(answer.text).text or text
        if not self._question.has_wildcards:
            return text
        parts = [part.replace("\\*", "*") for part in _WILDCARD.split(text)]
        words = [part for part in parts if part.strip()]
        if len(parts) == 1 or not words:
            return "".join(words)
        if parts == words and is_maths("*".join(parts)):  # Here it means "times".
            return "*".join(parts)
        if len(words) > 1:
            self.notes.append("an answer with * inside it is not kept")
            return ""
        self.notes.append("the * before or after an answer is dropped")
        return words[0].strip()

    def _with_numbers(self, problem: Problem) -> Problem:
        if any(answer.text.source == "*" for answer in self._right):
            raise CannotCarry("any answer is right")
        spans = widest([span_of(answer) for answer in self._right])
        keys = tuple(map(self._figure, spans))
        problem = replace(problem, answers=keys, tolerance=spelt_tolerance(spans[0].reach))
        wrong = [(self._wrong_figure(answer, spans), answer) for answer in self._wrong]
        return self._with_unit(replace(problem, mistakes=self._mistakes(wrong)))

    def _figure(self, span: Span) -> str:
        """The rules read a key by the conventions of the course's language."""
        has_decimal_comma = load_language(self._language).notation.decimal_comma
        return spelt(span.middle).replace(".", "," if has_decimal_comma else ".")

    def _wrong_figure(self, answer: BankAnswer, right: list[Span]) -> str:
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
        if _is_right(measured, problem.answers[0], self._language) and is_maths(measured.answers[0]):
            return measured
        self.notes.append("its unit is one that the marking rules do not know, and is not kept")
        return problem
