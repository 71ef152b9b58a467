"""Printing. Stored text is shown as text: never as markup, and never as terminal commands."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any, NoReturn

from ..errors import Remedy, StudyMateError, in_words

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

ACTION_STYLES = {"ADVANCE": "bold blue", "REINFORCE": "bold cyan", "SIMPLIFY": "bold yellow"}
_ADVICE = {
    Remedy.OVERWRITE: "Name another file, or pass --overwrite.",
    Remedy.NAME_COURSE_FILE: "Name its file, or the id of one that is saved or has answers.",
    Remedy.SAVE_COURSE: "Save it with `studymate course save FILE`, or pass its file.",
    Remedy.LIST_ANSWERS: "`studymate why` lists their numbers.",
    Remedy.LIST_MISCONCEPTIONS: "`studymate why` lists them.",
    Remedy.LIST_CONCERNS: "`studymate concerns` lists their ids.",
    Remedy.SEE_TEMPLATE: "`studymate course template` writes an example.",
    Remedy.GIVE_TOPIC: "Name its topic with --topic, or pass a course that holds its questions.",
    Remedy.GIVE_PASS_MARK: "Pass one such as --pass-mark 0.6.",
    Remedy.GIVE_ZONE: "Name it with --zone, such as America/Chicago or +05:30.",
    Remedy.GIVE_DATE_ORDER: "Pass --date-order dmy or mdy.",
    Remedy.WAIT_LONGER: "Or allow longer with --wait.",
}
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@cache
def console(*, errors: bool = False) -> "Console":
    from rich.console import Console

    stream = sys.stderr if errors else sys.stdout
    if hasattr(stream, "reconfigure"):
        stream.reconfigure(errors="replace")
    return Console(stderr=errors, markup=False, emoji=False, highlight=False)


def text(value: object, style: str = "") -> "Text":
    from rich.text import Text

    plain = "" if value is None else str(value).replace("\r\n", "\n")
    return Text(_CONTROLS.sub(lambda control: ascii(control[0])[1:-1], plain), style=style)


def say(*parts: "str | Text", style: str = "", indent: int = 0) -> None:
    from rich.padding import Padding

    line = text("", style).join(text(part) if isinstance(part, str) else part for part in parts)
    if indent:
        console().print(Padding.indent(line, indent))
    else:
        console().print(line, soft_wrap=not console().is_terminal)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.table import Column, Table

    shown = Table(*(Column(h, overflow="fold") for h in headings), box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        shown.add_row(*map(text, row))
    console().print(shown)


def figure(value: float | None, form: str = ".3f") -> str:
    return "–" if value is None else format(value, form)


def print_json(result: object) -> None:
    def plain(value: Any) -> object:
        import dataclasses

        return dataclasses.asdict(value) if dataclasses.is_dataclass(type(value)) else value.isoformat()

    print(json.dumps(result, default=plain, indent=2))


def explained(error: StudyMateError) -> str:
    return in_words(error, _ADVICE)


def fail(error: StudyMateError, *, as_json: bool) -> NoReturn:
    message = explained(error)
    if as_json:
        print_json({"error": {"code": error.code, "message": message, "details": error.details}})
    # The text of a concern is the reply to someone who may be in danger.
    label = "" if "concern" in error.details else "Error: "
    console(errors=True).print(text(label, "bold red") + text(message), soft_wrap=True)
    sys.exit(1)
