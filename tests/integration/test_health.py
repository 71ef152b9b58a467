"""What tells an operator whether a server is well: `/ready`, and the metrics."""

import socket

import pytest

from backend import Course, SessionMemory, StudyMateError, Tutor, connect
from backend.db.migrate import migration_files
from backend.db.store import run
from backend.integrations.http import _readiness
from backend.safety.alerting import Alerts
from backend.storage.concerns import mark_told, open_concerns, resolve
from backend.storage.encryption import encrypt_store, new_key
from tests.support.model_server import Fault, reads_as
from tests.support.school import IN_DANGER
from tests.support.servers import sql

NOT_READY = {"error": {"code": "UNAVAILABLE", "message": "The server is not ready. Its log says why.", "details": {}}}


@pytest.fixture
def patient(monkeypatch):
    monkeypatch.setattr(_readiness, "_MOST_SECONDS", 30)


@pytest.fixture
def own_store(own_database):
    with connect(own_database) as store:
        yield store


def is_ready(client):
    reply = client.get("/ready")
    assert (reply.status_code, reply.json()) in ((200, {"status": "ok"}), (503, NOT_READY))
    return reply.is_success


def test_a_sound_server_is_ready_and_needs_no_token(serve, store, patient):
    client = serve(store).client()
    assert is_ready(client)
    assert client.head("/ready").status_code == 200


def test_a_database_that_does_not_answer_is_not_waited_for(serve, monkeypatch, caplog):
    monkeypatch.setattr(_readiness, "_MOST_SECONDS", 0.05)
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        connect(f"postgresql://u@127.0.0.1:{silent.getsockname()[1]}/db") as store,
    ):
        client = serve(store).client()
        assert (is_ready(client), is_ready(client), client.get("/health").status_code) == (False, False, 200)
    assert caplog.text.count("not ready: The database did not answer within") == 1


def test_it_needs_every_migration_and_takes_later_ones(serve, own_store, own_database, patient, caplog):
    client, ledger = serve(own_store).client(), "supabase_migrations.schema_migrations"
    sql(own_database, f"insert into {ledger} (version, name) values ('29990101000000', 'studymate_later')")
    assert is_ready(client)
    sql(own_database, f"delete from {ledger} where version = %s", [migration_files()[-2].name[:14]])
    assert not is_ready(client)
    sql(own_database, f"drop table {ledger}")
    assert not is_ready(client)
    assert caplog.text.count("Migrations are missing") == 1
    sql(own_database, "drop function studymate_check_ready")
    assert not is_ready(client)


def test_it_needs_keys_that_can_read_and_write(serve, own_store, configure, patient):
    client, old, new = serve(own_store).client(), new_key(), new_key()

    def is_ready_with(*keys):
        configure(STUDYMATE_ENCRYPTION_KEY=",".join(keys))
        return is_ready(client)

    # Asking must not close a plain store to plain text.
    assert (is_ready_with("no key"), is_ready_with(old), is_ready_with()) == (False, True, True)
    configure(STUDYMATE_ENCRYPTION_KEY=old)
    SessionMemory(own_store, "chat").store_message("user", "hello")
    assert (is_ready_with(), is_ready_with(new), is_ready_with(old, new)) == (False, False, True)
    assert is_ready_with(new, old)
    encrypt_store(own_store)
    assert (is_ready_with(old, new), is_ready_with(new)) == (False, True)


async def test_turns_tokens_failures_and_held_messages_are_measured(postgres_store, learner, model, meters):
    topic = {"id": "t", "title": "Light", "problems": [{"id": "sky", "prompt": "Why is the sky blue?"}]}
    course = Course.from_dict({"id": "optics", "title": "Optics", "topics": [topic]})
    tutor = Tutor(course, store=postgres_store, llm=model.client("async-openai"))
    await tutor.resume(learner)
    model.script = Fault(401)
    await tutor.submit(learner, "light bounces about", key="k")
    with pytest.raises(StudyMateError):
        await tutor.submit(learner, "something else", key="k")
    found = meters.points()
    turns = {each.attributes.get("error.type"): each.count for each in found["studymate.turn.duration"]}
    assert turns == {None: 1, "StudyMateError": 1}
    assert [each.value for each in found["studymate.messages.held"]] == [1]
    assert sum(each.count for each in found["gen_ai.client.operation.duration"]) == len(model.seen)
    assert all("error.type" in each.attributes for each in found["gen_ai.client.operation.duration"])
    assert not any(private in str(found) for private in (learner, "bounces", "optics", "sk-test"))

    model.script, model.seen = reads_as("right"), []
    await tutor.resume(learner)
    used = meters.points()["gen_ai.client.token.usage"]
    for kind, each_request in (("input", 11), ("output", 7)):
        tokens = sum(each.sum for each in used if each.attributes["gen_ai.token.type"] == kind)
        assert tokens == each_request * len(model.seen) > 0


async def test_the_ages_of_what_waits_for_an_adult(own_store, own_database, course, meters):
    def hours():
        found = meters.points()
        names = ("studymate.concerns.oldest_open.age", "studymate.alerts.oldest_undelivered.age")
        return [round(point.value / 3600) for name in names for point in found[name]]

    with Alerts.of(lambda concern: 1 / 0).watching(own_store):
        assert hours() == [0, 0]
        for age in (5, 2):
            await Tutor(course, store=own_store, llm=False).submit(str(age), IN_DANGER)
        sql(own_database, "update studymate_concerns set at = now() - user_id::int * interval '1 hour'")
        assert hours() == [5, 5]
        older, _ = run(own_store, open_concerns(None))
        run(own_store, mark_told(older.id, "on_concern"))
        assert hours() == [5, 2]
        run(own_store, resolve(older.id, by="tess", why="Spoke with them"))
        assert hours() == [2, 2]
        own_store.close()
        assert hours() == []  # An outage must not read as all clear.


def test_no_address_reaches_a_span_or_a_metric(serve, spans, meters):
    web = serve()
    web.client().get(web.link)
    web.client(token=web.key).get("/v1/conversations/hamster/search?query=hamster")
    found = meters.points()
    exported = str([found, *(span.to_json() for span in spans.get_finished_spans())])
    assert found["http.server.request.duration"]
    assert (web.key in exported, "hamster" in exported) == (False, False)
