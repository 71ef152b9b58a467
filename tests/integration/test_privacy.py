"""Export, restore, erase and prune."""

import json

import pytest

from backend import SessionMemory, Tutor, connect, decide_next_lesson
from backend.reports import erase_learner, export_learner, import_learner, prune
from tests.support.full_record import fill_record
from tests.support.helpers import refused, unique
from tests.support.learners import Student
from tests.support.model_server import Fault, reads_as, sums_teacher
from tests.support.servers import sql, supabase_lite

ABOUT_COURSES_ONLY = {
    "studymate_course_access",
    "studymate_problems",
    "studymate_weights",
    "studymate_difficulties",
    "studymate_outlines",
    "studymate_courses",
}
SETTINGS = {"studymate_keys"}
DERIVED = {"studymate_blocks", "studymate_guards"}
AGE_EVERY_MESSAGE = """
    set session_replication_role = replica;
    update chat_history set created_at = created_at - interval '100 days'"""
# An import's receipt holds only counts, so it is nobody's.
DROP_IMPORTS_TOTALS = "delete from studymate_receipts where session_id is null and result ->> 'seen' is not null"
# Never exported. test_sign_ins.py and test_cards.py check that they are erased.
CREDENTIALS = {"studymate_cards", "studymate_sign_ins", "studymate_ended_sessions"}


def catalogue(url):
    """Every table that the migrations made, with its rows as text."""
    ours = "select schemaname, tablename from pg_tables where schemaname in ('public', 'studymate_private')"
    return {
        name: {row for (row,) in sql(url, f"select t::text from {schema}.{name} t")} for schema, name in sql(url, ours)
    }


@pytest.fixture(scope="module", params=["postgres", "supabase"])
def _private_backend(request, postgres):
    url = postgres.url(postgres.create_database())
    if request.param == "postgres":
        with connect(url) as store:
            yield store, url
    else:
        with supabase_lite(url) as project:
            yield connect(project.trusted()), url


@pytest.fixture
def place(_private_backend):
    """An empty store of each transport, since these tests look at, and prune, all of it."""
    sql(_private_backend[1], f"truncate {', '.join(catalogue(_private_backend[1]))} cascade")
    return _private_backend


async def test_no_table_is_forgotten_by_export_or_erase_and_ana_never_touches_anabel(place, course, model):
    store, url = place
    await fill_record(store, "anabel", 1, course, model)
    sql(url, DROP_IMPORTS_TOTALS)
    without_ana = catalogue(url)
    await fill_record(store, "ana", 2, course, model)
    sql(url, DROP_IMPORTS_TOTALS)
    hers = {table: len(rows - without_ana[table]) for table, rows in catalogue(url).items()}
    assert {table for table, rows in hers.items() if not rows} == ABOUT_COURSES_ONLY | SETTINGS | CREDENTIALS, (
        "extend fill_record"
    )
    hers = {table: rows for table, rows in hers.items() if rows and table not in DERIVED}

    document = await export_learner("ana", store=store)
    assert {table: len(rows) for table, rows in document["tables"].items()} == hers
    assert "anabel" not in json.dumps(document)
    assert await erase_learner("ana", store=store) == hers
    sql(url, "delete from studymate_receipts where session_id is null and result::text not like '%ana%'")
    assert catalogue(url) == without_ana
    with refused("NOT_FOUND"):
        await export_learner("ana", store=store)


async def test_a_restored_learner_has_the_same_history_and_the_same_next_decision(
    place, own_database, course, model, tmp_path
):
    store, _ = place

    async def picture(store):
        tutor = Tutor(course, store=store, llm=False)
        return (
            SessionMemory(store, "notes-ana").store_turn("Zoë 🙂", "Hello", {"n": [1.5, None]}, key="first"),
            [SessionMemory(store, session).messages() for session in ("notes-ana", "course_ana", "2")],
            await decide_next_lesson("ana", "addition", store=store, llm=False),
            await tutor.progress("ana"),
            await tutor.submit("ana", "32", key="slip"),
            await tutor.submit("ana", "84"),
        )

    with connect(own_database) as elsewhere:
        await fill_record(elsewhere, "ana", 2, course, model)
        await export_learner("ana", store=elsewhere, out="ana.json")
        assert (tmp_path / "ana.json").stat().st_mode & 0o077 == 0
        SessionMemory(store, "1").store_message("user", "takes the first integer id")
        assert "studymate_teachers" not in await import_learner("ana.json", store=store)
        assert await picture(store) == await picture(elsewhere)
    with refused("CONSTRAINT_VIOLATION", "already holds"):
        await import_learner("ana.json", store=store)


