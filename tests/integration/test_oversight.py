"""What a teacher sees of their learners and changes for them, through the service layer."""

import csv
import io
from datetime import UTC, datetime, timedelta

import pytest

from backend import LearnerMemory, SessionMemory, load_course, record_answer, save_course
from backend.courses.editing import with_key
from backend.reports import report, set_teacher
from backend.school.roster_lines import RosterLine
from backend.service.caller import Caller
from backend.service.classes import ClassService
from backend.service.oversight import TeacherService
from backend.service.people import PeopleService
from backend.service.teaching import TutorService
from tests.support.helpers import refused, unique
from tests.support.learners import Clock, right_answer
from tests.support.school import IN_DANGER, open_school


@pytest.fixture
async def school(postgres_store, course):
    return await open_school(postgres_store, course)


def service(school, teacher, kind=TeacherService):
    return kind(Caller.teacher(teacher), school.store, [])


async def say(student, *texts):
    await student.resume()
    return [await student.say(text) for text in texts][-1]


async def test_who_needs_me_today(store, course):
    school, long_ago = await open_school(store, course), datetime.now(UTC) - timedelta(days=9, hours=1)
    await school.student(school.ana).answer("RRR")
    await school.student(school.cy).answer("W" * 10)
    await (await school.enrol("Quinn", clock=Clock(long_ago))).answer("R")
    await (await school.enrol("Finn", clock=Clock(long_ago))).answer("R" * 7)
    await say(await school.enrol("Ida"), *["idk"] * 15)
    await say(await school.enrol("Pat"), *["hint"] * 3)
    stuck = await school.enrol("Stu")
    await stuck.answer("W" * 10)
    await say(await school.enrol("Dee"), "7", "my answer was right")
    await say(await school.enrol("Cal"), IN_DANGER)
    await school.student(school.cy).say(IN_DANGER)
    leaning = await school.enrol("Hana")
    for _ in range(3):
        await say(leaning, "hint please")
        await leaning.say(right_answer(leaning.problem))

    today = await service(school, school.tess).today(school.course.id)
    assert (today.learners, today.active) == (10, 7)
    assert [(need.reason, need.learner.name) for need in today.needs] == [
        ("concern", "Cal"),
        ("stuck", "Stu"),
        ("dispute", "Dee"),
        ("pleading", "Ida"),
        ("hints", "Hana"),
        ("quiet", "Quinn"),
        ("not_started", "Bo Li"),
    ]
    concern, stuck, dispute, pleading, hints, quiet, _ = today.needs
    assert (concern.quotes[0].words, dispute.quotes[0].words, dispute.answer) == (IN_DANGER, "7", 1)
    assert all(need.at for need in today.needs)
    assert (stuck.topic, stuck.summary, len(stuck.quotes)) == ("Counting", "0 of 9 answers right.", 3)
    assert stuck.quotes[0].question.startswith("What comes after")
    assert "15 times" in pleading.summary and [quote.words for quote in pleading.quotes] == ["idk"] * 3
    assert hints.quotes[1].words == "hint please"
    assert (quiet.summary, quiet.quotes[0].words) == ("Nothing for 9 days.", "5")
    assert abs(quiet.at - long_ago) < timedelta(seconds=1)


async def test_the_report_and_today_agree_on_who_needs_help(school):
    await school.student(school.ana).answer("RRR")
    await (await school.enrol("Stu")).answer("W" * 10)
    await say(await school.enrol("Ida"), *["idk"] * 5)
    await say(await school.enrol("Hana"), "hint", "5", "hint", "19", "hint", "30")
    sal = await school.enrol("Sal")
    await sal.answer("WWW")

    async def listed():
        today = await service(school, school.head).today(school.course.id)
        needs = {(n.learner.id, n.reason, n.topic_id, n.summary) for n in today.needs if n.reason != "not_started"}
        reported = (await report(course=school.course, store=school.store, out="report.html"))["needs_help"]
        assert {(n["learner"], n["reason"], n["topic"], n["summary"]) for n in reported} == needs
        return {need.reason: need.learner for need in today.needs if need.reason != "not_started"}

    before = await listed()
    names = {reason: learner.name for reason, learner in before.items()}
    assert names == {"stuck": "Stu", "pleading": "Ida", "hints": "Hana", "struggling": "Sal"}
    await service(school, school.head).move(school.course.id, before["struggling"].id, "counting")
    assert list(await listed()) == ["stuck", "pleading", "hints"]


