"""The class report: as data, as a page, or as a table for a spreadsheet."""

import os
from collections import Counter, defaultdict
from datetime import datetime
from pathlib import Path
from typing import Any

from ..checks import invalid
from ..db.connect import StoreLike, as_store
from ..learning.policy import ADVANCE_AT, SIMPLIFY_BELOW, plural
from ..maths.text import readable
from ..output import iso, spreadsheet_rows, write_file
from ..storage.catalogue import CourseLike, resolve_course
from ._class_picture import class_picture
from ._pupil import Pupil
from .wording import CONCERN_KINDS


async def report(
    *, course: CourseLike = None, out: str | os.PathLike[str] | None = None, store: StoreLike = None
) -> dict[str, Any]:
    """Return open concerns, who needs help, disputed marks, mastery, misconceptions and reviews due.

    Args:
        course: A `Course`, its file or its id. None means `STUDYMATE_COURSE`.
        out: A .html or .csv file to write the report to as well.
        store: A trusted store, or a teacher's own client; by default the one from settings.

    Raises:
        StudyMateError: For bad input, an unknown course, a file that cannot be written or a database fault.
    """
    kind = None if out is None else Path(out).suffix.lower()
    if kind not in (None, ".html", ".htm", ".csv"):
        raise invalid("out", "must end in .html or .csv")
    database = as_store(store)
    picture, pupils = await class_picture(await resolve_course(course, database), database)
    if out is not None:
        # The byte order mark is how Excel knows UTF-8.
        write_file(out, _table(picture).encode("utf-8-sig") if kind == ".csv" else _page(picture, pupils).encode())
    return picture


def _table(picture: dict[str, Any]) -> str:
    header = (
        "learner",
        "topic",
        "title",
        "status",
        "understanding",
        "answers",
        "chance",
        "misconceptions",
        "next_review",
    )
    rows = [
        (
            learner["id"],
            topic["id"],
            topic["title"],
            "no answers" if cell["status"] == "new" else cell["status"],
            cell["understanding"] and round(cell["understanding"], 1),
            cell["answers"],
            cell["chance"] and round(cell["chance"], 2),
            " | ".join(cell["misconceptions"]),
            cell["next_review"],
        )
        for learner in picture["learners"]
        for topic, cell in zip(picture["topics"], learner["topics"].values(), strict=True)
    ]
    return spreadsheet_rows([header, *rows])


def _day(time: str) -> str:
    day = datetime.fromisoformat(time)
    return f"{day.day} {day:%b %Y}"


def _page(picture: dict[str, Any], pupils: list[Pupil]) -> str:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    from ._chart import Curve, understanding_chart

    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(readable=readable, day=_day, plural=plural, iso=iso)
    numbers = {topic["id"]: number for number, topic in enumerate(picture["topics"], 1)}
    titles = {topic["id"]: topic["title"] for topic in picture["topics"]}
    reviews = defaultdict(list)
    for review in picture["reviews_due"]:
        reviews[review["topic"]].append(review["learner"])
    return templates.get_template("report.html").render(
        picture,
        pupils=pupils,
        concern_kinds=CONCERN_KINDS,
        numbers=numbers,
        titles=titles,
        hardest=Counter(each["topic"] for each in picture["needs_help"]).most_common(1),
        anchors={pupil.id: f"learner-{number}" for number, pupil in enumerate(pupils)},
        reviews=sorted(reviews.items(), key=lambda due: -len(due[1])),
        mastered={
            topic: sum(learner["topics"][topic]["status"] == "mastered" for learner in picture["learners"])
            for topic in numbers
        },
        chart=lambda pupil: understanding_chart(
            [Curve(numbers[t], titles[t], each) for t, each in pupil.curves.items()]
        ),
        advance_at=ADVANCE_AT,
        simplify_below=SIMPLIFY_BELOW,
    )
