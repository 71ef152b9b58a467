"""A learner's days are those of their own time zone."""

from datetime import UTC, datetime

import pytest

from backend import AsyncLearnerMemory, LearnerMemory, Tutor
from tests.support.helpers import refused
from tests.support.model_server import answering_a_question
from tests.support.pasts import chat

LOS_ANGELES = "America/Los_Angeles"
ON_THE_13TH = "What did we do on 13 November 2025?"


def said(store, learner, text, at):
    return chat(store, learner, text).store_message("user", text, at=datetime.fromisoformat(at))


def recalled(store, learner, query, zone=None):
    return [message.content for message in LearnerMemory(store, learner).recall(query, zone=zone)]


@pytest.fixture
def evenings(postgres_store, learner):
    said(postgres_store, learner, "Decimals", "2025-11-12T17:30-08:00")
    said(postgres_store, learner, "Ratios", "2025-11-13T17:30-08:00")


async def test_the_zone_is_the_callers_or_the_settings_or_utc(postgres_store, learner, evenings, configure):
    assert recalled(postgres_store, learner, ON_THE_13TH) == ["Decimals"]
    [hit] = await AsyncLearnerMemory(postgres_store, learner).recall(ON_THE_13TH, zone=LOS_ANGELES)
    assert (hit.content, hit.created_at.isoformat()) == ("Ratios", "2025-11-13T17:30:00-08:00")
    configure(STUDYMATE_ZONE=LOS_ANGELES)
    assert recalled(postgres_store, learner, ON_THE_13TH) == ["Ratios"]
    assert recalled(postgres_store, learner, ON_THE_13TH, "UTC") == ["Decimals"]


def test_a_context_is_dated_in_the_zone(postgres_store, learner, evenings):
    note = LearnerMemory(postgres_store, learner).remember("Likes diagrams")
    memory = chat(postgres_store, learner)
    memory.store_message("user", ON_THE_13TH)
    known = memory.context(zone=LOS_ANGELES)[0]["content"]
    assert "last here on 2025-11-13" in known
    assert '[2025-11-13] Learner: "Ratios"' in known
    # At any hour, one of these is in another day than UTC.
    for zone in ("-12:00", "+12:00"):
        day = note.created_at.astimezone(datetime.strptime(zone, "%z").tzinfo).date()
        assert f"Note (fact, {day})" in memory.context(zone=zone)[0]["content"]


def test_a_day_has_25_hours_when_the_clocks_go_back(postgres_store, learner):
    times = ["01T23:59-07:00", "02T00:00-07:00", "02T01:50-07:00", "02T01:10-08:00", "02T23:59-08:00", "03T00:00-08:00"]
    stored = [said(postgres_store, learner, "Ratios" + "!" * n, f"2025-11-{time}") for n, time in enumerate(times)]
    hits = LearnerMemory(postgres_store, learner).recall("What did we do on 2 November 2025?", zone=LOS_ANGELES)
    assert sorted(hits, key=lambda hit: hit.created_at) == stored[1:-1]


async def test_the_tutor_remembers_the_learners_yesterday(postgres_store, learner, evenings, course, model):
    model.script = answering_a_question("We did ratios.")
    evening = datetime(2025, 11, 15, 3, tzinfo=UTC)
    tutor = Tutor(course, store=postgres_store, llm=model.client("async-openai"), clock=lambda: evening)
    await tutor.resume(learner)
    pieces = [piece async for piece in tutor.stream(learner, "why was it so hard yesterday?", zone=LOS_ANGELES)]
    assert "We did ratios." in pieces[-1].reply
    [shown] = [request.data for request in model.seen if request.is_streamed]
    assert shown["today"] == "2025-11-14"
    assert shown["earlier_messages"][0] == {"date": "2025-11-13", "role": "user", "text": "Ratios"}
    known = (await tutor.context(learner, 2000, zone=LOS_ANGELES))[0]["content"]
    assert '[2025-11-13] Learner: "Ratios"' in known


def test_the_api_takes_a_zone(web, learner, evenings):
    client, asked = web.client(learner), {"query": ON_THE_13TH, "zone": LOS_ANGELES}
    [hit] = client.get("/v1/recall", params=asked).json()
    assert (hit["content"], hit["created_at"]) == ("Ratios", "2025-11-13T17:30:00-08:00")
    context = f"/v1/conversations/{learner}-Decimals/context"
    assert '[2025-11-13] Learner: "Ratios"' in client.get(context, params=asked).json()[0]["content"]
    assert "zone must name a time zone" in client.get(context, params={"zone": "Mars"}).text


@pytest.mark.parametrize(
    "zone", ["Mars/Olympus", "", "America", "IST", "__init__/x", "a/" * 5000, "\x00", 5], ids=range(8)
)
async def test_an_unknown_zone_is_refused_before_anything_is_stored(postgres_store, learner, course, zone):
    with refused(match="^zone must name a time zone, such as America/Bogota"):
        recalled(postgres_store, learner, "ratios", zone)
    with refused(match="^zone must"):
        await Tutor(course, store=postgres_store).submit(learner, "5", zone=zone)
    assert LearnerMemory(postgres_store, learner).conversations() == []


def test_a_bad_setting_is_named_and_stops_a_server_from_starting(postgres_store, learner, configure, serve):
    configure(STUDYMATE_ZONE="Mars")
    with refused(match="^STUDYMATE_ZONE must name a time zone"):
        chat(postgres_store, learner).context()
    with refused(match="^STUDYMATE_ZONE"):
        serve()