async def test_today_points_to_a_key_that_strong_learners_disagree_with(school):
    for name in ("Di", "Ed", "Flo"):
        await say(await school.enrol(name), "5", "19", "43")
    [suspect] = (await service(school, school.tess).today(school.course.id)).suspect_questions
    assert (suspect.id, suspect.unaccepted[0].answer) == ("add-1", "43")


async def test_a_learner_leaves_the_list_once_the_teacher_has_acted(school):
    await school.student(school.ana).answer("W" * 10)
    await say(school.student(school.bo), *["idk"] * 5)
    tess = service(school, school.tess)
    assert len((await tess.today(school.course.id)).needs) == 2
    await tess.mark_topic(school.course.id, school.ana, "counting", "open")
    await tess.move(school.course.id, school.bo, "shapes")
    assert (await tess.today(school.course.id)).needs == []


async def test_a_class_teacher_sees_and_resolves_only_their_own_learners_concerns(school):
    for learner in (school.ana, school.cy, "in-no-class"):
        await say(school.student(learner), IN_DANGER)
    course_id, tess, head = school.course.id, service(school, school.tess), service(school, school.head)
    anas, cys, _ = await head.concerns(course_id)
    assert await tess.concerns(course_id) == (await tess.story(course_id, school.ana)).concerns == [anas]
    picture = await service(school, school.tess, TutorService).report(course_id)
    assert [each["id"] for each in picture["concerns"]] == [anas.id]
    with refused("NOT_FOUND"):
        await tess.resolve_concern(course_id, cys.id, "Not mine")
    await tess.resolve_concern(course_id, anas.id, "Spoke to the safeguarding lead")
    assert [each.learner for each in await head.concerns(course_id)] == [school.cy, "in-no-class"]


async def test_a_learners_story_and_overruling_a_mark(store, course):
    school = await open_school(store, course)
    await say(school.student(school.ana), "6", *["hint"] * 25)
    tess = service(school, school.tess)
    await tess.overrule(school.course.id, school.ana, 1, True, "A slip")
    story = await tess.story(school.course.id, school.ana)
    first = await tess.story(school.course.id, school.ana, before=story.earlier)
    assert [line.position for line in first.conversation + story.conversation] == list(range(1, 54))
    assert (first.earlier, first.last_seen) == (None, story.last_seen)
    assert [(line.text, line.answer) for line in first.conversation[1:4:2]] == [("6", 1), ("hint", None)]
    [answer], [decision], [change] = (getattr(story.topics[0], part) for part in ("answers", "decisions", "changes"))
    assert (answer.correct, answer.first_correct, answer.graded_by, answer.key) == (True, False, "teacher", ["5"])
    assert decision.action == "REINFORCE" and "the latest was wrong" in decision.reason
    assert (change.by, change.why) == (school.tess, "A slip")


@pytest.mark.parametrize(
    ("past", "topic", "posed"),
    [("", "addition", "add"), ("R", "shapes", "shape"), ("RRR", "counting", "count"), ("W" * 10, "counting", "count")],
)
async def test_a_moved_learner_is_taught_that_topic_and_stays_on_it(school, past, topic, posed):
    student = school.student(school.ana)
    if past:
        await student.answer(past)
    await service(school, school.tess).move(school.course.id, school.ana, topic)
    assert (await student.resume()).problem.id.startswith(posed)
    assert (await student.answer("W"))[0].problem.id.startswith(posed)


async def test_an_answer_to_the_question_left_behind_is_marked_before_the_move(school):
    student = school.student(school.ana)
    await student.resume()
    await service(school, school.tess).move(school.course.id, school.ana, "addition")
    turn = await student.say("5")
    assert turn.correct and turn.problem.id.startswith("add")


