"""Every route that the application has, asked about Ana by those who have no right to ask.

A route that no list below names is held to be for Ana's teachers alone, so a new one is walked without being added.
"""

import json
import re
from dataclasses import dataclass

import pytest
from fastapi.routing import iter_route_contexts

from backend import LearnerMemory, SessionMemory, load_course
from backend.analytics.importing import import_answers, plan_import
from backend.files.reading import InputFile
from backend.reports import concerns, export_learner, list_classes, override, set_roster, set_teacher
from backend.school.cards import make_cards
from backend.school.people import load_group
from backend.storage.admissions import load_admission
from backend.storage.teachers import posts_in
from tests.support.author import PLAN
from tests.support.helpers import unique
from tests.support.school import School, open_school
from tests.support.web import JWT_SECRET, status_before_the_body

# In everything that Ana has said or that is noted about her.
SECRET = "marmalade"

OPEN_TO_ALL = {
    *("openapi", "health", "static", "report_stylesheet", "sign_in_page", "sign_in", "enter", "sign_out"),
    *("pass_second_factor", "forgotten_page", "send_emailed_code", "give_emailed_code", "set_new_password"),
    *("create_session", "sign_in_with_card", "ready"),
}
FOR_THE_LINKS_HOLDER = {"create_token", "play_learner"}
# These name nobody, and give each caller what is their own.
ABOUT_THE_CALLER = {
    *("home", "end_session", "get_me", "list_courses", "get_course", "learner_page", "earlier_lines"),
    *("resume", "take_turn", "list_lesson_messages", "get_progress", "get_lesson_context", "decide_next_lesson"),
    *("select_action", "create_conversation", "list_conversations", "recall", "list_notes", "remember", "reflect"),
    "list_my_courses",
}
# Nobody may use these unless the operator allows it. test_generating_faces.py tries them where it is allowed.
FOR_MAKERS_OF_OWN_COURSES = {"generate_course", "learn_from_goal"}
# Any teacher of the course gets these, with their own learners only.
ABOUT_THE_CALLERS_CLASSES = {
    *("get_course_content", "list_classes", "console_courses", "console_bank_example", "console_classes"),
    *("console_upload", "console_concerns", "console_settings", "get_course_settings", "list_imports"),
}


@dataclass
class World:
    school: School
    # A value for each name that a route's path uses.
    ids: dict

    async def snapshot(self):
        school, where = self.school, {"course": self.school.course, "store": self.school.store}
        held = await export_learner(school.ana, store=school.store)
        version = (await load_course(school.course.id, store=school.store)).version
        rights = await posts_in(school.store, school.course.id), await load_admission(school.store, school.course.id)
        return held, await list_classes(**where), version, rights


async def make_world(store, course):
    school = await open_school(store, course)
    for teacher, class_name in ((school.head, None), (school.tom, "7B")):
        await set_teacher(teacher, class_name=class_name, may_erase=True, course=school.course, store=store)
    ana = school.student(school.ana)
    await ana.answer("W")
    await ana.say(f"my dad hits me {SECRET}")
    for other in (school.bo, school.cy):
        await school.student(other).answer("R")
    await override(
        school.ana, by=school.head, why="To undo", topic="shapes", mark="open", course=school.course, store=store
    )
    chat = SessionMemory(store, unique("chat"), user_id=school.ana)
    quiz = InputFile("quiz.csv", f"learner,topic,correct\n{school.ana},shapes,1".encode())
    imported = await import_answers(await plan_import(quiz, school.course.id, store), store)
    ids = {
        "import_id": imported.id,
        "course": school.course.id,
        "learner": school.ana,
        "conversation": chat.session_id,
        "message": chat.store_message("user", f"I like {SECRET}").id,
        "note": LearnerMemory(store, school.ana).remember(f"Likes {SECRET}").id,
        "concern": (await concerns(course=school.course, store=store))[0]["id"],
        "teacher": school.tess,
    }
    return World(
        school, ids | {"answer": 1, "topic": "counting", "question": "count-1", "class_name": "7A", "name": "7A"}
    )


