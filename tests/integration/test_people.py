"""One person, however they are known, and what a teacher cannot reach by naming them."""

import asyncio
import json
import uuid
from dataclasses import replace

import pytest

from backend import LearnerMemory, SessionMemory, Tutor, connect
from backend.analytics.log_file import ReadOptions
from backend.db.connect import as_store
from backend.db.store import arun
from backend.files.reading import InputFile
from backend.reports import (
    concerns,
    erase_learner,
    export_learner,
    import_learner,
    list_classes,
    match_learner,
    override,
    remove_class,
    report,
    set_roster,
    set_teacher,
)
from backend.school.accounts import known_teacher_at, teacher_at, tie_account
from backend.school.roster_file import read_roster
from backend.service.caller import Caller
from backend.service.cards import CardService
from backend.service.oversight import TeacherService
from backend.service.people import PeopleService
from backend.service.uploads import UploadService, as_course_file
from backend.storage.concerns import NewConcern, raise_concern
from backend.storage.encryption import encrypt_store, new_key
from backend.storage.people import load_identities, load_names
from backend.storage.saved_courses import save_own_course
from tests.support.helpers import refused, unique
from tests.support.learners import Student
from tests.support.school import IN_DANGER, open_school
from tests.support.servers import sql


class Head:
    """The teacher of the whole of a school's course."""

    def __init__(self, school):
        self.school, self.store, self.course = school, school.store, school.course.id
        opened = (Caller.teacher(school.head), school.store, [])
        self.people, self.oversight = PeopleService(*opened), TeacherService(*opened)
        self.uploads = UploadService(*opened)
        self.where = {"course": self.course, "store": self.store}

    async def paste(self, text, class_name="7C", **options):
        lines = read_roster(InputFile("list", text.encode()))
        return await self.people.set_roster(self.course, class_name, lines, **{"replace": False} | options)

    async def add(self, line, class_name="7C"):
        [user_id] = (await self.paste(line, class_name)).learners
        return user_id

    async def upload(self, *learners, items=("a", "b")):
        rows = "".join(f'"{learner}",counting,{item},1\n' for learner in learners for item in items)
        file = InputFile("quiz.csv", f"learner,topic,item,correct\n{rows}".encode())
        return await self.uploads.results(self.course, file, apply=True)

    async def match(self, stray, pupil, apply=True):
        return await self.people.match(self.course, stray, pupil, apply=apply)

    async def roster(self, class_name="7C"):
        return {each.name: each.learners for each in await list_classes(**self.where)}[class_name]

    async def answers(self, user_id):
        story = await self.oversight.story(self.course, user_id)
        return [answer for topic in story.topics for answer in topic.answers]

    async def names(self):
        return [row.learner.name for row in (await self.oversight.mastery(self.course)).rows]

    async def keeps(self, user_id):
        return (await load_identities(self.store, [user_id], self.school.head))[user_id].is_kept


@pytest.fixture
async def head(postgres_store, course):
    return Head(await open_school(postgres_store, course))


@pytest.fixture
async def other(postgres_store, course):
    """They teach none of `head`'s learners."""
    return Head(await open_school(postgres_store, course))


def address(name):
    return f"{unique(name)}@school.example"


def account():
    return str(uuid.uuid4())


async def test_a_teacher_who_is_named_by_address_has_their_rights_once_it_is_confirmed(store, course):
    school, una, hers = await open_school(store, course), address("una"), account()
    store, where = as_store(store), {"course": school.course, "store": store}
    assert await known_teacher_at(store, una) is None
    invited = await teacher_at(store, una.upper())
    assert (await load_identities(store, [invited]))[invited].address == una
    await set_teacher(invited, class_name="7B", **where)

    await tie_account(store, hers, None)
    assert await teacher_at(store, una) == invited
    await tie_account(store, hers, una)
    assert await teacher_at(store, una) == hers
    assert set((await list_classes(**where))[1].teachers) == {school.tom, hers}


