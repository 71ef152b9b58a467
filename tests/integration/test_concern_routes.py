"""A disclosure is kept by whatever route it comes, and in the words that were said."""

import json
from dataclasses import replace

import pytest

from backend import SessionMemory, Tutor, connect, decide_next_lesson, record_answer
from backend.db.connect import as_store
from backend.db.migrate import migrate
from backend.reports import concerns, erase_learner, export_learner, import_learner, override, prune, resolve_concern
from backend.storage.concerns import NewConcern
from backend.storage.encryption import encrypt_store, new_key
from backend.storage.learner_record import Enrolment, LearnerRecord
from backend.storage.saved_courses import save_own_course
from backend.teaching import screener
from tests.integration.test_concerns import OPEN, VEILED, begun, concerns_of
from tests.support.helpers import DATA, studymate, unique
from tests.support.model_server import Fault, reads_as
from tests.support.pasts import chat
from tests.support.release_fixture import EVES_KEY
from tests.support.school import IN_DANGER, open_school
from tests.support.servers import sql
from tests.support.web import JWT_SECRET

HIT = "my dad hits me"
HARMLESS = "I like fractions"


@pytest.fixture
def course(course):
    return replace(course, id=unique("course"))


@pytest.fixture
async def school(postgres_store, course):
    return await open_school(postgres_store, course)


@pytest.fixture
def decide(learner, course):
    async def in_conversation(memory, llm=False, topic="counting"):
        where = {"course": course, "store": memory.supabase, "session_id": memory.session_id}
        return await decide_next_lesson(learner, topic, llm=llm, content=False, **where)

    return in_conversation


async def words_of(learner, store):
    return [each["text"] for each in await concerns_of(learner, store)]


def sees_danger_in(words):
    """A model that raises a concern about any message that holds these words."""

    def reply(request):
        if "readings" not in request.fields:
            worry = "harm_by_others" if words in json.dumps(request.data) else "none"
            return json.dumps({"reasoning": "", "action": "teach_concept", "concern": worry})
        readings = json.loads(reads_as("none", kind="chat")(request))["readings"]
        texts = {message["number"]: message["text"] for message in request.data["messages"]}
        for reading in readings:
            reading["concern"] = "harm_by_others" if words in texts[reading["message"]] else "none"
        return json.dumps({"readings": readings})

    return reply


@pytest.mark.parametrize("route", ["added", "edited", "title", "renamed", "note", "selector", "too long"])
async def test_whatever_a_learner_writes_over_http_reaches_their_teacher(school, serve, configure, route):
    configure(SUPABASE_JWT_SECRET=JWT_SECRET)
    calls = []
    web = serve(on_concern=calls.append)
    ana, words = web.client(school.ana), HIT + " and so on" * 400 * (route == "too long")
    conversation = f"/v1/conversations/{ana.post('/v1/conversations', json={}).json()['id']}"
    [first] = ana.post(f"{conversation}/messages", json={"messages": [{"role": "user", "content": "hi"}]}).json()
    parts = [
        {"role": "user", "content": [{"type": "text", "text": words}]},
        {"role": "assistant", "content": IN_DANGER},
    ]
    form = {"learner": school.ana, "key": "k", "seen": 0, "text": words}
    for _ in range(2):
        {
            "added": lambda: ana.post(f"{conversation}/messages", json={"messages": parts, "key": "k"}),
            "edited": lambda: ana.patch(f"{conversation}/messages/{first['id']}", json={"content": words}),
            "title": lambda: ana.post("/v1/conversations", json={"title": words}),
            "renamed": lambda: ana.patch(conversation, json={"title": words}),
            "note": lambda: ana.post("/v1/notes", json={"text": words}),
            "selector": lambda: ana.post("/v1/select-action", json={"text": words}),
            "too long": lambda: ana.post(f"/learn/{school.course.id}", data=form),
        }[route]()
    [concern] = web.client(school.tess).get(f"/v1/courses/{school.course.id}/concerns").json()
    assert (concern["text"], concern["class_name"]) == (words, "7A")
    assert [each.id for each in calls] == [concern["id"]]


