"""Reading Moodle XML. Nothing is fetched, and no entity is expanded."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace

from lxml import etree

from ..errors import StudyMateError
from ._cloze import with_gap_read
from ._questions import (
    FULL_CREDIT,
    BankAnswer,
    BankQuestion,
    CannotCarry,
    Kind,
    Markup,
    Origin,
    Text,
    Unusable,
    category_path,
    other_type,
)

MOST_TAGS = 1_000_000
_MARKUPS: dict[str, Markup] = {"html": "html", "markdown": "markdown", "plain_text": "plain"}
_KINDS: dict[str, Kind] = {
    "multichoice": "choice",
    "multichoiceset": "select all",
    "oumultiresponse": "select all",
    "truefalse": "true or false",
    "shortanswer": "short answer",
    "numerical": "number",
}
_CLOZE = ("cloze", "multianswer")
_TYPE_NAMES = {
    "match": "matching",
    "ddmatch": "matching",
    "randomsamatch": "matching",
    "calculatedmulti": "calculated",
    "calculatedsimple": "calculated",
    "ddwtos": "drag-and-drop",
    "ddmarker": "drag-and-drop",
    "ddimageortext": "drag-and-drop",
    "gapselect": "select-missing-words",
    "": "untyped",
}
_Element = etree._Element


def read_moodle_xml(text: str, file_name: str) -> Iterator[BankQuestion | Unusable]:
    category: tuple[str, ...] = ()
    for element in _parse(text, file_name).iter("question"):
        if element.get("type") == "category":
            category = category_path(_text(element.find("category")).source)
            continue
        name = html.unescape(_text(element.find("name")).source)
        origin = Origin(line=_line(element), name=name, id=_setting(element, "idnumber"), category=category)
        prompt = _text(element.find("questiontext"), "html")
        try:
            yield _question(element, origin, prompt)
        except CannotCarry as reason:
            yield Unusable(origin=origin, prompt=prompt, why=str(reason))


def _parse(text: str, file_name: str) -> _Element:
    if text.count("<") > MOST_TAGS:
        raise StudyMateError(f"{file_name} has more than the limit of {MOST_TAGS:,} tags. Export a category at a time.")
    if "<!ENTITY" in text.partition("<quiz")[0]:
        raise StudyMateError(f"{file_name} declares XML entities, which are not read. Moodle's own exports have none.")
    parser = etree.XMLParser(
        encoding="utf-8", resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True, huge_tree=True
    )
    # The text is decoded already, and editors leave blank lines above the declaration.
    undeclared = re.sub(r"\A(\s*)<\?xml[^>]*>", r"\1", text)
    try:
        quiz = etree.fromstring(undeclared.encode(), parser)
    except etree.XMLSyntaxError as error:
        line = error.lineno
        raise StudyMateError(
            f"{file_name}, line {line}: not well-formed XML ({error.msg})", details={"line": line}
        ) from None
    if next(quiz.iter(etree.Entity), None) is not None:
        raise StudyMateError(f"{file_name} uses XML entities, which are not read. Moodle's own exports have none.")
    if quiz.tag != "quiz":
        raise StudyMateError(f"{file_name} is XML, but not Moodle XML, which is all inside <quiz>")
    return quiz


def _line(element: _Element) -> int:
    line = element.sourceline
    return line if isinstance(line, int) else 0


def _question(element: _Element, origin: Origin, prompt: Text) -> BankQuestion:
    type_name = element.get("type", "").lower()
    if type_name not in _KINDS and type_name not in _CLOZE:
        raise other_type(_TYPE_NAMES.get(type_name, type_name[:40]))
    if _setting(element, "hidden") == "1":
        raise CannotCarry("it is hidden, which is how Moodle keeps a deleted question")
    question = BankQuestion(
        origin=origin,
        kind=_KINDS.get(type_name, "short answer"),
        prompt=prompt,
        answers=tuple(_answer(answer, prompt.markup) for answer in element.iterfind("answer")),
        hints=tuple(_text(hint, prompt.markup) for hint in element.iterfind("hint")),
        general_feedback=_text(element.find("generalfeedback"), prompt.markup),
        case="exact" if _setting(element, "usecase") in ("1", "true") else "",
        image_url=_setting(element, "image"),
        notes=tuple(_notes(element)),
    )
    if type_name in _CLOZE:
        return with_gap_read(question)
    if question.kind == "choice" and _setting(element, "single").lower() in ("false", "0"):
        return replace(question, kind="select all")
    if question.kind == "true or false":
        return replace(question, answers=_as_truths(question.answers))
    return replace(question, unit=_unit(element))


def _answer(element: _Element, markup: Markup) -> BankAnswer:
    try:
        # Before Moodle 1.9 it was an element, out of 1.
        credit = float(element.get("fraction", "0").replace(",", ".") or 0)
        credit = credit or float(_setting(element, "fraction") or 0) * FULL_CREDIT
    except ValueError:
        raise CannotCarry("an answer's fraction is not a number") from None
    text = _text(element, "auto" if markup == "html" else markup)
    feedback = _text(element.find("feedback"), markup)
    return BankAnswer(text=text, credit=credit, feedback=feedback, tolerance=_setting(element, "tolerance"))


def _as_truths(answers: tuple[BankAnswer, ...]) -> tuple[BankAnswer, ...]:
    """Old exports have the words of their own language, with true first."""
    if {answer.text.source.lower() for answer in answers} <= {"true", "false"}:
        return answers
    if len(answers) != 2:
        raise CannotCarry("its answers are not true and false")
    return replace(answers[0], text=Text("true")), replace(answers[1], text=Text("false"))


def _unit(element: _Element) -> str:
    for unit in element.iterfind("units/unit"):
        if re.fullmatch(r"1(\.0*)?", _setting(unit, "multiplier")):
            return _setting(unit, "unit_name")
    return ""


def _notes(element: _Element) -> Iterator[str]:
    if len(element.findall("units/unit")) > 1:
        yield "only its main unit is kept; the marking rules convert the units that they know"
    # Moodle fills these with a stock sentence, such as "Your answer is correct."
    for name in ("correctfeedback", "partiallycorrectfeedback", "incorrectfeedback"):
        words = re.sub(r"<[^<>]*>", " ", _text(element.find(name)).source).split()
        if len(words) > 6:
            yield "its combined feedback is not kept"


def _setting(element: _Element, name: str) -> str:
    return (element.findtext(name) or "").strip()


def _text(element: _Element | None, default: Markup = "plain") -> Text:
    if element is None:
        return Text()
    markup = default
    if named := element.get("format"):
        markup = _MARKUPS.get(named, "auto")
    inner = element.find("text")
    if inner is None:
        return Text((element.text or "").strip(), markup)
    if len(inner) == 0:
        return Text((inner.text or "").strip(), markup)
    # HTML that its author did not wrap in CDATA.
    children = (etree.tostring(child, encoding="unicode", method="html") for child in inner)
    return Text(html.escape(inner.text or "") + "".join(children), "html")
