"""The class report: as data, as a page, or as a table for a spreadsheet."""

import os
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from ..checks import invalid
from ..db.connect import StoreLike, as_store
from ..files.writing import spreadsheet_rows, write_file
from ..learning.policy import ADVANCE_AT, SIMPLIFY_BELOW
from ..school.classes import check_class_name
from ..school.people import load_group, no_such_class
from ..storage.catalogue import CourseLike, resolve_course
from ..storage.rosters import load_members
from ._history import LearnerHistory
from .class_picture import class_picture
from .class_report import as_plain, class_report
from .wording import CONCERN_KINDS, TROUBLES, neither_right_nor_wrong

_HEADER = "learner,topic,title,status,understanding,answers,chance,misconceptions,next_review"
_EARLIER_TABLE = re.compile(f"\\A\ufeff{_HEADER}\r\n".encode())
_EARLIER_PAGE = re.compile(rb": class report</title>\s*<style>")


async def report(
    *,
    course: CourseLike = None,
    class_name: str | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    store: StoreLike = None,
) -> dict[str, Any]:
    """Return open concerns, who needs help, disputed marks, mastery, misconceptions and reviews due.

    Args:
        course: A `Course`, its file or its id. None means `STUDYMATE_COURSE`.
        class_name: One of its classes. None is every learner whom the store may see.
        out: A .html or .csv file to write the report to as well.
        overwrite: Replace `out` even if it is not an earlier report.
        store: A trusted store, or a teacher's own client; by default the one from settings.

    Raises:
        StudyMateError: For bad input, an unknown course or class, a file that cannot be written or a database fault.
    """
    kind = None if out is None else Path(out).suffix.lower()
    if kind not in (None, ".html", ".htm", ".csv"):
        raise invalid("out", "must end in .html or .csv")
    database = as_store(store)
    class_names = None if class_name is None else [check_class_name(class_name)]
    group = await load_group(database, await resolve_course(course, database), class_names)
    if class_names and not group.people:
        members = await load_members(database, group.course.id)
        raise no_such_class(class_names[0], {member.class_name for member in members.values()})
    picture = await class_picture(group, with_curves=kind in (".html", ".htm"))
    data: dict[str, Any] = as_plain(class_report(picture))
    if out is None:
        return data
    if kind == ".csv":
        # The byte order mark is how Excel knows UTF-8.
        write_file(out, _table(data).encode("utf-8-sig"), overwrite=overwrite, own_kind=_EARLIER_TABLE)
    else:
        write_file(out, _page(data, picture.pupils, class_name).encode(), overwrite=overwrite, own_kind=_EARLIER_PAGE)
    return data


def _table(data: dict[str, Any]) -> str:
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
        for learner in data["learners"]
        for topic, cell in zip(data["topics"], learner["topics"].values(), strict=True)
    ]
    return spreadsheet_rows([_HEADER.split(","), *rows])


def _page(data: dict[str, Any], pupils: list[LearnerHistory], class_name: str | None) -> str:
    from ._chart import Curve, understanding_chart
    from .templating import template_environment

    templates = template_environment()
    numbers = {topic["id"]: number for number, topic in enumerate(data["topics"], 1)}
    titles = {topic["id"]: topic["title"] for topic in data["topics"]}
    reviews = defaultdict(list)
    for review in data["reviews_due"]:
        reviews[review["topic"]].append(review["learner"])
    return templates.get_template("report.html").render(
        data,
        pupils=pupils,
        class_name=class_name,
        name_of={learner["id"]: learner["name"] for learner in data["learners"]},
        concern_kinds=CONCERN_KINDS,
        troubles=TROUBLES,
        neither_right_nor_wrong=neither_right_nor_wrong,
        numbers=numbers,
        titles=titles,
        hardest=Counter(each["topic"] for each in data["needs_help"]).most_common(1),
        anchors={pupil.id: f"learner-{number}" for number, pupil in enumerate(pupils)},
        reviews=sorted(reviews.items(), key=lambda due: -len(due[1])),
        mastered={
            topic: sum(learner["topics"][topic]["status"] == "mastered" for learner in data["learners"])
            for topic in numbers
        },
        chart=lambda pupil: understanding_chart(
            [Curve(numbers[t], titles[t], each) for t, each in pupil.curves.items()]
        ),
        advance_at=ADVANCE_AT,
        simplify_below=SIMPLIFY_BELOW,
    )