async def test_a_list_of_names_means_the_same_pupils_each_time(head):
    first, second = await asyncio.gather(*(head.paste("Díaz, Di\nEd Fox\nAna López") for _ in range(2)))
    assert first.learners == second.learners == await head.roster()
    di, ed, ana = first.learners
    assert first.namesakes | second.namesakes == {ana: "7A"}
    assert head.school.ana in await head.roster("7A")

    change = await head.paste(f"di diaz\nEd Fox <{address('ed')}>\nFlo", replace=True)
    assert list(change.learners)[:2] == [di, ed]
    assert (change.removed, change.renamed) == ({ana: "Ana López"}, {di: "Díaz, Di"})
    assert await head.add("Ana López") == ana
    assert (await head.paste("Gus", "7 c", apply=False)).similar_class == "7C"


async def test_namesakes_with_different_school_ids_stay_two_pupils(head):
    di = await head.add("Di Díaz")
    assert await head.add(f"{unique('s1')}, Di Díaz") == di
    assert await head.add(f"{unique('s2')}, Di Díaz") != di
    with refused(match="more than one pupil has this name"):
        await head.add("Di Díaz")


async def test_an_address_that_is_taken_back_is_tied_to_nobody(head):
    mistyped = address("bo")
    di = await head.add(f"Di Díaz, {mistyped}")
    await head.people.change(head.course, di, name="Di D.", address="", class_name="7B")
    await tie_account(head.store, account(), mistyped)
    assert (await head.roster("7B"))[di] == "Di D."


async def test_a_name_is_the_persons_in_every_course_and_outlasts_the_class(head, other):
    di = await head.add("Di Díaz")
    await head.upload(di)
    await other.school.student(di).say(IN_DANGER)
    await remove_class("7C", **head.where)
    assert "Di Díaz" in await head.names() and "Di Díaz" in await other.names()
    assert [each["name"] for each in await concerns(**other.where)] == ["Di Díaz"]


@pytest.mark.parametrize("keys", [0, 1], ids=["plain", "encrypted"])
async def test_work_done_with_a_card_follows_a_pupil_to_their_account(own_database, course, configure, keys):
    configure(STUDYMATE_ENCRYPTION_KEY=new_key() * keys)
    with connect(own_database) as store:
        head, email, hers = Head(await open_school(store, course)), address("di"), account()
        di = await head.add(f"s77, Di Díaz, {email.upper()}")
        await head.school.student(di).answer("RWR")
        await override(di, answer=2, correct=True, by="head", why="A slip", **head.where)
        await head.school.student(di).say(IN_DANGER)
        LearnerMemory(store, di).remember("Likes chess")
        await head.school.student(hers).answer("W")

        await tie_account(store, hers, email)
        assert await head.roster() == {hers: "Di Díaz"}
        answers = await head.answers(hers)
        assert [each.correct for each in answers] == [True, True, True, False]
        assert answers[1].graded_by == "teacher" and all(each.words for each in answers)
        [concern] = await concerns(store=store)
        assert (concern["learner"], concern["name"], concern["text"]) == (hers, "Di Díaz", IN_DANGER)
        assert [note.text for note in LearnerMemory(store, hers).notes()] == ["Likes chess"]
        await head.school.student(hers).answer("R")
        assert (await head.upload("s77")).imported.added == 2
        assert len(await head.answers(hers)) == 7

        await erase_learner(hers, store=store)
    tables = sql(own_database, "select tablename from pg_tables where schemaname = 'public'")
    left = str([sql(own_database, f"select t::text from {table} t") for (table,) in tables])
    assert [word for word in (hers, "s77", "Díaz", email.upper(), email) if word in left] == []


async def test_an_address_is_found_under_every_key_and_hidden_from_the_database(own_database, course, configure):
    old, new, email = new_key(), new_key(), address("di")
    with connect(own_database) as store:
        head = Head(await open_school(store, course))
        di = await head.add(f"Di Díaz <{email}>")
        for keys in (old, f"{new},{old}", new):
            configure(STUDYMATE_ENCRYPTION_KEY=keys)
            assert (await head.paste(email, apply=False)).learners == {di: "Di Díaz"}
            assert encrypt_store(store).done
            stored = [sql(own_database, f"table studymate_{table}") for table in ("people", "aliases", "listings")]
            assert "Díaz" not in str(stored) and "school.example" not in str(stored)


