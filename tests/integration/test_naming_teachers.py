"""Naming teachers by address, and a teacher who tries their own course."""

import uuid
from urllib.parse import quote

import pytest

from backend import connect, preview_course
from backend.courses.editing import with_key
from backend.db.migrate import migrate
from backend.reports import report, set_roster, set_teacher
from backend.school.accounts import tie_account
from backend.storage.events import class_events
from backend.storage.people import load_identities
from backend.storage.teachers import posts_held
from tests.support.helpers import DATA, refused, studymate, unique
from tests.support.school import open_school
from tests.support.servers import sql
from tests.support.web import JWT_SECRET


@pytest.fixture
async def school(postgres_store, course):
    return await open_school(postgres_store, course)


def address(name):
    return f"{unique(name)}@school.example"


async def signed_in(store, email):
    account = str(uuid.uuid4())
    await tie_account(store, account, email)
    return account


async def test_the_first_teacher_needs_no_course_and_no_account(web, school, configure, database_url):
    configure(DATABASE_URL=database_url)
    email, title = address("una"), unique("bank")
    assert email in studymate("teacher", email.upper(), "--may-erase").stdout.replace("\n", "")
    account = await signed_in(school.store, email)
    una = web.client(account)
    page = una.get("/teach").text
    assert "Start a course" in page
    assert school.course.id not in page

    bank = {"file": ("bank.gift", "Two and two? {=4}")}
    assert una.post("/teach", files=bank, data={"kind": "bank", "title": title, "version": 0}).status_code == 303
    assert una.put(f"/v1/courses/{title}/classes/7A", json={"learners": {unique("di"): "Di"}}).status_code == 200
    assert [(post.course_id, post.may_erase) for post in await posts_held(school.store, account)] == [(title, True)]


async def test_someone_with_no_rights_is_told_how_to_get_them(web, school):
    email = address("una")
    account = await signed_in(school.store, email)
    await set_teacher(email, store=school.store)
    assert "studymate teacher" not in web.client(account).get("/").text
    assert account not in await set_teacher(email, teaches=False, store=school.store)
    for path in ("/", "/teach", f"/teach/{school.course.id}"):
        assert "studymate teacher" in web.client(account).get(path).text


@pytest.mark.parametrize("written", ["Mrs Tess Jones", "Tess", "tess@school", "a@school.example, b@school.example"])
async def test_what_is_no_address_is_refused_with_what_to_give(web, school, written):
    head, here = web.client(school.head), f"/teach/{school.course.id}"
    before = head.get(f"{here}/settings").text, head.get(f"{here}/classes/7A").text
    for form in ("settings", "classes/7A"):
        reply = head.post(f"{here}/{form}/teachers", data={"teacher": written})
        assert reply.status_code == 400
        assert "Give the one that they sign in with" in reply.text
        assert f'value="{written}"' in reply.text
    assert (head.get(f"{here}/settings").text, head.get(f"{here}/classes/7A").text) == before
    if written != "Tess":  # To a program, one word is an id.
        with refused(match="not an email address"):
            await set_teacher(written, course=school.course, store=school.store)


async def test_a_teacher_adds_and_removes_colleagues_by_address(web, school):
    head, here, email = web.client(school.head), f"/v1/courses/{school.course.id}", address("una")
    pasted = quote(f"Una Byrne <{email}>")
    assert head.put(f"{here}/teachers/{pasted}").status_code == 204
    account = await signed_in(school.store, email)
    una = web.client(account)
    assert una.get(f"{here}/settings").json()["teachers"] == {school.head: school.head, account: email}
    assert len(una.get(f"{here}/mastery").json()["rows"]) == 3

    await set_teacher(school.head, may_erase=True, course=school.course, store=school.store)
    assert "wider rights" in una.delete(f"{here}/teachers/{school.head}").text
    assert "yourself" in una.delete(f"{here}/teachers/{email}").text
    assert head.delete(f"{here}/teachers/{email}").status_code == 204
    assert una.get(f"{here}/mastery").status_code == 403


async def test_naming_a_stranger_as_a_teacher_says_nothing_about_them(web, school, course):
    email = address("pupil")
    pupil = await signed_in(school.store, email)
    await open_school(school.store, course, ana=pupil)
    head, here = web.client(school.head), f"/v1/courses/{school.course.id}"
    assert head.put(f"{here}/teachers/{pupil}").status_code == 400
    assert head.put(f"{here}/teachers/{email}").status_code == 204
    assert "López" not in head.get(f"/teach/{school.course.id}/settings").text