async def test_notes_open_only_once_the_learner_has_taken_part(school):
    note = LearnerMemory(school.store, school.ana).remember("Likes chess")
    others = LearnerMemory(school.store, school.cy).remember("Likes golf")
    tess, place = service(school, school.tess), (school.course.id, school.ana)
    assert (await tess.story(*place)).notes == []
    assert not await tess.remove_note(*place, note.id)
    await school.student(school.ana).resume()
    assert (await tess.story(*place)).notes == [note]
    assert not await tess.remove_note(*place, others.id)
    assert await tess.remove_note(*place, note.id)
    assert (await tess.story(*place)).notes == []


async def test_a_key_is_previewed_and_then_corrected_for_that_question_alone(school):
    for learner, texts in ((school.ana, ("five and a bit", "6", "5")), (school.bo, ("5", "19")), (school.cy, ("6",))):
        await say(school.student(learner), *texts)
    await save_course(with_key(school.course, "count-2", ["20"]), store=school.store)
    head, course_id = service(school, school.head), school.course.id
    question = await service(school, school.tess).question(course_id, "count-1")
    assert ("6", [school.ana]) in [(each.answer, each.learners) for each in question.result.unaccepted]

    preview = await head.change_key(course_id, "count-1", [" 6 ", ""])
    flipped = {
        (mark.learner.name, mark.words, mark.correct) for mark in preview.marks if mark.correct != mark.was_correct
    }
    assert flipped >= {("Ana López", "6", True), ("Bo Li", "5", False), ("Cy Young", "6", True)}
    assert (await load_course(course_id, store=school.store)).version == preview.version == 2

    done = await head.change_key(course_id, "count-1", ["6"], preview.version)
    assert (done.marks, done.version) == (preview.marks, 3)
    assert [answer.correct for answer in (await head.story(course_id, school.bo)).topics[0].answers] == [False, True]
    assert (await head.change_key(course_id, "count-1", ["6"], preview.version)).marks == []
    with refused("CONSTRAINT_VIOLATION", "Someone has changed the course"):
        await head.change_key(course_id, "count-1", ["7"], preview.version)
    with refused(match="at least one"):
        await head.change_key(course_id, "count-1", [" "])
    with refused(match="read from a file"):
        await TeacherService(Caller.trusted(), school.store, [school.course]).change_key(course_id, "count-1", ["7"])


async def test_the_gradebook_has_a_row_for_each_learner_and_shows_a_teachers_hand(school):
    await school.student(school.ana).answer("RRRW")
    await school.enrol("=HYPERLINK(1)")
    tess = service(school, school.tess)
    await tess.mark_topic(school.course.id, school.ana, "shapes", "mastered")
    formula, ana, bo = csv.DictReader(io.StringIO((await tess.gradebook(school.course.id)).decode("utf-8-sig")))
    assert formula["Name"] == "'=HYPERLINK(1)"
    assert [ana[column] for column in ("Counting", "Addition", "Shapes", "Set by a teacher", "Topics mastered")] == [
        "mastered",
        "learning",
        "mastered (set by a teacher)",
        "Shapes",
        "2",
    ]
    assert (bo["Id"], bo["Class"], bo["Counting"], bo["Counting: understanding"]) == (school.bo, "7A", "no answers", "")


async def test_exporting_and_erasing_take_a_right_that_covers_all_of_the_learner(school, course):
    where, place = {"course": school.course, "store": school.store}, (school.course.id, school.ana)
    await school.student(school.ana).answer("R")
    await record_answer(school.ana, "outside any course", "q", True, store=school.store)
    tess = service(school, school.tess)
    for teacher in (tess, service(school, school.head)):
        assert not await teacher.may_erase(*place)
        for act in (teacher.export, teacher.erase):
            with refused("CONSTRAINT_VIOLATION"):
                await act(*place)
    await set_teacher(school.tess, class_name="7A", may_erase=True, **where)
    await set_teacher(school.tess, class_name="7A", **where)
    await open_school(school.store, course, ana=school.bo)
    with refused(match="also in a course where you lack that right"):
        await tess.erase(school.course.id, school.bo)
    colleague = (await school.enrol("Col")).name
    await set_teacher(colleague, course=unique("course"), store=school.store)
    with refused(match="also a teacher"):
        await tess.erase(school.course.id, colleague)
    assert (await tess.export(*place))["learner"] == school.ana
    assert (await tess.erase(*place))["studymate_answers"] == 2


