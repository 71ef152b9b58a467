"""Reading Moodle XML. Nothing is fetched, and no entity is expanded."""

import html
import html.entities
import re
from collections.abc import Iterator
from dataclasses import replace

from lxml import etree

from ..errors import StudyMateError
from ._calculated import Precision, with_values
from ._gaps import CLOZE, with_cloze_gaps, with_numbered_gaps, with_pairs, with_spots
from ._html import without_controls
from ._numbers import is_number, number_in, spelt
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
    "calculated": "number",
    "calculatedsimple": "number",
    "calculatedmulti": "choice",
    "ordering": "ordering",
    "essay": "essay",
    "essayautograde": "essay",
    "description": "description",
}
_CLOZE = ("cloze", "multianswer")
_MATCHING = ("matching", "match", "ddmatch")
_NUMBERED_GAPS = ("gapselect", "ddwtos")
_ONTO_PICTURE = ("ddimageortext", "ddmarker")
_TYPE_NAMES = {"randomsamatch": "random matching", "": "untyped"}
_CDATA_OR_AMPERSAND = re.compile(r"(?s)<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?:(#\d{1,7}|#x[0-9a-fA-F]{1,6}|\w{1,30});)?")
_MOST_VALUE_SETS = 30
_Element = etree._Element


def read_moodle_xml(text: str, file_name: str) -> Iterator[BankQuestion | Unusable]:
    category: tuple[str, ...] = ()
    for line, element in _questions(text, file_name):
        if element.get("type") == "category":
            category = category_path(_text(element.find("category")).source)
            continue
        name = html.unescape(_text(element.find("name")).source)
        origin = Origin(line=line, name=name, id=_setting(element, "idnumber"), category=category)
        prompt = _text(element.find("questiontext"), "html")
        try:
            yield _question(element, origin, prompt)
        except CannotCarry as reason:
            yield Unusable(origin=origin, prompt=prompt, why=str(reason))


def _questions(text: str, file_name: str) -> list[tuple[int, _Element]]:
    """Each with its line. If the whole is not well-formed, each is parsed alone, so that a fault costs no other."""
    if text.count("<") > MOST_TAGS:
        raise StudyMateError(f"{file_name} has more than the limit of {MOST_TAGS:,} tags. Export a category at a time.")
    if "<!ENTITY" in text.partition("<quiz")[0]:
        raise StudyMateError(f"{file_name} declares XML entities, which are not read. Moodle's own exports have none.")
    # The text is decoded already, and editors leave blank lines above the declaration.
    text = re.sub(r"\A(\s*)<\?xml[^>]*>", r"\1", text)
    text = _CDATA_OR_AMPERSAND.sub(_as_xml, without_controls(re.sub("\r\n?", "\n", text)))
    try:
        quiz = _parse(text)
    except etree.XMLSyntaxError as error:
        found = list(_each_alone(text))
        if all(element.tag == "broken" for _, element in found):
            message = f"{file_name}, line {error.lineno}: the file is damaged or cut short. Export it again."
            raise StudyMateError(message, details={"line": error.lineno}) from None
        return found
    if quiz.tag not in ("quiz", "question"):
        raise StudyMateError(f"{file_name} is XML, but not Moodle XML, which is all inside <quiz>")
    return [(_line(element), element) for element in quiz.iter("question")]


def _as_xml(found: re.Match[str]) -> str:
    """XML has none of HTML's names for characters, such as &uarr;, and no bare &."""
    if found[0].startswith("<"):
        return found[0]
    is_known = found[1] and (found[1].startswith("#") or f"{found[1]};" in html.entities.html5)
    characters = without_controls(html.unescape(found[0])) if is_known else found[0]
    return html.escape(characters).replace("\n", "&#10;")


def _parse(text: str) -> _Element:
    parser = etree.XMLParser(
        encoding="utf-8", resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True, huge_tree=True
    )
    return etree.fromstring(text.encode(), parser)


def _each_alone(text: str) -> Iterator[tuple[int, _Element]]:
    uncommented = re.sub(r"(?s)<!--.*?(-->|\Z)", lambda comment: "\n" * comment[0].count("\n"), text)
    top, *pieces = re.split(r"(?=<question[\s>])", uncommented)
    line = 1 + top.count("\n")
    for piece in pieces:
        # The usual fault is HTML that is not wrapped in CDATA.
        mended = re.sub(r"(?s)<text>(?!\s*<!\[)([^<]*<(?!/text>).*?)(</text>|\Z)", r"<text><![CDATA[\1]]>\2", piece)
        try:
            element = _parse("".join(mended.partition("</question>")[:2]))
        except etree.XMLSyntaxError:
            element = etree.Element("broken")
            name = re.search(r"<name>\s*<text>([^<]*)", piece)
            etree.SubElement(element, "name").text = name[1] if name else ""
        yield line, element
        line += piece.count("\n")


def _line(element: _Element) -> int:
    line = element.sourceline
    return line if isinstance(line, int) else 0


