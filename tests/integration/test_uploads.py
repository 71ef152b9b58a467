"""A teacher's uploads, through the service layer."""

import json
import re

import pytest

from backend import load_course
from backend.analytics.log_file import ReadOptions
from backend.banks.importing import template
from backend.files.reading import InputFile
from backend.integrations.http._errors import describe
from backend.service.caller import Caller
from backend.service.oversight import TeacherService
from backend.service.uploads import UploadService
from tests.support.helpers import refused, unique
from tests.support.school import open_school

BANK = InputFile("Space.csv", template())


@pytest.fixture
async def school(postgres_store, course):
    return await open_school(postgres_store, course)


def uploads(school, teacher):
    return UploadService(Caller.teacher(teacher), school.store, [])


def course_file(course, **changes):
    return InputFile("course.json", json.dumps(course.to_dict() | changes).encode())


async def test_a_new_version_is_previewed_before_it_is_saved(school):
    await school.student(school.ana).answer("R")
    head, file = uploads(school, school.head), course_file(school.course, topics=[{"id": "other"}])
    preview = await head.course(file)
    assert (preview.effects.lost, preview.former_topics["counting"]) == ({"counting": 1}, "Counting")
    assert (await load_course(school.course.id, store=school.store)).version == 1
    await head.course(file, preview.effects.latest_version)
    assert [topic.id for topic in (await load_course(school.course.id, store=school.store)).topics] == ["other"]


async def test_whoever_makes_a_course_teaches_it_and_nobody_takes_anothers(school, course):
    head, title = uploads(school, school.head), unique("Space")
    made = await head.bank(BANK, title=title, confirm_version=0)
    assert (await TeacherService(Caller.teacher(school.head), school.store, []).today(made.course.id)).learners == 0
    with refused(match="Give this one another name"):
        await head.bank(BANK, title=title)
    other = await open_school(school.store, course)
    for taking in (
        head.course(course_file(other.course, title="Mine"), 1),
        head.bank(BANK, title=other.course.id, confirm_version=1),
    ):
        with refused(match="Another course has the id"):
            await taking
    tess = uploads(school, school.tess)
    for act in (tess.course(course_file(school.course)), tess.bank(BANK), head.bank(BANK, course_id=other.course.id)):
        with refused("CONSTRAINT_VIOLATION", "Unauthorized"):
            await act


async def test_a_bank_joins_a_course_once(school):
    bank = InputFile(
        "more.csv", b"topic,id,question,answer\ncounting,c9,After 9?,10\nx,add-2,What is 3 + 4?,8\nMoney,m1,1p + 1p?,2"
    )
    head = uploads(school, school.head)
    upload = await head.bank(bank, course_id=school.course.id, confirm_version=1)
    assert upload.replaced == []
    saved = await load_course(school.course.id, store=school.store)
    assert [(topic.title, len(topic.problems)) for topic in saved.topics] == [
        ("Counting", 6),
        ("Addition", 5),
        ("Shapes", 3),
        ("Money", 1),
    ]
    assert (saved.title, saved.topics[1].problems[1].answers) == ("Sums", ("8",))
    assert not (await head.bank(bank, course_id=school.course.id)).effects.changed


async def test_a_class_teacher_uploads_only_their_own_learners_results(school):
    def results(*learners):
        return InputFile("quiz.csv", "\n".join(["learner,score", *(f"{each},4/5" for each in learners)]).encode())

    tess, course_id, options = uploads(school, school.tess), school.course.id, ReadOptions(topic="Shapes")
    with refused(match=f"quiz.csv, line 3: '{school.cy}' is not the id of a learner in your classes"):
        await tess.results(course_id, results(school.ana, school.cy), options, apply=True)
    assert (await tess.results(course_id, results(school.ana), options)).imported is None
    stored = await uploads(school, school.head).results(course_id, results(school.ana, "typo"), options, apply=True)
    assert (stored.imported.added, stored.unlisted) == (2, ["typo"])
    assert (await tess.results(course_id, results(school.ana), options, apply=True)).imported.already_there == 1


@pytest.mark.parametrize(
    ("kind", "content", "cause"),
    [
        ("course", b"id: x\ntopics: [", r"^\.\./mine\.txt"),
        ("bank", b"a,b\n1,2", r"^\.\./mine\.txt"),
        ("course", b"%PDF-1.7\n", "is a PDF"),
        ("course", b'id: x\ntitle: "Sums', "quotation mark is opened"),
        ("bank", b"\x89PNG\r\n\x1a\n\0", "is a picture"),
        ("results", b"\xff\xd8\xff\xe0\0", "is a picture"),
        ("results", b'learner,topic,correct\n"ana,shapes,1', "line 2.*quotation mark is not closed"),
        ("results", b"learner,correct\nana,1", "Choose its topic"),
        ("results", b"learner,topic,correct,date\nana,shapes,1,03/04/2026", "Choose how its dates are written"),
        ("results", b"learner,topic,correct\nana,shapes,perhaps", r"mine\.txt, line 2"),
    ],
)
async def test_errors_name_the_teachers_file_and_no_option_of_a_command(school, kind, content, cause):
    head, file = uploads(school, school.head), InputFile("../mine.txt", content)
    with refused() as caught:
        await (head.results(school.course.id, file) if kind == "results" else getattr(head, kind)(file))
    _, error = describe(caught.value)
    assert re.search(cause, error.message)
    assert not any(leak in error.message for leak in ("--", "studymate ", "Pass "))