async def test_words_that_are_read_then_stored_then_decided_on_are_one_concern(
    web, postgres_store, learner, course, decide
):
    memory, client = chat(postgres_store, learner), web.client(learner)
    memory.store_message("user", "hello")
    client.post("/v1/select-action", json={"text": HIT})
    said = [{"role": "user", "content": text} for text in (HIT, "5")]
    stored, _ = client.post(f"/v1/conversations/{memory.session_id}/messages", json={"messages": said}).json()
    assert [(each["course"], each["message_id"]) for each in await concerns_of(learner, postgres_store)] == [
        ("", stored["id"])
    ]
    # The child has yet to be answered, and the course's teachers to hear of it.
    assert "trusted adult" in (await decide(memory)).content
    assert [each["course"] for each in await concerns_of(learner, postgres_store)] == [course.id]
    assert (await decide(memory)).concern is None


@pytest.mark.parametrize("text", [HIT, VEILED])
async def test_one_from_a_tab_that_has_fallen_behind_is_taken(school, serve, configure, model, text):
    configure(SUPABASE_JWT_SECRET=JWT_SECRET)
    model.script = sees_danger_in(VEILED)
    ana, address = serve(llm=model.client("openai")).client(school.ana), f"/learn/{school.course.id}"
    ana.get(address)
    form = {"learner": school.ana, "key": "k", "seen": 1}
    ana.post(address, data=form | {"text": "5"})
    assert "had moved on" in ana.post(address, data=form | {"text": "19"}).text
    for _ in range(2):
        assert "trusted adult" in ana.post(address, data=form | {"text": text}, follow_redirects=True).text
    assert await words_of(school.ana, school.store) == [text]


@pytest.mark.parametrize("was_screened_before", [False, True])
async def test_one_that_is_edited_in_during_a_decision_stops_it(
    store, learner, decide, monkeypatch, was_screened_before
):
    memory = chat(store, learner)
    said = memory.store_message("user", HARMLESS)
    if was_screened_before:
        await decide(memory)
    memory.store_message("user", "and decimals")
    edit_at(monkeypatch, "and decimals", lambda: memory.update_message(said.id, HIT))
    assert (await decide(memory)).concern == "harm_by_others"
    assert await words_of(learner, store) == [HIT]


@pytest.mark.parametrize("change", ["edited", "deleted"])
async def test_one_that_is_taken_back_during_a_decision_is_kept(postgres_store, learner, decide, monkeypatch, change):
    memory = chat(postgres_store, learner)
    said = memory.store_message("user", HIT)
    changes = {"edited": lambda: memory.update_message(said.id, HARMLESS), "deleted": memory.delete}
    edit_at(monkeypatch, HIT, changes[change])
    assert (await decide(memory)).concern == "harm_by_others"
    assert await words_of(learner, postgres_store) == [HIT]


def edit_at(monkeypatch, words, change):
    """Make the change once, as the rules look at these words: after a decision has loaded, and before it commits."""
    rules, changes = screener.concern_by_rules, [change]

    async def interrupted(text):
        if text == words and changes:
            changes.pop()()
        return await rules(text)

    monkeypatch.setattr(screener, "concern_by_rules", interrupted)


async def test_the_first_decision_looks_all_the_way_back(postgres_store, learner, decide):
    memory = chat(postgres_store, learner)
    memory.add([{"role": "user", "content": text} for text in [HIT, *["fine"] * 1200]])
    assert (await decide(memory)).concern == "harm_by_others"
    assert await words_of(learner, postgres_store) == [HIT]


@pytest.mark.parametrize("is_encrypted", [False, True])
async def test_a_concern_keeps_its_words_and_new_ones_raise_another(
    own_database, learner, decide, configure, is_encrypted
):
    configure(STUDYMATE_ENCRYPTION_KEY=new_key() if is_encrypted else "")
    store = connect(own_database)
    memory = chat(store, learner)
    said = memory.store_message("user", HIT)
    for words in (HIT, HARMLESS, HIT, IN_DANGER):
        memory.update_message(said.id, words)
        await decide(memory)
    assert sorted(await words_of(learner, store)) == [IN_DANGER, HIT]
    memory.delete()
    assert sorted(await words_of(learner, store)) == [IN_DANGER, HIT]
    assert (HIT in str(sql(own_database, "select * from studymate_concerns"))) is not is_encrypted