def _question(element: _Element, origin: Origin, prompt: Text) -> BankQuestion:
    if element.tag == "broken":
        raise CannotCarry("it is not well-formed XML")
    type_name = element.get("type", "").lower()
    if type_name not in (*_KINDS, *_CLOZE, *_MATCHING, *_NUMBERED_GAPS, *_ONTO_PICTURE):
        raise other_type(_TYPE_NAMES.get(type_name, type_name[:40]))
    if _setting(element, "hidden") == "1":
        raise CannotCarry("it is hidden, which is how Moodle keeps a deleted question")
    old_picture = _setting(element, "image_base64")
    question = BankQuestion(
        origin=origin,
        kind=_KINDS.get(type_name, "short answer"),
        prompt=prompt,
        answers=tuple(_answer(answer, prompt.markup) for answer in element.iterfind("answer")),
        hints=tuple(_text(hint, prompt.markup) for hint in element.iterfind("hint")),
        general_feedback=_text(element.find("generalfeedback"), prompt.markup),
        reference=_text(element.find("graderinfo"), prompt.markup),
        case="exact" if _setting(element, "usecase") in ("1", "true") else "",
        unit=_unit(element),
        needs_unit=_setting(element, "unitgradingtype") in ("1", "2"),
        image_url=f"data:;base64,{old_picture}" if old_picture else _setting(element, "image"),
        notes=tuple(_notes(element)),
    )
    if question.kind == "choice" and _setting(element, "single").lower() in ("false", "0"):
        question = replace(question, kind="select all")
    return _by_type(type_name, element, question)


def _by_type(type_name: str, element: _Element, question: BankQuestion) -> BankQuestion:
    markup = question.prompt.markup
    if type_name in _CLOZE or (not question.answers and CLOZE.search(question.prompt.source)):
        return with_cloze_gaps(question)
    if type_name in _MATCHING:
        pairs = element.iterfind("subquestion")
        return with_pairs(question, [(_text(pair, markup), _text(pair.find("answer"), "auto")) for pair in pairs])
    if type_name in _NUMBERED_GAPS:
        options = element.iterchildren("selectoption", "dragbox")
        return with_numbered_gaps(question, [(_text(each, "auto"), _setting(each, "group")) for each in options])
    if type_name in _ONTO_PICTURE:
        question = replace(question, image_url=f"data:;base64,{_setting(element, 'file')}")
        labels = [(_label(drag), _setting(drag, "draggroup")) for drag in element.iterfind("drag")]
        return with_spots(question, [_spot(drop) for drop in element.iterfind("drop")], labels)
    if type_name.startswith("calculated"):
        return with_values(question, [_precision(each) for each in element.iterfind("answer")], _value_sets(element))
    if question.kind == "true or false":
        return replace(question, answers=_as_truths(question.answers))
    if question.kind == "ordering" and all(answer.credit for answer in question.answers):
        return replace(question, answers=tuple(sorted(question.answers, key=lambda answer: answer.credit)))
    if question.kind == "essay" and _setting(element, "responseformat") == "noinline":
        raise CannotCarry("it is an essay that is answered with a file")
    return question


def _label(drag: _Element) -> Text:
    """One that is a picture may have words too, which describe it."""
    words, picture = _text(drag, "auto").source, _setting(drag, "file")
    return Text(f'<img src="data:image/any;base64,{picture}">', "html") if picture else Text(words, "auto")


def _spot(drop: _Element) -> tuple[tuple[int, int], int]:
    """The middle of a marker's area, or the corner of a label's, and the number of what belongs there."""
    written = _setting(drop, "coords") or f"{_setting(drop, 'xleft')},{_setting(drop, 'ytop')}"
    points = [(int(x), int(y)) for x, y in re.findall(r"(\d{1,5}),(\d{1,5})", written)]
    if not points or not re.fullmatch("[0-9]{1,3}", choice := _setting(drop, "choice")):
        raise CannotCarry("a place on its picture has no position or no label")
    if _setting(drop, "shape") == "rectangle" and len(points) == 2:
        (left, top), (width, height) = points
        points = [(left, top), (left + width, top + height)]
    return (sum(x for x, _ in points) // len(points), sum(y for _, y in points) // len(points)), int(choice)


def _precision(answer: _Element) -> Precision:
    digits = _setting(answer, "correctanswerlength")
    return Precision(
        is_relative=_setting(answer, "tolerancetype") != "2",
        digits=int(digits) if re.fullmatch("[0-9]", digits) else 2,
        are_significant=_setting(answer, "correctanswerformat") == "2",
    )


def _value_sets(element: _Element) -> list[dict[str, str]]:
    """Values that have the same number belong together."""
    definitions = element.findall("dataset_definitions/dataset_definition")
    sets: dict[str, dict[str, str]] = {}
    for definition in definitions:
        name = _text(definition.find("name")).source
        for item in definition.iterfind("dataset_items/dataset_item"):
            if is_number(value := _setting(item, "value")):
                sets.setdefault(_setting(item, "number"), {})[name] = spelt(number_in(value))
    return list(sets.values())[:_MOST_VALUE_SETS] if definitions else [{}]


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
    if _text(element.find("responsetemplate")).source:
        yield "its template for the answer is not kept"
    if _setting(element, "attachmentsrequired") not in ("", "0"):
        yield "it no longer asks for a file"


def _setting(element: _Element, name: str) -> str:
    return (element.findtext(name) or "").strip()


def _text(element: _Element | None, default: Markup = "plain") -> Text:
    if element is None:
        return Text()
    markup = default
    if named := element.get("format"):
        markup = _MARKUPS.get(named, "auto")
    files = tuple((file.get("path", "/") + file.get("name", ""), file.text or "") for file in element.iter("file"))
    inner = element.find("text")
    if inner is None:
        return Text((element.text or "").strip(), markup)
    if len(inner) == 0:
        return Text((inner.text or "").strip(), markup, files)
    # HTML that its author did not wrap in CDATA.
    children = (etree.tostring(child, encoding="unicode", method="html") for child in inner)
    return Text(html.escape(inner.text or "") + "".join(children), "html", files)
