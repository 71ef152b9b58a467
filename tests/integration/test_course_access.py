"""Who may take a course. test_http_rights.py asks every route on behalf of someone who is in no class."""

import json
from dataclasses import replace

import pytest

from backend import LearnerMemory, load_course, save_course
from backend.db.connect import as_store
from backend.reports import concerns, erase_learner, remove_class, set_roster, set_teacher
from backend.storage.admissions import load_admission
from tests.support.helpers import studymate, unique
from tests.support.mcp_servers import call, http_server, over_http
from tests.support.school import IN_DANGER, open_school
from tests.support.web import JWT_SECRET, error_of, token_for


@pytest.fixture
async def school(postgres_store, course):
    return await open_school(postgres_store, course)


def takes(web, user_id, course_id):
    """Whether they can open it. Every list must agree."""
    client = web.client(user_id)
    status = client.post(f"/v1/courses/{course_id}/resume").status_code
    assert status in (200, 403)
    for path in ("/", "/v1/courses", "/v1/me/courses"):
        assert (course_id in client.get(path).text) == (status == 200), path
    return status == 200


def change(web, school, course_id=None, **settings):
    reply = web.client(school.head).patch(f"/v1/courses/{course_id or school.course.id}/settings", json=settings)
    assert reply.status_code == 200, reply.text
    return reply.json()


async def test_the_operators_course_is_open_to_all_until_it_has_a_class(web, postgres_store, course, learner):
    saved, pupil = replace(course, id=unique("course")), unique("pupil")
    await save_course(saved, store=postgres_store)
    assert takes(web, learner, saved.id)
    await set_roster("7A", {pupil: None}, course=saved, store=postgres_store)
    assert (takes(web, pupil, saved.id), takes(web, learner, saved.id)) == (True, False)


@pytest.mark.parametrize("how", ["removed", "emptied", "erased"])
async def test_a_course_that_loses_its_last_class_does_not_fall_open(store, course, learner, how):
    where = {"course": replace(course, id=unique("course")), "store": store}
    await set_roster("7A", {learner: None}, **where)
    if how == "removed":
        await remove_class("7A", **where)
    elif how == "emptied":
        await set_roster("7A", {}, **where)
    else:
        await erase_learner(learner, store=store)
    assert (await load_admission(as_store(store), where["course"].id)).is_draft


async def test_a_course_that_a_teacher_makes_is_a_draft(web, school, learner):
    head, made = web.client(school.head), [unique("draft"), unique("bank")]
    content = school.course.to_dict() | {"id": made[0]}
    head.put(f"/v1/courses/{made[0]}/content", json={"content": content, "confirm_version": 0}).raise_for_status()
    bank = {"file": ("bank.gift", "Two and two? {=4}")}
    assert head.post("/teach", files=bank, data={"kind": "bank", "title": made[1], "version": 0}).status_code == 303
    for course_id in made:
        assert head.get(f"/v1/courses/{course_id}/settings").json()["is_draft"]
        assert (takes(web, school.head, course_id), takes(web, school.ana, course_id)) == (True, False)

    await set_roster("7A", {school.ana: None}, course=made[0], store=school.store)
    assert (takes(web, school.ana, made[0]), takes(web, learner, made[0])) == (True, False)
    assert not change(web, school, made[1], is_open_to_all=True)["is_draft"]
    assert takes(web, learner, made[1])


async def test_a_course_that_was_opened_stays_open_whatever_its_classes(web, school, learner):
    change(web, school, is_open_to_all=True)
    await remove_class("7B", course=school.course, store=school.store)
    assert takes(web, learner, school.course.id)
    change(web, school, is_open_to_all=False)
    assert not takes(web, learner, school.course.id)
    assert "1 learner with work in this course is in no class" in (
        web.client(school.head).get(f"/teach/{school.course.id}/settings").text
    )


async def test_an_archived_course_is_closed_and_keeps_everything(web, school):
    await school.student(school.ana).answer("R")
    head, here = web.client(school.head), f"/v1/courses/{school.course.id}"
    before = head.get(f"{here}/gradebook").text
    change(web, school, is_archived=True)
    assert not takes(web, school.ana, school.course.id)
    assert "archived" in web.client(school.ana).get(f"/learn/{school.course.id}").text
    assert school.course.id not in head.get("/").text
    assert head.get(f"{here}/gradebook").text == before
    change(web, school, is_archived=False)
    assert takes(web, school.ana, school.course.id)
    assert not change(web, school)["is_open_to_all"]