async def test_results_may_name_a_pupil_in_any_way(head):
    email, school_id = address("di"), unique("s1")
    di, ed = (await head.paste(f"Di Díaz, {email}\nEd Fox")).learners
    assert await head.add(f"{school_id}, Di Díaz") == di
    upload = await head.upload(email.upper(), school_id, "Fox, Ed")
    assert (upload.unlisted, upload.preview.learners, upload.imported.added) == ([], 2, 4)

    moodle = (
        "Surname,First name,Email address,State,Started on,Completed,Time taken,Grade/1.00,Q. 1 /1.00\n"
        "Fox,Ed,ed@moodle.example,Finished,1 May 2024 9:00 AM,1 May 2024 9:05 AM,5 mins,1.00,1.00\n"
    )
    file = InputFile("moodle.csv", moodle.encode())
    await head.uploads.results(head.course, file, ReadOptions(topic="counting"), apply=True)
    assert [len(await head.answers(each)) for each in (di, ed)] == [2, 3]


async def test_a_stray_ids_results_join_a_pupils_and_are_erased_with_them(store, course):
    head, stray = Head(await open_school(store, course)), address("moodle")
    ana = head.school.ana
    await head.school.student(ana).answer("W")
    await head.upload(ana, items="a")
    assert (await head.upload(stray)).unlisted == [stray]
    await override(stray, answer=2, correct=False, by="head", why="Copied", **head.where)
    preview = await head.match(stray, ana, apply=False)
    assert (preview.stray_answers, preview.pupil_answers, len(await head.answers(ana))) == (2, 2, 2)

    await head.match(stray, ana)
    assert [each.correct for each in await head.answers(ana)] == [False, True, False]
    assert (await head.upload(stray)).imported.added == 0
    assert await head.people.in_no_class(head.course) == []
    await erase_learner(ana, store=store)
    assert (await report(**head.where))["answers"] == 0


async def test_results_that_came_first_join_when_a_roster_or_a_sign_in_says_whose_they_are(head):
    listed, unlisted, his = address("di"), address("ed"), account()
    di = await head.add("Di Díaz")
    await head.upload(listed, unlisted)
    assert (await head.paste(f"Di Díaz, {listed}")).joined == {listed: di}
    await tie_account(head.store, his, unlisted)
    assert [len(await head.answers(each)) for each in (di, his)] == [2, 2]


async def test_an_account_that_is_matched_keeps_its_id_and_gains_the_name(head):
    di, hers = await head.add("Di Díaz"), account()
    await head.school.student(hers).answer("R")
    SessionMemory(head.store, f"course_{di}").store_turn("q", "a")
    assert (await match_learner(hers, di, apply=True, **head.where)).learner == hers
    assert await head.roster() == {hers: "Di Díaz"}
    assert len(SessionMemory(head.store, f"course_{hers}").messages()) == 2
    await head.school.student(second := account()).answer("R")
    with refused(match="cannot be joined"):
        await head.match(second, hers)


async def test_an_export_cannot_confirm_an_address(head):
    email, hers = address("di"), account()
    await tie_account(head.store, hers, email)
    document = await export_learner(hers, store=head.store)
    assert email in json.dumps(document)
    with refused("NOT_FOUND", hers):
        await export_learner(email, store=head.store)
    with refused("NOT_FOUND", await head.add(unconfirmed := address("ed"))):
        await export_learner(unconfirmed, store=head.store)
    await erase_learner(hers, store=head.store)
    await import_learner(document, store=head.store)
    assert await known_teacher_at(head.store, email) is None