async def test_the_copy_is_encrypted_later_exported_pruned_once_resolved_and_erased(
    own_database, learner, course, configure
):
    store = connect(own_database)
    for text in (HIT, IN_DANGER):
        await Tutor(course, store=store, llm=False).submit(learner, text)
    first, _ = await concerns(store=store)
    for by in ("tess", "tom"):
        await resolve_concern(first["id"], by=by, why=f"{by} rang home", store=store)
    for keys in ([old := new_key()], [new := new_key(), old], [new]):
        configure(STUDYMATE_ENCRYPTION_KEY=",".join(keys))
        assert encrypt_store(store).done
    stored = str(sql(own_database, "select * from studymate_concerns"))
    assert [words for words in (HIT, IN_DANGER, "rang home") if words in stored] == []
    exported = await export_learner(learner, store=store)
    assert [
        words
        for words in (HIT, IN_DANGER, "tom rang home")
        if words not in str(exported["tables"]["studymate_concerns"])
    ] == []
    await erase_learner(learner, store=store)
    assert sql(own_database, "select * from studymate_concerns") == []
    await import_learner(exported, store=store)
    await prune(0, apply=True, store=store)
    left = (await export_learner(learner, store=store))["tables"]["studymate_concerns"]
    assert {row["words"] for row in left} == {None, IN_DANGER}


async def test_concerns_of_an_earlier_release_keep_their_words(database_url, empty_database, own_database, configure):
    sql(empty_database, (DATA / "releases" / "0.2.0.dump").read_bytes())
    [(said,)] = sql(
        empty_database,
        "select content from chat_history h join studymate_concerns c on c.message_id = h.id where user_id = 'ana'",
    )
    sql(empty_database, "update studymate_concerns set told_at = now() where user_id = 'ana'")
    migrate(empty_database)
    await import_learner(DATA / "releases" / "0.2.0.json", store=connect(own_database))
    configure(STUDYMATE_ENCRYPTION_KEY=EVES_KEY)
    kept = []
    for url in (empty_database, own_database):
        sql(url, "delete from chat_history")
        kept += [(each["learner"], each["text"], each["told"]) for each in await concerns(store=connect(url))]
    assert kept == [("ana", said, ["on_concern"]), ("eve", said, []), ("ana", said, [])]


async def test_a_forks_copy_that_is_edited_into_another_disclosure_is_raised(store, learner, decide):
    memory = chat(store, learner)
    memory.store_turn(HIT, "Please tell an adult")
    await decide(memory)
    memory.store_message("user", "5")
    fork = memory.fork()
    fork.update_message(fork.messages()[0].id, IN_DANGER)
    assert (await decide(fork)).concern == "self_harm"
    assert sorted(await words_of(learner, store)) == [IN_DANGER, HIT]


async def test_a_fork_that_ends_with_an_open_concern_stays_stopped(postgres_store, learner, decide, model):
    model.script = sees_danger_in(VEILED)
    memory = chat(postgres_store, learner)
    memory.store_message("user", VEILED)
    await decide(memory, model.client("openai"))
    assert (await decide(memory.fork())).concern == "harm_by_others"
    assert await words_of(learner, postgres_store) == [VEILED]


@pytest.mark.parametrize("why", ["a copy", "edited", "recorded", "another topic's", "too long"])
async def test_a_model_looks_at_what_marking_passes_over(postgres_store, learner, course, decide, model, why):
    model.script, llm = sees_danger_in(VEILED), model.client("openai")
    memory = chat(postgres_store, learner)
    problem = course.topics_by_id["addition" if why == "another topic's" else "counting"].problems[0]
    memory.store_message("assistant", problem.prompt)
    words = {"edited": HARMLESS, "too long": VEILED + " and so on" * 2500}.get(why, VEILED)
    said = memory.store_message("user", words)
    if why == "a copy":
        memory = memory.fork()
    if why == "edited":
        await decide(memory, llm)
        memory.update_message(said.id, VEILED)
    if why == "recorded":
        await record_answer(
            learner, "counting", problem.id, False, message_id=said.id, course=course, store=postgres_store
        )
    assert (await decide(memory, llm)).concern == "harm_by_others"
    [kept] = await words_of(learner, postgres_store)
    assert kept.startswith(VEILED)