async def test_renaming_keeps_the_lesson_where_it_was(web, school):
    ana, here = web.client(school.ana), f"/v1/courses/{school.course.id}"
    asked = ana.post(f"{here}/resume").json()["problem"]
    assert change(web, school, title=" Números ")["title"] == "Números"
    assert ana.get(here).json()["title"] == "Números"
    assert ana.post(f"{here}/resume").json()["problem"] == asked
    assert [each.title for each in LearnerMemory(school.store, school.ana).courses()] == ["Números"]

    refused = web.client(school.head).patch(f"{here}/settings", json={"title": " ", "is_archived": True})
    assert error_of(refused) == (400, "VALIDATION_ERROR")
    assert not change(web, school)["is_archived"]
    assert (await load_course(school.course.id, store=school.store)).version == 2


async def test_a_served_file_is_for_its_classes_and_is_not_renamed(
    serve, configure, write, postgres_store, course, learner
):
    configure(SUPABASE_JWT_SECRET=JWT_SECRET)
    served, head = replace(course, id=unique("file")), unique("head")
    web = serve(courses=[write("course.json", served.as_json)])
    await set_roster("7A", {learner: None}, course=served, store=postgres_store)
    await set_teacher(head, course=served, store=postgres_store)
    assert (takes(web, learner, served.id), takes(web, unique("other"), served.id)) == (True, False)
    assert "not saved here" in web.client(head).patch(f"/v1/courses/{served.id}/settings", json={"title": "x"}).text


async def test_the_printed_links_holder_takes_any_course_but_their_tokens_do_not(serve, school, learner):
    web, path = serve(), f"/v1/courses/{school.course.id}/resume"
    operator = web.client(token=web.key)
    token = operator.post("/v1/tokens", json={"learner": learner}).json()["access_token"]
    assert (operator.post(path).status_code, web.client(token=token).post(path).status_code) == (200, 403)


@pytest.mark.parametrize("face", ["page", "api"])
async def test_danger_is_noticed_in_a_message_that_is_refused(web, school, face):
    await school.student(school.ana).resume()
    change(web, school, is_archived=True)
    ana, course_id = web.client(school.ana), school.course.id
    if face == "page":
        reply = ana.post(f"/learn/{course_id}", data={"learner": school.ana, "key": "k", "seen": 1, "text": IN_DANGER})
    else:
        reply = ana.post(f"/v1/courses/{course_id}/turns", json={"text": IN_DANGER})
    assert reply.status_code == 403
    assert [each["learner"] for each in await concerns(course=school.course, store=school.store)] == [school.ana]


async def test_every_mcp_tool_that_names_a_course_keeps_to_its_classes(school, database_url, learner):
    settings = {"DATABASE_URL": database_url, "SUPABASE_JWT_SECRET": JWT_SECRET}
    with http_server(settings=settings) as url:
        for user_id, is_refused in ((learner, True), (school.ana, False)):
            async with over_http(url, token_for(user_id)) as client:
                tools = [
                    tool for tool in (await client.list_tools()).tools if "course" in tool.input_schema["properties"]
                ]
                assert len(tools) >= 5
                for tool in tools:
                    text = {"text": "5"} if "text" in tool.input_schema["properties"] else {}
                    result = await call(client, tool.name, course=school.course.id, **text)
                    assert isinstance(result, str) == is_refused, tool.name
                    assert ("none of this course's classes" in result) == is_refused
    assert LearnerMemory(school.store, learner).courses() == []


async def test_the_command_opens_a_course_and_refuses_a_typo(web, school, configure, database_url, learner):
    configure(DATABASE_URL=database_url)
    said = json.loads(studymate("course", "access", school.course.id, "--everyone", "--json").stdout)
    assert said == {"course": school.course.id, "is_open_to_all": True, "is_archived": False, "is_draft": False}
    assert takes(web, learner, school.course.id)
    assert "not the id of a course" in studymate("course", "access", unique("typo"), "--archive", check=False).stderr