async def test_a_place_on_a_roster_opens_nothing_else_that_is_held_about_a_learner(school):
    store, head = school.store, service(school, school.head)
    await set_teacher(school.head, may_erase=True, course=school.course, store=store)
    talker, noted, quizzed, unknown = [await school.enrol(name) for name in ("Tal", "Noa", "Qui", "Una")]
    SessionMemory(store, unique("chat"), user_id=talker.name).store_message("user", "My diary")
    LearnerMemory(store, noted.name).remember("Likes owls")
    await record_answer(quizzed.name, "owls", "quiz-1", True, store=store)
    for stranger in (talker, noted, quizzed):
        for act in (head.export, head.erase):
            with refused(match="has not taken part"):
                await act(school.course.id, stranger.name)
    assert (await head.erase(school.course.id, unknown.name))["studymate_class_members"] == 1
    await talker.answer("R")
    assert "My diary" in str(await head.export(school.course.id, talker.name))


def acts_on_7a(school, caller):
    oversight, teaching = (kind(caller, school.store, []) for kind in (TeacherService, TutorService))
    course_id, ana = school.course.id, school.ana
    for read in (oversight.today, oversight.questions, oversight.mastery, oversight.gradebook, teaching.report):
        yield read(course_id, "7A")
    for read in (
        oversight.story,
        oversight.may_erase,
        oversight.export,
        oversight.erase,
        teaching.why,
        teaching.progress,
    ):
        yield read(course_id, ana)
    yield oversight.concerns(course_id, "7A")
    yield oversight.question(course_id, "count-1", "7A")
    yield oversight.overrule(course_id, ana, 1, False)
    yield oversight.mark_topic(course_id, ana, "counting", "mastered")
    yield oversight.move(course_id, ana, "shapes")
    yield oversight.remove_note(course_id, ana, "a-note")


def acts_on_the_course(school, caller):
    classes, course_id = ClassService(caller, school.store, []), school.course.id
    yield TeacherService(caller, school.store, []).change_key(course_id, "count-1", ["6"])
    people = PeopleService(caller, school.store, [])
    yield people.set_roster(course_id, "7B", [RosterLine(id=school.ana)])
    yield people.take_out(course_id, "7A", school.ana)
    yield people.change(course_id, school.ana, name="Changed", address="", class_name="7A")
    yield people.particulars(course_id, school.ana)
    yield people.in_no_class(course_id)
    yield people.match(course_id, school.bo, school.ana, apply=True)
    yield classes.add_teacher(course_id, "7A", school.tom)
    yield classes.remove(course_id, "7A")


async def test_nobody_else_sees_or_changes_a_class(school, course):
    await school.student(school.ana).answer("R")
    await set_teacher(school.tom, class_name="7B", may_erase=True, course=school.course, store=school.store)
    elsewhere = await open_school(school.store, course)
    outsiders = [
        *map(Caller.teacher, (school.tom, elsewhere.head, elsewhere.tess, school.bo)),
        Caller.learner(school.bo),
    ]
    for caller in outsiders:
        for act in (*acts_on_7a(school, caller), *acts_on_the_course(school, caller)):
            with refused("CONSTRAINT_VIOLATION", "Unauthorized"):
                await act
    for act in acts_on_the_course(school, Caller.teacher(school.tess)):
        with refused("CONSTRAINT_VIOLATION", "Unauthorized"):
            await act


async def test_with_no_class_named_each_teacher_gets_all_that_they_teach(school):
    for teacher, names in ((school.tom, ["Cy Young"]), (school.head, ["Ana López", "Bo Li", "Cy Young"])):
        rows = (await service(school, teacher).mastery(school.course.id)).rows
        picture = await service(school, teacher, TutorService).report(school.course.id)
        assert [row.learner.name for row in rows] == [each["name"] for each in picture["learners"]] == names
    tom = service(school, school.tom, ClassService)
    assert [(each.id, each.title) for each in await tom.courses()] == [(school.course.id, "Sums")]
    assert [each.name for each in (await tom.overview(school.course.id)).classes] == ["7B"]
    with refused("CONSTRAINT_VIOLATION"):
        await service(school, school.ana, ClassService).courses()
    with refused("NOT_FOUND", "no class '7C'"):
        await service(school, school.head).today(school.course.id, "7C")
