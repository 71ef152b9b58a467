"""One person, however they are known, and what a teacher cannot reach by naming them."""

import uuid

import pytest

from backend.db.connect import as_store
from backend.reports import list_classes, set_teacher
from backend.school.accounts import known_teacher_at, teacher_at, tie_account
from backend.storage.people import load_identities
from tests.support.helpers import unique
from tests.support.school import open_school


@pytest.fixture
async def school(postgres_store, course):
    return await open_school(postgres_store, course)


def address(name):
    return f"{unique(name)}@school.example"


def where(school):
    return {"course": school.course.id, "store": school.store}


async def test_a_teacher_who_is_named_by_address_has_their_rights_once_it_is_confirmed(store, course):
    school, una, account = await open_school(store, course), address("una"), str(uuid.uuid4())
    store = as_store(store)
    assert await known_teacher_at(store, una) is None
    invited = await teacher_at(store, una.upper())
    assert (await load_identities(store, [invited]))[invited].label == una
    await set_teacher(invited, class_name="7B", **where(school))

    await tie_account(store, account, None)
    assert await teacher_at(store, una) == invited
    await tie_account(store, account, una)
    assert await teacher_at(store, una) == account
    assert set((await list_classes(**where(school)))[1].teachers) == {school.tom, account}