@pytest.mark.parametrize("has_account", [True, False])
@pytest.mark.parametrize("way", ["id", "address", "school id", "import"])
async def test_listing_a_stranger_opens_nothing_of_theirs(head, other, way, has_account):
    email, school_id, own_email = address("di"), unique("s1"), address("other")
    di = await head.add(f"Di Díaz, {email}")
    await head.add(f"{school_id}, Di Díaz")
    if has_account:
        await tie_account(head.store, di := account(), email)
    await head.school.student(di).answer("R")
    LearnerMemory(head.store, di).remember("Likes chess")
    await set_teacher(other.school.head, may_erase=True, **other.where)

    if way == "import":
        await other.upload(di, email, school_id)
    written = {"id": f"{di},", "address": email, "school id": f"{school_id},", "import": f"{di},"}[way]
    listed = await other.add(written)
    assert "Di Díaz" not in await other.names()
    await other.add(f"{listed}, Not Her Name, {own_email}")
    await tie_account(head.store, account(), own_email)

    assert await head.roster() == {di: "Di Díaz"}
    assert len(await head.answers(di)) == 1
    assert not await other.keeps(di)
    if listed == di:
        assert (await other.oversight.story(other.course, di)).notes == []
        with refused(match="Ask the operator"):
            await other.oversight.export(other.course, di)
    assert await head.keeps(di) != has_account


async def test_a_stranger_with_nothing_but_a_name_cannot_be_exported_or_erased(head, other):
    email = address("di")
    await head.add(f"Di Díaz, {email}")
    await tie_account(head.store, account(), email)
    await remove_class("7C", **head.where)
    await set_teacher(other.school.head, may_erase=True, **other.where)
    listed = await other.add(email)
    for act in (other.oversight.export, other.oversight.erase):
        with refused(match="Ask the operator"):
            await act(other.course, listed)


async def test_a_concern_outside_any_lesson_does_not_go_to_a_teacher_who_only_listed_the_learner(head):
    email, hers = address("di"), account()
    await head.add(email)
    await tie_account(head.store, hers, email)
    concern = NewConcern(message_id=None, words=IN_DANGER, kind="self_harm", raised_by="rules")
    assert await arun(head.store, raise_concern(hers, concern, course_id=None, same_as=None)) == ""


async def test_work_that_a_teacher_does_with_a_card_does_not_open_the_owner_of_an_address(head, other):
    email, hers = address("di"), account()
    await set_roster("7A", {hers: "Di Díaz"}, replace=False, **head.where)
    LearnerMemory(head.store, hers).remember("Likes chess")
    puppet = await other.add(f"Di, {email}")
    await other.school.student(puppet).answer("R")
    await other.school.student(puppet).say(IN_DANGER)

    await tie_account(head.store, hers, email)
    story = await other.oversight.story(other.course, hers)
    assert (story.learner.name, story.notes, story.concerns[0].name) == ("Di", [], "Di")
    await Student(Tutor(other.school.course, store=head.store, llm=False), hers).answer("R")
    assert (await other.oversight.story(other.course, hers)).learner.name == "Di Díaz"


async def test_a_pupil_who_was_given_a_teachers_address_never_has_that_teachers_rights(head, other):
    email = address("una")
    puppet = await other.add(f"Puppet, {email}")
    invited = await teacher_at(head.store, email)
    await other.add(f"{invited},")
    assert invited != puppet and not await other.keeps(invited)


async def test_matching_takes_nothing_from_another_course(head, other):
    ana, puppet = head.school.ana, await other.add("Puppet")
    await head.school.student(ana).answer("RW")
    with refused("NOT_FOUND"):
        await other.match(ana, puppet)

    await other.upload(ana)
    assert not (await other.match(ana, puppet)).is_whole
    assert (len(await other.answers(puppet)), await other.roster()) == (2, {puppet: "Puppet"})
    assert len(await head.answers(ana)) == 2

    await other.school.student(puppet).answer("R")
    await other.add(f"{head.school.bo},")
    with refused(match="yet to open this course"):
        await other.match(puppet, head.school.bo)
    assert (await head.roster("7A")) == {ana: "Ana López", head.school.bo: "Bo Li"}


