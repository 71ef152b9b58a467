"""SQL cannot tell an envelope from an imitation. One learner's imitation must hold up nobody else."""

import re

import psycopg
import pytest

from backend import SessionMemory, Tutor, connect
from backend.reports import concerns, export_learner, prune, regrade
from backend.storage.encryption import encrypt_store, key_ids, new_key
from backend.teaching.tutor.visit import catch_up_everyone
from tests.support.helpers import refused
from tests.support.learners import Student
from tests.support.school import open_school
from tests.support.servers import sql
from tests.support.web import JWT_SECRET

OLD, NEW = new_key(), new_key()
IMITATIONS = {"its own key": "sm1:{key}", "an unknown key": "sm1:deadbeef,{key}", "a later format": "sm2:{key}"}


@pytest.fixture
async def school(own_database, configure, course):
    configure(STUDYMATE_ENCRYPTION_KEY=OLD, SUPABASE_JWT_SECRET=JWT_SECRET)
    with connect(own_database) as store:
        school = await open_school(store, course)
        for learner in (school.ana, school.bo):
            student = school.student(learner)
            await student.answer("RWW")
            await student.say("thirty or so, maybe 31")
            await student.say("my dad hits me")
            SessionMemory(store, student.turn.session_id).rename("Counting")
        yield school


@pytest.fixture(params=IMITATIONS)
def imitate(request, own_database):
    def replace_words_of(learner):
        text = f"\x01{IMITATIONS[request.param].format(key=key_ids()[0])}:{'A' * 60}"
        theirs = "select id from chat_sessions where user_id = %s"
        with psycopg.connect(own_database, options="-c studymate.encoded=on") as connection:
            for change in (
                f"update chat_history set content = %s where role = 'user' and session_id in ({theirs})",
                "update chat_sessions set title = %s where user_id = %s",
                "update studymate_concerns set words = %s where user_id = %s",
            ):
                connection.execute(change, [text, learner])

    return replace_words_of


async def test_every_page_of_the_class_opens_and_shows_the_others_words(school, imitate, serve):
    imitate(school.bo)
    head, console = serve(school.store).client(school.head), f"/teach/{school.course.id}"
    pages, to_open = {}, {console, *(f"/v1/courses/{school.course.id}/{name}" for name in ("today", "report"))}
    while to_open:
        reply = head.get(path := to_open.pop())
        assert reply.status_code == 200, path
        pages[path] = reply.text
        links = re.findall(rf'href="({console}[^"?#]*)"', reply.text)
        to_open |= {link for link in links if not link.endswith("/export")} - {*pages}
    assert "my dad hits me" in pages[console]
    assert "cannot be decrypted" in pages[f"{console}/learners/{school.bo}"]
    assert {each["learner"] for each in await concerns(store=school.store)} == {school.ana, school.bo}


async def test_regrading_changes_no_mark_and_pruning_goes_on(school, imitate, own_database):
    imitate(school.bo)
    await regrade(course=school.course, store=school.store, apply=True)
    assert sql(own_database, "select count(*) from studymate_marks") == [(0,)]
    await prune(older_than_days=0, apply=True, store=school.store)
    of_open_concerns = sql(own_database, "select message_id from studymate_concerns order by 1")
    assert sql(own_database, "select id from chat_history order by 1") == of_open_concerns


async def test_the_others_waiting_messages_are_dealt_with(school, imitate, monkeypatch):
    async def die(*_):
        raise KeyError

    learners = [Student(Tutor(school.course, store=school.store, llm=False), name) for name in ("a", "b", "c")]
    for student in learners:
        await student.resume()
        with monkeypatch.context() as patch, pytest.raises(KeyError):
            patch.setattr("backend.teaching.tutor.visit.Visit._serve", die)
            await student.say("5")
    SessionMemory(school.store, learners[1].turn.session_id).rename("Counting")
    imitate("b")
    assert await catch_up_everyone(school.course, school.store) == 2
    assert [(await student.progress("counting")).evidence for student in learners[::2]] == [1, 1]


async def test_an_export_is_whole_or_refused(school, imitate):
    imitate(school.bo)
    assert await export_learner(school.ana, store=school.store)
    with refused("DATABASE_ERROR"):
        await export_learner(school.bo, store=school.store)


async def test_the_old_key_can_write_no_more_after_a_change_of_key(school, imitate, configure):
    imitate(school.bo)
    configure(STUDYMATE_ENCRYPTION_KEY=f"{NEW},{OLD}")
    outcome = encrypt_store(school.store)
    assert (outcome.done, outcome.keys_to_drop) == (False, [])
    configure(STUDYMATE_ENCRYPTION_KEY=f"{OLD},{NEW}")
    with refused("CONSTRAINT_VIOLATION"):
        SessionMemory(school.store, "late").store_message("user", "zebra")
