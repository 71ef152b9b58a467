"""The storage layer is the one way in and out."""

import re

from backend import Tutor
from tests.support.learners import Student
from tests.support.programs import ROOT
from tests.support.servers import sql


def test_only_storage_names_an_sql_function():
    naming = {
        file.relative_to(ROOT / "backend").parts[0]
        for file in (ROOT / "backend").rglob("*.py")
        if re.search(r"(?<!class )\bCall(\[.*\])?\(", file.read_text())
    }
    assert naming == {"storage"}


async def test_stored_json_with_keys_from_a_later_release_still_opens(backend, course, learner):
    student = Student(Tutor(course, store=backend.store, llm=False), learner)
    await student.resume()
    first = await student.say("5", key="first")
    later = """'{"from_the_future": 1}'"""
    for change in (
        f"studymate_enrolments set place = place || {later}, overall = overall || {later}",
        f"studymate_progress set state = state || {later}",
        f"studymate_turns set result = jsonb_set(result, '{{lesson}}', result -> 'lesson' || {later}) || {later}",
    ):
        sql(backend.database_url, f"update {change} where user_id = %s", [learner])
    assert await student.say("5", key="first") == first
    assert (await student.say("19")).lesson.action == "ADVANCE"