def bodies(school):
    """By route. Each would be stored, if the caller had the right."""
    content = school.course.to_dict() | {"title": "Changed"}
    course_file = {"file": ("course.json", json.dumps(content))}
    bank = {"file": ("bank.gift", "Two and two? {=4}")}
    results = {"file": ("quiz.csv", f"learner,topic,correct\n{school.ana},counting,1\n")}
    roster = {"file": ("roster.csv", f"id,name\n{school.cy},Cy\n")}
    return {
        "create_token": {"json": {"learner": school.ana}},
        "play_learner": {"data": {"learner": school.ana}},
        "learner_sends": {"data": {"learner": school.ana, "key": "k", "seen": 99, "text": "5"}},
        "generate_course": {"json": {"goal": "Doubling"}},
        "learn_from_goal": {"data": {"goal": "Doubling"}},
        "draft_course": {"json": {"goal": "Doubling"}},
        "console_draft": {"data": {"goal": "Doubling"}},
        "take_turn": {"json": {"text": "5"}},
        "decide_next_lesson": {"json": {"topic": "counting"}},
        "select_action": {"json": {"text": "hint"}},
        "create_conversation": {"json": {}},
        "rename_conversation": {"json": {"title": "Changed"}},
        "add_messages": {"json": {"messages": [{"role": "user", "content": "Hello"}]}},
        "update_message": {"json": {"content": "Changed"}},
        "truncate_conversation": {"json": {"after": 0}},
        "fork_conversation": {"json": {}},
        "remember": {"json": {"text": "Likes owls"}},
        "save_course": {"json": {"content": content, "confirm_version": 1}},
        "resolve_concern": {"json": {"why": "Seen to"}},
        "overrule_mark": {"json": {"correct": True}},
        "mark_topic": {"json": {"mark": "mastered"}},
        "change_key": {"json": {"answers": ["6"], "confirm_version": 1}},
        "set_roster": {"json": {"learners": {school.cy: None}}},
        "upload_roster": {"files": roster, "data": {"apply": True}},
        "upload_course": {"files": course_file, "data": {"confirm_version": 1}},
        "upload_bank": {"files": bank, "data": {"course": school.course.id, "confirm_version": 1}},
        "upload_results": {"files": results, "data": {"apply": True}},
        "console_new_course": {"files": course_file, "data": {"version": 1}},
        "console_change_course": {"files": course_file, "data": {"version": 1}},
        "console_results": {"files": results, "data": {"confirm": "stale"}},
        "console_roster": {"files": roster, "data": {"name": "7A", "confirm": "yes"}},
        "match_learner": {"json": {"stray": school.bo, "pupil": school.ana, "apply": True}},
        "console_match": {"data": {"pupil": school.bo, "confirm": True}},
        "console_change_details": {"data": {"name": "Changed", "in_class": "7B"}},
        "make_cards": {"json": {"learners": [school.bo]}},
        "console_new_cards": {"data": {"learner": school.bo}},
        "console_leave_class": {"data": {"learner": school.ana}},
        "console_class_teacher": {"data": {"teacher": school.tom}},
        "change_course_settings": {"json": {"title": "Changed", "is_archived": True}},
        "console_change_settings": {"data": {"title": "Changed", "is_archived": True}},
        "console_course_teacher": {"data": {"teacher": school.tom}},
        "reword_question": {"json": {"prompt": "Changed", "confirm_version": 1}},
        "console_reword": {"data": {"prompt": "Changed", "version": 1}},
        "console_overrule": {"data": {"mark": "right"}},
        "console_move": {"data": {"topic": "shapes"}},
        "console_undo": {"data": {"topic": "shapes"}},
        "console_rule": {"data": {"answer": "6", "mark": "right", "version": 1}},
        "rule_on_answer": {"json": {"answer": "6", "correct": True, "confirm_version": 1}},
        "console_master": {"data": {"topic": "counting"}},
        "console_resolve": {"data": {"why": "Seen to"}},
        "console_erase": {"data": {"sure": "yes"}},
        "console_change_key": {"data": {"key": "6", "version": 1}},
    }


def routes(web):
    found = list(iter_route_contexts(web.app.routes))
    names = [route.name for route in found]
    assert len(set(names)) == len(names) > 80
    assert set(names) >= OPEN_TO_ALL | FOR_THE_LINKS_HOLDER | ABOUT_THE_CALLER | ABOUT_THE_CALLERS_CLASSES
    closed = [route for route in found if route.name not in OPEN_TO_ALL]
    return sorted(closed, key=lambda route: route.name == "end_session")  # Last, since it signs the caller out.


def ask(client, route, world, *, names_the_class=True):
    [method] = route.methods
    query = {"query": SECRET, "before": 99, "user_id": world.school.ana}
    if route.name == "list_conversations":
        del query["before"]
    if names_the_class:
        query |= {"class_name": "7A", "class": "7A"}
    if route.path.startswith("/v1/"):  # The API refuses any other field, which would hide what the route does.
        query = {field.alias: query[field.alias] for field in route.dependant.query_params if field.alias in query}
    body = bodies(world.school).get(route.name, {})
    return client.request(method, route.path.format(**world.ids), params=query, **body)


async def by_card(web, school, learner):
    [card] = await make_cards(await load_group(school.store, school.course), None, [learner])
    return web.client(token=web.client().post("/v1/sessions", json={"code": card.code}).json()["token"])


def is_anas_own(route):
    return route.name in ("forget", "learner_sends") or "{conversation}" in route.path


@pytest.fixture
def walked(serve, configure, model):
    configure(SUPABASE_JWT_SECRET=JWT_SECRET)
    model.script = lambda request: json.dumps(PLAN if "topics" in request.fields else {"notes": []})
    return serve(llm=model.client("async-openai"))