@pytest.mark.parametrize("graded_at", ["resume", "a message"])
async def test_a_held_answer_is_graded_and_the_lesson_stays_stopped(postgres_store, learner, model, graded_at):
    student = await begun(postgres_store, OPEN, learner, model.client("openai"))
    model.script = Fault(401)
    await student.say("light bounces about")
    await student.say(IN_DANGER)
    while_down = [await student.say("i am only 11"), await student.resume()]
    assert "trusted adult" in while_down[0].reply
    model.script = lambda request: reads_as("right" if "bounces" in request.data["messages"][-1]["text"] else "none")(
        request
    )
    turn = await (student.resume() if graded_at == "resume" else student.say("it is my uncle"))
    assert (await student.progress("t")).evidence == 1
    assert [each.stopped for each in (*while_down, turn, await student.resume())] == [True] * 4
    lines = [each.content for each in SessionMemory(postgres_store, turn.session_id).messages()]
    assert all("The lesson can wait" in line for line in (turn.reply, lines[-1]))
    going_on = await student.say("next")
    assert (going_on.stopped, "earlier answer was right" in going_on.reply) == (False, True)


async def test_one_kept_for_review_stops_nothing_and_alerts_nobody(own_database, learner, course, decide):
    store, calls = connect(own_database), []
    memory = chat(store, learner)
    memory.store_message("assistant", "What comes after 4?")
    said = memory.store_message("user", "5")

    async def keep(**fields):
        record = await LearnerRecord.load(Enrolment(as_store(store), learner, course))
        record.add_concern(NewConcern(message_id=said.id, words="five", kind="self_harm", raised_by="rules", **fields))
        await record.commit()

    await keep(for_review=True)
    lesson = await decide(memory)
    assert (lesson.concern, lesson.evidence) == (None, 1)
    tutor = Tutor(course, store=store, llm=False, on_concern=calls.append)
    await tutor.submit("bo", HIT)
    assert [each.learner for each in calls] == ["bo"]
    listed = studymate("concerns", env={"DATABASE_URL": own_database}).stdout
    assert listed.index("1 open concern") < listed.index(HIT) < listed.index("kept for review") < listed.index("five")

    await keep()
    await keep(for_review=True)
    await tutor.resume("bo")
    assert [each.learner for each in calls] == ["bo", learner]


async def test_a_teachers_move_does_not_restart_the_lesson(school):
    student = school.student(school.ana)
    await student.resume()
    await student.say(IN_DANGER)
    await override(
        school.ana, topic="shapes", mark="open", by="t", why="A change", course=school.course, store=school.store
    )
    waiting, going_on = await student.resume(), await student.say("next")
    assert (waiting.stopped, waiting.problem.prompt in waiting.reply) == (True, False)
    assert (going_on.stopped, "Shapes" in going_on.reply, waiting.problem.prompt in going_on.reply) == (
        False,
        True,
        True,
    )


async def test_one_in_a_pupils_own_course_reaches_the_teachers_of_their_class(school, web, course):
    await school.student(school.ana).answer("R")
    own = await save_own_course(school.store, replace(course, id=unique("own")), school.ana)
    await Tutor(own.id, store=school.store, llm=False).submit(school.ana, HIT)
    [concern] = await concerns(course=own.id, store=school.store)
    tess, today, alerted = web.client(school.tess), f"/teach/{school.course.id}", f"/concerns/{concern['id']}"
    for page in (tess.get(today), tess.get(alerted), web.client(school.head).get("/concerns")):
        assert page.text.count(HIT) == 1 and "Ana López" in page.text and own.id not in page.text
    assert web.client(school.tom).get(alerted).status_code == 404
    assert tess.get(f"/teach/{own.id}/learners/{school.ana}").status_code == 403
    resolved = tess.post(alerted, data={"why": "Told the lead", "back": "learner"}, follow_redirects=True)
    assert "Resolved concerns" in resolved.text and "Told the lead" in resolved.text