async def test_a_long_history_is_exported_whole(place):
    store, url = place
    sql(
        url,
        "insert into chat_history (session_id, role, content) "
        "select 'course_ana', 'user', n from generate_series(1, 1500) n",
    )
    messages = (await export_learner("ana", store=store))["tables"]["chat_history"]
    assert [message["content"] for message in messages] == [str(n) for n in range(1, 1501)]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda d: d.update(version=2), "Upgrade"),
        (lambda d: d.update(format="other"), "not a file"),
        (lambda d: d["tables"].update(chat_history="text"), "damaged"),
        (lambda d: d["tables"].pop("studymate_answers"), "table is missing"),
        (lambda d: d["tables"].update(later_table=[]), "does not know"),
        (lambda d: d["tables"]["chat_history"][0].update(position="first"), "malformed"),
        (lambda d: d["tables"]["chat_history"][0].update(session_id="bystander", position=9), "another learner"),
        (lambda d: d["tables"]["chat_sessions"][0].update(last_position=0), "position"),
    ],
)
async def test_a_damaged_export_is_refused_whole(postgres_store, learner, damage, message):
    SessionMemory(postgres_store, "bystander").store_message("user", "x", key="once")
    SessionMemory(postgres_store, unique("chat"), user_id=learner).store_turn("q", "a")
    document = await export_learner(learner, store=postgres_store)
    await erase_learner(learner, store=postgres_store)
    damage(document)
    with refused(match=message):
        await import_learner(document, store=postgres_store)
    assert not any((await erase_learner(learner, store=postgres_store)).values())


async def test_prune_drops_old_words_wherever_they_went_and_keeps_mastery(place, course, model):
    store, url = place
    chat, llm = SessionMemory(store, "course_ana"), model.client("openai")
    old = """insert into chat_history (session_id, role, content, created_at)
        values ('course_ana', %s, %s, now() - interval '100 days')"""
    sql(url, old, ["assistant", "You said Biscuit is your dog. What is 2 + 2?"])
    sql(url, old, ["user", "Biscuit says 5"])
    sql(url, "update chat_sessions set title = 'Biscuit says…'")
    quoting = reads_as("wrong", misconception="trusts Biscuit over counting")
    model.script = [quoting, sums_teacher]
    before = await decide_next_lesson("ana", "addition", store=store, llm=llm)
    assert "Biscuit" in before.content
    student = Student(Tutor(course, store=store, llm=False), "ana")
    await student.answer("RR")
    await student.say("32")
    chat.store_message("user", "recent")
    progress, everything = await student.tutor.progress("ana"), catalogue(url)

    preview = await prune(90, store=store)
    assert (preview["applied"], preview["messages"], preview["wordings"]) == (False, 2, 1)
    assert catalogue(url) == everything
    assert (await prune(90, apply=True, store=store))["messages"] == 2
    assert "Biscuit" not in str(catalogue(url))
    assert [message.content for message in chat.messages()] == ["recent"]
    after = await decide_next_lesson("ana", "addition", store=store, llm=False)
    assert (after.action, after.understanding, after.evidence) == (before.action, before.understanding, 1)
    assert after.misconceptions == ["wording removed (answer 1)"]
    await prune(0, apply=True, store=store)
    assert catalogue(url)["chat_history"] == set()
    assert await student.tutor.progress("ana") == progress
    with refused(match="older_than_days"):
        await prune(-1, store=store)


async def test_prune_drops_a_later_reply_that_retells_an_old_message(own_database, model, write):
    course = write(
        "c.yaml", "id: c\ntopics: [{id: t, explanation: e, problems: [{id: p, prompt: Why, reference: So}]}]"
    )
    grade = reads_as("wrong", feedback="You wrote Biscuit.")
    with connect(own_database) as store:
        student = Student(Tutor(course, store=store, llm=model.client("openai")), "ana")
        await student.resume()
        model.script = Fault(401)
        await student.say("because Biscuit")
        sql(own_database, AGE_EVERY_MESSAGE)
        model.script = grade
        assert "Biscuit" in (await student.say("ok")).reply
        await prune(90, apply=True, store=store)
    assert "Biscuit" not in str(catalogue(own_database))


async def test_prune_keeps_the_course_authors_wording_though_a_model_chose_it(own_database, course, model):
    with connect(own_database) as store:
        SessionMemory(store, "course_ana").store_message("assistant", "What is 17 + 25?")
        SessionMemory(store, "course_ana").store_message("user", "32")
        model.script = reads_as("wrong", misconception="forgets to carry")
        await decide_next_lesson("ana", "addition", course=course, store=store, llm=model.client("openai"))
        await prune(0, apply=True, store=store)
        lesson = await decide_next_lesson("ana", "addition", course=course, store=store, llm=False)
    assert lesson.misconceptions == ["forgets to carry"]


async def test_prune_drops_the_titles_that_quote_and_no_others(own_database):
    titled = {
        "Help: my zebra is ill": "My zebra is ill, what do I do?",
        '"my zebra"': "Hi, my\nzebra coughs",
        "Photosynth…": "photosynthesis is odd",
        "About zebras": "zebras",
        "Maths homework": "a",
    }
    with connect(own_database) as store:
        for title, message in titled.items():
            SessionMemory(store, title).store_message("user", message)
        sql(own_database, "update chat_sessions set title = id")
        await prune(0, apply=True, store=store)
    assert sql(own_database, "select title from chat_sessions where title is not null") == [("Maths homework",)]


async def test_an_export_that_was_edited_badly_is_refused_by_its_line(postgres_store, write):
    with refused(match="ana.json, line 3: not valid JSON"):
        await import_learner(write("ana.json", '{\n"version": 1,\n"learner" "ana"}'), store=postgres_store)
