"""Sign-in cards: who gets one, what it opens, and what ends it."""

import json
import re
import uuid
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backend import SessionMemory, save_course
from backend.reports import erase_learner, set_roster, set_teacher
from backend.school.cards import Code
from backend.storage.joining import Join, join
from tests.support.helpers import studymate, unique
from tests.support.school import open_school
from tests.support.servers import sql
from tests.support.web import JWT_SECRET, error_of


@pytest.fixture
async def school(postgres_store, course):
    return await open_school(postgres_store, course)


def ask_for_cards(web, teacher, course, class_name="7A", **body):
    return web.client(teacher).post(f"/v1/courses/{course.id}/classes/{class_name}/cards", json=body)


def codes(web, teacher, course, class_name="7A", **body):
    return {card["learner"]: card["code"] for card in ask_for_cards(web, teacher, course, class_name, **body).json()}


def try_code(web, code, **options):
    return web.client().post("/v1/sessions", json={"code": code}, **options)


def signed_in(web, code):
    return web.client(token=try_code(web, code).json()["token"])


def is_in(client):
    return client.get("/v1/me").is_success


async def test_the_command_makes_cards_for_those_with_no_account(serve, configure, backend, course):
    school = await open_school(backend.store, course, bo=str(uuid.uuid4()))
    printed = studymate("class", "cards", "7A", "--course", school.course.id, "--json", env=backend.settings).stdout
    [card] = json.loads(printed)
    assert card == {"learner": school.ana, "name": "Ana López", "code": card["code"]}
    assert re.fullmatch(r"[A-Z]{4}-[A-Z]{4}-[A-Z]{4}", card["code"])

    configure(SUPABASE_JWT_SECRET=JWT_SECRET)
    ana = signed_in(serve(backend.store), card["code"].lower().replace("-", " "))
    assert ana.get("/v1/me").json()["user_id"] == school.ana
    assert ana.post(f"/v1/courses/{school.course.id}/resume").status_code == 200
    stored = str(sql(backend.database_url, "table studymate_cards"))
    assert school.ana in stored and not re.search("[A-Z]{4}", stored)
    assert ana.delete("/v1/sessions/current").status_code == 204
    assert not is_in(ana)


def test_the_command_replaces_one_card_and_leaves_the_rest(web, school, database_url):
    old = codes(web, school.tess, school.course)
    command = ("class", "cards", "7A", "--course", school.course.id, "--learner", school.ana)
    assert "Ana López" in studymate(*command, env={"DATABASE_URL": database_url}).stdout
    assert [try_code(web, old[each]).status_code for each in (school.ana, school.bo)] == [401, 201]


def test_replacing_one_card_ends_its_sign_ins_on_every_worker_and_no_others(web, serve, school):
    old, other_worker = codes(web, school.tess, school.course), serve()
    ana, bo = signed_in(other_worker, old[school.ana]), signed_in(other_worker, old[school.bo])
    assert is_in(ana)
    [new] = codes(web, school.tess, school.course, learners=[school.ana]).values()
    assert (is_in(ana), is_in(bo)) == (False, True)
    assert error_of(try_code(web, old[school.ana])) == (401, "UNAUTHENTICATED")
    assert is_in(signed_in(web, new))


@pytest.mark.parametrize("event", ["erased", "has an account", "joined to another"])
async def test_a_card_ends_when_its_holder_is(web, school, database_url, event):
    cards = codes(web, school.tess, school.course)
    ana, bo = signed_in(web, cards[school.ana]), signed_in(web, cards[school.bo])
    if event == "erased":
        await erase_learner(school.ana, store=school.store)
    elif event == "has an account":
        assert is_in(web.client(school.ana))
    else:
        await join(school.store, Join(source=school.ana, target=school.bo, is_trusted=True))
    assert (is_in(ana), try_code(web, cards[school.ana]).status_code) == (False, 401)
    assert sql(database_url, "select digest from studymate_cards where user_id = %s", [school.ana]) == []
    assert is_in(bo) and is_in(signed_in(web, cards[school.bo]))


async def test_a_teacher_gets_no_card_for_an_account_or_for_someone_whom_they_only_listed(web, school, course):
    own_course, mallory = replace(course, id=unique("course")), unique("mallory")
    await save_course(own_course, store=school.store)
    await set_teacher(mallory, course=own_course, store=school.store)
    an_apps_user, with_account, yet_to_come = unique("app"), unique("account"), unique("future")
    SessionMemory(school.store, unique("chat"), user_id=an_apps_user).store_message("user", "Private")
    await set_roster("Mine", {with_account: None}, course=own_course, store=school.store)
    assert is_in(web.client(with_account))
    strangers = [school.ana, school.head, an_apps_user, with_account, yet_to_come, str(uuid.uuid4())]
    roster = {
        "file": (
            "class.csv",
            "\n".join(["id,name", *(f"{each},Pupil {n}" for n, each in enumerate(strangers)), ",Di Real"]),
        )
    }
    listed = web.client(mallory).post(
        f"/v1/courses/{own_course.id}/classes/Mine/roster", files=roster, data={"apply": True}
    )
    assert len(listed.json()["learners"]) == 7

    assert [card["name"] for card in ask_for_cards(web, mallory, own_course, "Mine").json()] == ["Di Real"]
    for stranger in strangers:
        assert error_of(ask_for_cards(web, mallory, own_course, "Mine", learners=[stranger])) == (403, "FORBIDDEN")
    assert error_of(ask_for_cards(web, school.tess, school.course, learners=[school.cy])) == (404, "NOT_FOUND")


def test_wrong_codes_are_limited_and_the_class_behind_that_address_still_gets_in(web, school):
    cards = codes(web, school.tess, school.course)
    assert [try_code(web, "typo").status_code for _ in range(61)] == [401] * 60 + [429]
    assert is_in(signed_in(web, cards[school.bo]))

    def guess(number, code):
        return try_code(web, code, headers={"X-Forwarded-For": f"192.0.2.{number}"}).status_code

    near_miss = cards[school.ana][:4] + "BBBBBBBB"
    assert [guess(number, near_miss) for number in range(10)] == [401] * 10
    assert guess(10, cards[school.ana]) == 429
    assert guess(10, cards[school.bo]) == 201


def test_another_sites_script_may_sign_a_pupil_in_but_its_form_may_not(web, school):
    code, elsewhere = codes(web, school.tess, school.course)[school.ana], {"Sec-Fetch-Site": "cross-site"}
    reply = try_code(web, code, headers=elsewhere)
    assert (reply.status_code, list(reply.json()), dict(reply.cookies)) == (201, ["token"], {})
    assert web.client().post("/sign-in/card", data={"code": code}, headers=elsewhere).status_code == 403


@given(st.text("BCDFGHJKLMNPQRSTVWXZ", min_size=12, max_size=12), st.data())
def test_a_code_is_read_however_it_is_typed(letters, data):
    def as_typed(letter):
        forms = st.sampled_from([letter, letter.lower(), chr(ord(letter) + 0xFEE0)])
        return data.draw(forms) + data.draw(st.text(" -–_.\t\u200b", max_size=2))

    assert Code.read("".join(map(as_typed, letters))) == Code.read(str(Code(letters))) == Code(letters)
    assert Code.read(letters[1:]) is Code.read(letters + "B") is Code.read("A" + letters[1:]) is None
