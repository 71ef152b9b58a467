"""An import can be corrected, listed and undone, and its preview says what it will do."""

import json

import pytest

from backend import decide_next_lesson
from backend.analytics.importing import import_answers, plan_import
from backend.analytics.log_file import ReadOptions
from backend.courses.uncharted import UnchartedCourse
from backend.files.reading import InputFile
from backend.reports import erase_learner, export_learner, import_learner
from backend.service.caller import Caller
from backend.service.uploads import UploadService
from backend.storage.events import answer_counts, load_events
from backend.storage.imports import list_imports, undo_import
from backend.storage.uploads import Upload, UploadedAnswer
from tests.support.helpers import DATA, refused, unique
from tests.support.school import open_school

# What release 0.2.0 uploaded for each file, given the topic "t".
RELEASED = json.loads((DATA / "releases" / "0.2.0.imports.json").read_text())


class Book:
    """A new course's imports."""

    def __init__(self, store):
        self.store, self.course = store, unique("course")

    async def take(self, text, file="quiz.csv", topic="t", **options):
        """Returns how many answers were added, changed and left, which the preview must have foretold."""
        source = InputFile(file, text if isinstance(text, bytes) else text.encode())
        plan = await plan_import(source, self.course, self.store, ReadOptions(topic=topic, **options))
        done = await import_answers(plan, self.store)
        assert (done.added, done.already_there) == (plan.effects.added, plan.effects.left)
        self.latest = done.id
        return done.added, done.changed, done.already_there

    async def held(self, learner="ana"):
        [events] = await load_events(self.store, self.course, [learner])
        return [(answer.topic, answer.item, answer.correct) for answer in events.answers]

    async def undo(self, import_id):
        await undo_import(self.store, self.course, import_id)


@pytest.fixture
def book(postgres_store):
    return Book(postgres_store)


def moodle(*marks, day=2):
    return f"Email address,Completed,Q. 1 /5,Q. 2 /5\nana,2026-03-0{day} 13:09,{marks[0]},{marks[1]}"


def log(marks, time=None):
    rows = [f"ana,q{n},{mark}" + (f",{time}" if time else "") for n, mark in enumerate(marks)]
    return "\n".join(["learner,item,correct" + (",date" if time else ""), *rows])


async def test_a_regrade_a_pass_mark_a_zone_and_a_topic_each_change_what_is_there_and_can_be_undone(book):
    assert await book.take(moodle(3, 0)) == (2, 0, 0)
    first = await book.held()
    assert await book.take(moodle(3, 0)) == (0, 0, 2)
    assert await book.take(moodle(3, 5), "quiz (1).csv") == (0, 1, 1)
    regrade = book.latest
    assert await book.take(moodle(3, 5), pass_mark=0.8) == (0, 1, 1)
    stricter = book.latest
    assert await book.take(moodle(3, 5), topic="u", pass_mark=0.8, zone="Asia/Tokyo") == (0, 2, 0)
    moved = [("u", "quiz · Q1", False), ("u", "quiz · Q2", True)]
    await book.undo(regrade)
    assert await book.held() == moved
    await book.undo(book.latest)
    assert await book.held() == [("t", "quiz · Q1", False), ("t", "quiz · Q2", False)]
    await book.undo(stricter)
    assert await book.held() == first
    assert await book.take(moodle(3, 0)) == (0, 0, 2)


@pytest.mark.parametrize("time", [None, "2026-03-02", "2026-03-02 10:30"])
@pytest.mark.parametrize("file", ["quiz.csv", "fixed.csv"])
async def test_a_corrected_cell_or_another_topic_adds_nothing(book, time, file):
    await book.take(log("0110", time))
    assert await book.take(log("0110", time), file, topic="u") == (0, 4, 0)
    assert await book.take(log("11101", time), file, topic="u") == (1, 1, 3)
    assert await book.held() == [("u", f"q{n}", n != 3) for n in range(5)]


@pytest.mark.parametrize(
    ("marks", "differently"),
    [("0101", {"file": "next.csv"}), ("0101", {"topic": "u"}), ("0110", {"separate": True})],
)
async def test_other_results_that_begin_alike_are_added_whole_and_once(book, marks, differently):
    await book.take(log("0110"))
    assert await book.take(log(marks), **differently) == (4, 0, 0)
    assert await book.take(log(marks), **differently | {"separate": False}) == (0, 0, 4)