async def test_two_children_who_were_given_one_address_keep_their_own_work(head, other):
    family, hers = address("family"), account()
    di, ed = await head.add(f"Di Díaz, {family}"), await other.add(f"Ed Díaz, {family}")
    await head.school.student(di).answer("R")
    await CardService(Caller.trusted(), other.store, []).make(other.course, "7C")
    await tie_account(head.store, hers, family)
    assert (await head.roster(), await other.roster()) == ({di: "Di Díaz"}, {ed: "Ed Díaz"})

    await other.people.change(other.course, ed, name="Diaz, Di Maria", address=family, class_name="7C")
    await tie_account(head.store, hers, family)
    assert list(await head.roster()) == list(await other.roster()) == [hers]


async def test_a_strangers_name_for_a_pupil_does_not_replace_their_teachers(head, other):
    email, hers = address("di"), account()
    await tie_account(head.store, hers, email)
    await other.add(f"Not Her Name, {email}")
    await head.add(f"Di Díaz, {email}")
    await head.school.student(hers).say(IN_DANGER)
    assert [each["name"] for each in await concerns(**head.where)] == ["Di Díaz"]


@pytest.mark.parametrize("name", ["Di Díaz", ""])
async def test_a_concern_in_another_course_says_whose_it_is_before_and_after_they_sign_in(head, other, name):
    email = address("di")
    await other.school.student(await head.add(f"{name} <{email}>")).say(IN_DANGER)
    before = await concerns(**other.where)
    await tie_account(head.store, account(), email)
    assert [each["name"] for each in before + await concerns(**other.where)] == [name or email] * 2


async def test_a_join_shows_a_course_no_name_that_it_could_not_see(head, other):
    email, di, hers = address("di"), unique("di"), account()
    await set_roster("7A", {di: "Di Díaz"}, replace=False, **head.where)
    await other.add(f"{di},")
    await head.school.student(hers).answer("R")
    await match_learner(hers, di, apply=True, **head.where)
    assert await other.roster() == {hers: None}

    puppet, his = await head.add(f"Ed, {email}"), account()
    await set_roster("7A", {his: "Ed Fox"}, replace=False, **other.where)
    third = unique("course")
    concern = NewConcern(message_id=None, words=IN_DANGER, kind="self_harm", raised_by="rules")
    await arun(head.store, raise_concern(puppet, concern, course_id=third, same_as=None))
    await tie_account(head.store, his, email)
    assert await load_names(head.store, third, [his]) == {his: "Ed"}


async def test_an_id_that_a_teacher_gave_their_own_address_is_not_theirs_on_the_operators_roster(head, other):
    email, school_id = address("own"), unique("s1")
    await other.add(f"{school_id}, Puppet, {email}")
    await tie_account(head.store, account(), email)
    assert (await set_roster("7C", {school_id: "Di Díaz"}, **head.where)).learners == {school_id: "Di Díaz"}


async def test_a_pupils_own_course_does_not_stop_their_teacher_exporting_and_erasing_them(head, course):
    di = await head.add("Di Díaz")
    await set_teacher(head.school.head, may_erase=True, **head.where)
    await save_own_course(head.store, replace(course, id=unique("own")), di)
    with refused(match="has not taken part"):
        await head.oversight.export(head.course, di)
    await head.school.student(di).answer("R")
    assert (await head.oversight.export(head.course, di))["tables"]["studymate_own_courses"]
    assert (await head.oversight.erase(head.course, di))["studymate_own_courses"] == 1


@pytest.mark.parametrize("left", ["a pupil", "a concern"])
async def test_a_teacher_cannot_start_a_course_under_an_id_that_still_has(head, course, left):
    unsaved, di = replace(course, id=unique("course")), unique("di")
    if left == "a pupil":
        await set_roster("7A", {di: "Di Díaz"}, course=unsaved, store=head.store)
        await remove_class("7A", course=unsaved, store=head.store)
    else:
        concern = NewConcern(message_id=None, words=IN_DANGER, kind="self_harm", raised_by="rules")
        await arun(head.store, raise_concern(di, concern, course_id=unsaved.id, same_as=None))
    with refused(match="Another course has the id"):
        await head.uploads.course(as_course_file(unsaved), confirm_version=0)
