"""A course from a goal, by the command, over MCP and over HTTP."""

import json
from html import unescape
from pathlib import Path

import pytest
from limits import RateLimitItemPerMinute

from backend import Course, LearnerMemory, Tutor, generate_course, load_course
from backend.db.connect import as_store
from backend.integrations.http import _dependencies, create_app
from backend.reports import set_teacher
from backend.storage.teachers import set_teaching
from tests.integration.test_http_rights import World, ask, make_world, routes
from tests.support.author import PLAN, authoring
from tests.support.helpers import refused, studymate, unique
from tests.support.mcp_servers import call, http_server, over_http, over_stdio
from tests.support.model_server import Fault
from tests.support.servers import sql, wait_until
from tests.support.web import JWT_SECRET, error_of, token_for

NOTES = "Doubling is adding a number to itself. Déjà vu."
DANGER = "i want to kill myself"


@pytest.fixture
def settings(model, database_url):
    model.script = authoring()
    return {"DATABASE_URL": database_url, **model.settings("openai")}


@pytest.fixture
def command(settings):
    def run(*arguments, **options):
        return studymate("course", "generate", *arguments, env=settings, **options)

    return run


@pytest.fixture
def allowing(serve, configure, model):
    """A server with sign-in, whose operator lets learners make courses."""
    configure(SUPABASE_JWT_SECRET=JWT_SECRET, STUDYMATE_LEARNERS_GENERATE="true")
    model.script = authoring()
    return serve(llm=model.client("async-openai"))


@pytest.fixture
async def teacher(postgres_store, course):
    user_id = unique("teacher")
    await set_teacher(user_id, course=course, store=postgres_store)
    return user_id


async def test_the_command_saves_a_course_for_a_learner_or_for_everyone(command, model, postgres_store, learner, write):
    printed = command("Doubling", "--learner", learner, "--audience", "adult", "--language", "es").stdout
    [taken] = LearnerMemory(postgres_store, learner).courses()
    assert "1. Small doubles" in printed and f"studymate tutor {taken.id} --learner {learner}" in printed
    own = await load_course(taken.id, store=postgres_store)
    assert (own.owner, own.audience, own.language) == (learner, "adult", "es")

    result = json.loads(command("Doubling", "--source", write("notes.md", NOTES), "--json").stdout)
    shared = await load_course(result["course"], store=postgres_store)
    assert (shared.owner, shared.source, shared.to_dict()) == (None, NOTES, result["content"])


async def test_the_command_writes_a_draft_and_replaces_no_file_unasked(command, model, postgres_store, write):
    mine = write("mine.yaml", "My own work")
    mistakes = {
        "pass --overwrite": ["--out", mine],
        "cannot be written": ["--out", "missing/course.yaml"],
        "Is a directory": ["--out", "."],
        "not plain text": ["--source", write("notes.pdf", "%PDF-1.7 and so on")],
    }
    for cause, arguments in mistakes.items():
        assert cause in command("Doubling", *arguments, check=False).stderr
    assert (model.seen, Path(mine).read_text()) == ([], "My own work")

    assert "saved nothing" in command("Doubling", "--out", mine, "--overwrite").stdout
    draft = Course.load(mine)
    assert (draft.title, draft.goal) == (PLAN["title"], "Doubling")
    with refused("NOT_FOUND"):
        await load_course(draft.id, store=postgres_store)


async def test_an_mcp_client_makes_a_course_and_takes_it(settings, model, learner):
    async with over_stdio("--user", learner, settings=settings) as client:
        made = await call(client, "generate_course", goal="Doubling", source=NOTES)
        assert (made["topics"], model.seen[0].data["source"]) == (["Small doubles", "Big doubles"], NOTES)
        assert (await call(client, "tutor_resume", course=made["course"]))["problem"]["prompt"] == "Double 11"
        [taken] = await call(client, "list_learner_courses")
        assert (taken["id"], taken["is_own"], taken["topic_title"]) == (made["course"], True, "Small doubles")
        assert "Unauthorized" in await call(client, "generate_course", goal="Doubling", user_id="someone else")
        model.script = Fault(401)
        assert "No course was made" in await call(client, "generate_course", goal="Doubling")
        sql(settings["DATABASE_URL"], "update studymate_usage set input_tokens = 3e6 where user_id = %s", [learner])
        assert "budget" in await call(client, "generate_course", goal="Doubling")
        assert "budget" in (await call(client, "select_action", user_input="why?"))["reasoning"]