async def test_two_quizzes_do_not_share_a_question(book):
    await book.take(moodle(5, 5))
    assert await book.take(moodle(5, 5, day=3)) == (2, 0, 0)
    assert [item for _, item, _ in await book.held()] == ["quiz · Q1", "quiz · Q2", "quiz #2 · Q1", "quiz #2 · Q2"]


@pytest.mark.parametrize("name", RELEASED)
async def test_what_the_last_release_imported_is_not_added_again(book, name):
    upload = Upload(book.store)
    await upload.send({learner: [UploadedAnswer(*row) for row in rows] for learner, rows in RELEASED[name].items()})
    stored = await upload.publish(UnchartedCourse(book.course), sum(map(len, RELEASED[name].values())))
    content = (DATA / "results" / name).read_bytes()
    # Moodle's questions take their quiz's name.
    assert (await book.take(content))[:2] == (0, stored if "moodle" in name else 0)
    assert (await book.take(content, topic="u"))[0] == 0
    await book.undo("earlier")
    assert await list_imports(book.store, book.course) == []


async def test_undoing_takes_the_mastery_and_the_stray_learner_away(book):
    await book.take(log("0"), "first.csv")
    await book.take(log("11111111").replace(",q", ",r") + "\ntypo,r1,1")
    where = {"course": book.course, "store": book.store, "llm": False}
    assert (await decide_next_lesson("ana", "t", **where)).action == "ADVANCE"
    await book.undo(book.latest)
    assert (await decide_next_lesson("ana", "t", **where)).evidence == 1
    assert await answer_counts(book.store, book.course) == {"ana": 1}
    with refused("NOT_FOUND", "undone already"):
        await book.undo(book.latest)


async def test_a_class_teacher_sees_and_undoes_only_their_learners_part(postgres_store, course):
    school = await open_school(postgres_store, course)
    head, tess, tom = (
        UploadService(Caller.teacher(each), school.store, []) for each in (school.head, school.tess, school.tom)
    )
    course_id = school.course.id
    for name, learners in (("both.csv", [school.ana, school.cy]), ("only 7B.csv", [school.cy])):
        text = "\n".join(["learner,item,correct", *(f"{each},{name},1" for each in learners)])
        done = await head.results(course_id, InputFile(name, text.encode()), ReadOptions(topic="Shapes"), apply=True)
    [seen] = await tess.imports(course_id)
    assert (seen.name, seen.added, seen.learners) == ("both", 1, [school.ana])
    with refused("NOT_FOUND"):
        await tess.undo_import(course_id, done.imported.id)
    await tess.undo_import(course_id, seen.id)
    left = await head.imports(course_id)
    assert [(each.name, each.learners) for each in left] == [("only 7B", [school.cy]), ("both", [school.cy])]

    exported = await export_learner(school.cy, store=school.store)
    await erase_learner(school.cy, store=school.store)
    assert await head.imports(course_id) == []
    await import_learner(exported, store=school.store)
    assert await tom.imports(course_id) == left


async def test_canvas_learners_are_known_by_name(postgres_store, course):
    school = await open_school(postgres_store, course)
    text = "name,id,submitted,5: Sum?,1\nBo Li,{0}1,2026-03-02 10:00,4,1\nDi Ray,{0}2,2026-03-02 10:00,5,0"
    canvas_id, uploads = unique("canvas"), UploadService(Caller.teacher(school.head), school.store, [])
    file = InputFile("quiz.csv", text.format(canvas_id).encode())
    upload = await uploads.results(school.course.id, file, ReadOptions(topic="counting"), apply=True)
    assert [upload.names[each] for each in upload.unlisted] == ["Di Ray"]
    assert set(await answer_counts(school.store, school.course.id)) == {school.bo, f"{canvas_id}2"}


async def test_a_file_that_is_refused_leaves_the_teacher_on_the_upload_page(postgres_store, course, web):
    school = await open_school(postgres_store, course)
    picture = {"file": ("quiz.png", b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR")}
    for path, kind in (("results", ""), ("upload", "bank"), ("upload", "")):
        page = web.client(school.head).post(f"/teach/{school.course.id}/{path}", files=picture, data={"kind": kind})
        assert (page.status_code, "quiz.png is a picture" in page.text) == (400, True)