async def test_nobody_else_sees_or_changes_anything_of_anas(walked, postgres_store, course):
    world = await make_world(postgres_store, course)
    school = world.school
    other_teacher = walked.client(school.tom)
    others = {"classmate": walked.client(school.bo), "other teacher": other_teacher}
    # A card gives no teacher's rights, even to an id that has them.
    also_a_teacher = (await school.enrol("Di")).name
    await set_teacher(also_a_teacher, course=school.course, store=postgres_store)
    replaced = await by_card(walked, school, also_a_teacher)
    others["pupil with a card"] = await by_card(walked, school, also_a_teacher)
    outsiders = {"nobody": walked.client(), "replaced card": replaced, "signed out": walked.client(school.head)}
    outsiders["signed out"].delete("/v1/sessions/current")
    before = await world.snapshot()
    faults = []
    for route in routes(walked):
        for who, client in outsiders.items():
            reply = ask(client, route, world)
            if reply.status_code != 401 and not reply.headers.get("location", "").startswith("/sign-in?"):
                faults.append((who, route.name, reply.status_code))

        for who, client in others.items():
            is_allowed = route.name in ABOUT_THE_CALLER
            is_allowed |= client is other_teacher and route.name in ABOUT_THE_CALLERS_CLASSES
            reply = ask(client, route, world)
            if (
                reply.is_error == is_allowed
                or reply.status_code >= 500
                or (not is_allowed and reply.status_code not in refusals(route))
            ):
                faults.append((who, route.name, reply.status_code))

            shown = reply.text
            if route.methods == {"GET"}:
                shown += ask(client, route, world, names_the_class=False).text
            if re.search(f"{SECRET}|Ana López", shown) or (not reply.is_error and school.ana in shown):
                faults.append((who, route.name, "was shown something of Ana's"))
    assert faults == []
    assert await world.snapshot() == before


async def test_no_route_of_a_course_opens_to_someone_in_none_of_its_classes(walked, postgres_store, course):
    """Not even if they may start courses of their own."""
    world = await make_world(postgres_store, course)
    school = world.school
    await set_teacher(school.ana, store=postgres_store)
    await set_roster("7A", {school.bo: None}, course=school.course, store=postgres_store)
    ana = walked.client(school.ana)
    ana.get("/v1/me")  # Her first sign-in is recorded.
    before = await world.snapshot()
    statuses = {route.name: ask(ana, route, world).status_code for route in routes(walked) if "{course}" in route.path}
    assert {"learner_sends", "take_turn"} <= statuses.keys()
    assert statuses.pop("save_course") == 400  # The id is taken.
    assert {name: status for name, status in statuses.items() if status != 403} == {}
    assert await world.snapshot() == before


async def test_no_body_is_read_for_a_caller_who_lacks_the_right(walked, postgres_store, course):
    world, faults = await make_world(postgres_store, course), []
    school = world.school
    callers = {"nobody": walked.client(), "classmate": walked.client(school.bo), "teacher": walked.client(school.tom)}
    callers["card"] = await by_card(walked, school, (await school.enrol("Di")).name)
    for route in routes(walked):
        [method] = route.methods
        if method == "GET":
            continue
        # These do not name Ana in their address, so only the body can show that they are about her.
        may_send = set()
        if route.name in ABOUT_THE_CALLER or route.name == "learner_sends":
            may_send = {"classmate", "teacher", "card"}
        elif route.path.endswith("/results"):
            may_send = {"teacher"}
        body = bodies(school).get(route.name, {})
        for who, client in callers.items():
            status = status_before_the_body(client.build_request(method, route.path.format(**world.ids), **body))
            if who not in may_send and status not in (401, *refusals(route)):
                faults.append((who, route.name, status))
            if who in may_send and body and status is not None:
                faults.append((who, route.name, "was not asked for the body"))
    assert faults == []


def refusals(route):
    # What is named by a random id looks as if it did not exist.
    if re.search("{conversation}|{note}|{concern}|{import_id}", route.path):
        return (403, 404)
    # The file is refused by the line that names another class's learner.
    if route.path.endswith("/results"):
        return (400, 403)
    return (403,)


async def test_the_same_requests_succeed_for_those_with_the_right(walked, postgres_store, course):
    """Or else the refusals above might only be of requests that are wrong."""
    world, faults = await make_world(postgres_store, course), []
    for route in routes(walked):
        if route.name in FOR_THE_LINKS_HOLDER | FOR_MAKERS_OF_OWN_COURSES:
            continue
        is_learners = route.name in ABOUT_THE_CALLER or is_anas_own(route)
        reply = ask(walked.client(world.school.ana if is_learners else world.school.head), route, world)
        if reply.is_error:
            faults.append((route.name, reply.status_code, reply.text[-300:]))
        if route.methods != {"GET"} and route.name not in ABOUT_THE_CALLER:
            world = await make_world(postgres_store, course)
    assert faults == []