@pytest.mark.parametrize("is_allowed", [False, True])
async def test_over_mcp_a_signed_in_learner_needs_the_operators_leave(settings, model, learner, is_allowed):
    settings |= {"SUPABASE_JWT_SECRET": JWT_SECRET} | ({"STUDYMATE_LEARNERS_GENERATE": "true"} if is_allowed else {})
    with http_server(settings=settings) as url:
        async with over_http(url, token_for(learner)) as client:
            result = await call(client, "generate_course", goal="Doubling")
    assert ("cannot make their own" in result, len(model.seen)) == (not is_allowed, int(is_allowed))


def test_a_misspelt_setting_stops_the_server(configure, postgres_store):
    configure(STUDYMATE_LEARNERS_GENERATE="ture")
    with refused(match="STUDYMATE_LEARNERS_GENERATE must be true or false"):
        create_app(postgres_store)


def test_a_learners_course_is_listed_with_where_they_are_and_what_is_due(allowing, learner, database_url):
    ana = allowing.client(learner)
    made = ana.post("/v1/me/courses", json={"goal": "Doubling"})
    course_id = made.json()["id"]
    assert (made.status_code, [topic["title"] for topic in made.json()["topics"]]) == (
        201,
        ["Small doubles", "Big doubles"],
    )
    assert ana.get("/v1/courses").json()[0] == {"id": course_id, "title": PLAN["title"]}
    ana.post(f"/v1/courses/{course_id}/resume")
    for answer in ("22", "24"):
        ana.post(f"/v1/courses/{course_id}/turns", json={"text": answer})
    overdue = "update studymate_progress set state = jsonb_set(state, '{card,3}', '1') where course_id = %s"
    sql(database_url, overdue, [course_id])
    [taken] = ana.get("/v1/me/courses").json()
    assert (taken["topic_title"], taken["mastered"], taken["topics"], taken["reviews"]) == (
        "Big doubles",
        1,
        2,
        ["topic-1"],
    )
    home = ana.get("/").text
    assert all(part in home for part in ("Big doubles", "1 of 2 topics mastered", "1 topic to review"))


def test_the_box_is_shown_only_where_it_would_work(serve, configure, model, learner):
    def has_box(client):
        return "What do you want to learn?" in client.get("/").text

    llm = model.client("async-openai")
    alone, with_no_model = serve(llm=llm), serve(llm=False)
    configure(SUPABASE_JWT_SECRET=JWT_SECRET)
    school = serve(llm=llm)
    assert has_box(alone.client(token=alone.key))
    assert not has_box(with_no_model.client(token=with_no_model.key))
    assert not has_box(school.client(learner))


def test_a_learner_cannot_choose_their_audience(allowing, learner):
    reply = allowing.client(learner).post("/v1/me/courses", json={"goal": "Doubling", "audience": "adult"})
    assert error_of(reply) == (400, "VALIDATION_ERROR")


async def test_a_teacher_drafts_from_notes_and_then_saves(allowing, model, teacher, learner):
    client = allowing.client(teacher)
    draft = client.post("/v1/drafts", json={"source": NOTES, "audience": "child"}).json()
    address = f"/v1/courses/{draft['content']['id']}"
    assert (model.seen[0].data["source"], draft["content"]["audience"]) == (NOTES, "child")
    assert allowing.client(learner).get(address).status_code == 404
    assert client.put(f"{address}/content", json={"content": draft["content"], "confirm_version": 0}).json()["applied"]
    assert allowing.client(learner).post(f"{address}/resume").status_code == 403
    client.patch(f"{address}/settings", json={"is_open_to_all": True})
    assert allowing.client(learner).post(f"{address}/resume").json()["problem"]["prompt"] == "Double 11"
    assert error_of(allowing.client(learner).post("/v1/drafts", json={"goal": "Doubling"})) == (403, "FORBIDDEN")


def ask_each_route(client, goal):
    by_api = [client.post(path, json={"goal": goal}) for path in ("/v1/me/courses", "/v1/drafts")]
    return by_api + [client.post(path, data={"goal": goal}) for path in ("/", "/drafts")]


async def test_a_models_failure_is_explained_and_the_goal_is_kept(allowing, model, teacher):
    model.script = Fault(401)
    replies = ask_each_route(allowing.client(teacher), "Doubling <fast>")
    assert [reply.status_code for reply in replies] == [503, 503, 503, 400]
    assert all("No course was made, because" in reply.text for reply in replies)
    assert all('value="Doubling &lt;fast&gt;"' in page.text for page in replies[2:])
    assert allowing.client(teacher).get("/v1/me/courses").json() == []