async def test_a_teacher_who_is_put_in_a_class_is_not_handed_to_its_teacher(web, school):
    author = unique("author")
    await set_teacher(author, store=school.store)
    await set_teacher(school.head, may_erase=True, course=school.course, store=school.store)
    head, here = web.client(school.head), f"/v1/courses/{school.course.id}"
    head.put(f"{here}/classes/7C", json={"learners": {author: None}}).raise_for_status()
    assert not (await load_identities(school.store, [author], school.head))[author].is_kept
    assert "also a teacher" in head.delete(f"{here}/learners/{author}").text


async def test_a_teachers_own_work_is_in_no_figure(web, school):
    await school.student(school.ana).answer("W")
    head, here = web.client(school.head), f"/v1/courses/{school.course.id}"
    rekeyed = with_key(school.course, "count-1", ["99"])

    async def figures():
        shown = [head.get(f"{here}/{page}").text for page in ("today", "mastery", "gradebook", "questions")]
        picture = await report(course=school.course, store=school.store)
        fitted_on = [events.user_id async for events in class_events(school.store, school.course.id)]
        return shown, picture["learners"], picture["questions"], fitted_on, await preview_course(rekeyed, school.store)

    before = await figures()
    for teacher in (school.head, school.tess):
        await school.student(teacher).answer("WWR")
    assert "in none of its figures" in web.client(school.tess).get(f"/learn/{school.course.id}").text
    assert await figures() == before
    await set_teacher(school.tess, teaches=False, class_name="7A", course=school.course, store=school.store)
    assert await figures() == before

    await set_roster("7C", {school.tess: "Tess"}, course=school.course, store=school.store)
    assert set((await figures())[3]) == {school.ana, school.tess}
    assert "in none of its figures" not in web.client(school.tess).get(f"/learn/{school.course.id}").text


async def test_the_teachers_and_courses_of_release_two_carry_over(database_url, empty_database, serve, configure):
    """In the release's fixture Ana is both in and a teacher of 7B in `sums`, and `fractions` has no class."""
    sql(empty_database, (DATA / "releases" / "0.2.0.dump").read_bytes())
    sql(empty_database, "insert into public.studymate_teachers values ('head', 'sums'), ('Mrs Tess Jones', 'sums')")
    sql(empty_database, "insert into public.studymate_enrolments values ('head', 'sums'), ('stray', 'sums')")
    sql(empty_database, "delete from public.studymate_class_members where user_id = 'eve'")  # Hers is encrypted.
    sql(empty_database, "delete from public.studymate_enrolments where user_id = 'eve'")
    migrate(empty_database)
    configure(SUPABASE_JWT_SECRET=JWT_SECRET)
    with connect(empty_database) as store:
        web = serve(store, courses=[DATA / "course.yaml"])
        ana, head, stray = (web.client(each) for each in ("ana", "head", "stray"))
        assert "Start a course" in ana.get("/teach").text
        assert [each["name"] for each in ana.get("/v1/courses/sums/classes").json()] == ["7B"]
        assert {row["learner"]["id"] for row in head.get("/v1/courses/sums/mastery").json()["rows"]} == {"ana", "stray"}
        assert head.delete("/v1/courses/sums/teachers/Mrs%20Tess%20Jones").status_code == 204
        assert list(head.get("/v1/courses/sums/settings").json()["teachers"]) == ["head"]

        assert [each["id"] for each in ana.get("/v1/courses").json()] == ["fractions", "sums"]
        assert [each["id"] for each in stray.get("/v1/courses").json()] == ["fractions"]
        head.patch("/v1/courses/sums/settings", json={"is_open_to_all": True})
        assert stray.post("/v1/courses/sums/resume").status_code == 200


async def test_the_list_of_classes_shows_a_teacher_by_their_address(school, database_url):
    await set_teacher("una@list.example", class_name="7B", course=school.course, store=school.store)
    listed = studymate("class", "list", "--course", school.course.id, env={"DATABASE_URL": database_url})
    assert "una@list.example" in listed.stdout