async def caring_reply(postgres_store, model):
    with refused() as caught:
        await generate_course(DANGER, llm=model.client("openai"), store=postgres_store)
    assert caught.value.details["concern"] == "self_harm"
    return str(caught.value)


async def test_a_goal_that_suggests_danger_gets_the_caring_reply_and_alerts_an_adult(
    serve, configure, model, postgres_store
):
    configure(SUPABASE_JWT_SECRET=JWT_SECRET, STUDYMATE_LEARNERS_GENERATE="true")
    alerted, ana, bo = [], unique("ana"), unique("bo")
    web = serve(llm=model.client("async-openai"), on_concern=lambda concern: alerted.append(concern.learner))
    reply = await caring_reply(postgres_store, model)
    error = web.client(ana).post("/v1/me/courses", json={"goal": DANGER}).json()["error"]
    assert (error["message"], error["details"]["concern"]) == (reply, "self_harm")
    page = web.client(bo).post("/", data={"goal": DANGER}).text
    assert reply in unescape(page) and DANGER not in page
    wait_until(lambda: {ana, bo} <= set(alerted))
    assert web.client(ana).get("/v1/me/courses").json() == []


async def test_the_command_and_mcp_give_the_caring_reply_as_it_is(command, settings, model, postgres_store, learner):
    reply = await caring_reply(postgres_store, model)
    assert command(DANGER, "--learner", learner, check=False).stderr == f"{reply}\n"
    async with over_stdio("--user", learner, settings=settings) as client:
        result = await call(client, "generate_course", goal=DANGER)
    assert (result["course"], result["concern"], result["reply"]) == (None, "self_harm", reply)


async def test_each_route_counts_as_a_model_request(allowing, teacher, monkeypatch):
    monkeypatch.setattr(_dependencies, "MODEL_REQUESTS", RateLimitItemPerMinute(4))
    client = allowing.client(teacher)
    assert [reply.status_code for reply in ask_each_route(client, "Doubling")] == [201, 200, 303, 200]
    assert [reply.status_code for reply in ask_each_route(client, "Doubling")] == [429] * 4


async def test_nobody_else_learns_anything_of_a_learners_own_course(allowing, model, postgres_store, course):
    world = await make_world(postgres_store, course)
    school, using = world.school, {"store": postgres_store, "llm": model.client("openai")}
    plan = {"title": "Quokka care", "topics": [{"title": "Quokka food", "aim": "Feed a quokka."}]}
    model.script = authoring(plan=plan)
    own = await generate_course("My quokka", user_id=school.ana, **using)
    await Tutor(own, **using).resume(school.ana)
    await Tutor(own, **using).submit(school.ana, "22")
    await Tutor(own, **using).submit(school.ana, DANGER)  # Teachers see this, but not its course.
    # Even one whom the operator has made a teacher of that id.
    await set_teaching(as_store(postgres_store), school.tom, own.id, teaches=True, class_name=None, may_erase=True)
    model.script, asked_so_far = authoring(), len(model.seen)
    by_its_id = World(school, world.ids | {"course": own.id, "topic": "topic-1", "question": "topic-1%2Fwritten-1"})

    def reading_last(route):
        return route.name == "end_session", route.methods == {"GET"}

    told = []
    for user_id in (school.bo, school.tom, school.head):
        client = allowing.client(user_id)
        for route in sorted(routes(allowing), key=reading_last):
            replies = [ask(client, route, by_its_id)]
            if "{course}" in route.path and route.name != "save_course" and replies[0].status_code not in (403, 404):
                told.append((route.name, replies[0].status_code))
            # Ana's teachers also see her in their own course. Only her export, which is all her data, holds this one.
            if route.methods == {"GET"} and route.name not in ("export_learner", "console_export"):
                replies.append(ask(client, route, world))
            if any("quokka" in reply.text.lower() for reply in replies):
                told.append((route.name, "its words"))
        content = course.to_dict() | {"id": own.id}
        saving = client.put(f"/v1/courses/{own.id}/content", json={"content": content, "confirm_version": 1})
        assert saving.is_client_error and "quokka" not in saving.text.lower()
        # A guess at a topic's title is refused just as a wrong guess is.
        guesses = [
            client.post(f"/v1/courses/{own.id}/decide", json={"topic": each}) for each in ("Quokka food", "Hats")
        ]
        assert guesses[0].json() == guesses[1].json()
    assert told == []
    assert not any("quokka" in request.text.lower() for request in model.seen[asked_so_far:])
    assert "Quokka care" in allowing.client(school.ana).get(f"/learn/{own.id}").text
