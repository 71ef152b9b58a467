"""A plain-text reply in pieces, through the real SDKs."""

import asyncio
import gc
import threading
from contextlib import aclosing
from itertools import cycle

import pytest
from opentelemetry import trace

from backend import Model
from backend.llm.models import ModelFailed, resolve_model
from tests.support.model_server import Fault, Pieces, Raw

STREAMING = ["openai", "async-openai", "gemini", "async-gemini"]


def stream(llm, **options):
    return resolve_model(llm, "openai").stream("Answer the question.", {"question": "Why?"}, **options)


async def collected(pieces):
    return [piece async for piece in pieces]


@pytest.mark.parametrize("kind", STREAMING)
async def test_pieces_come_as_they_are_written_and_are_counted_and_traced(model, spans, kind):
    first_was_seen, used = threading.Event(), []
    model.script = Pieces(["<think>It is 4.</th", "ink>\n", "Half", first_was_seen, "", " of\x00", " it."])
    pieces = stream(Model(model.client(kind), on_usage=used.append))
    assert await anext(pieces) == "Half"
    assert not trace.get_current_span().is_recording()
    first_was_seen.set()
    assert await collected(pieces) == [" of\ufffd", " it."]
    assert [(usage.input_tokens, usage.output_tokens) for usage in used] == [(11, 7)]
    [span] = spans.of_models()
    assert (span.attributes["gen_ai.output.type"], span.attributes["gen_ai.usage.output_tokens"]) == ("text", 7)
    assert model.seen[0].data == {"question": "Why?"}
    assert "schema" not in str(model.seen[0].body).lower()


async def test_a_function_and_the_retired_sdk_give_one_piece(model):
    async def function(instructions, data, schema):
        return f"Half of it, {schema}."

    model.script = "Half of it."
    assert await collected(stream(function)) == ["Half of it, None."]
    assert await collected(stream(model.client("generativeai"))) == ["Half of it."]


@pytest.mark.parametrize("kind", STREAMING)
async def test_a_failure_before_any_text_gets_one_more_try(model, kind):
    client = model.client(kind)
    for fault in (Fault(503), Fault("refusal"), Fault("empty"), Fault("drop"), " ", "<think>Never done"):
        model.script = [fault, "Half of it."]
        assert await collected(stream(client)) == ["Half", " of", " it."], fault


@pytest.mark.parametrize("kind", STREAMING)
@pytest.mark.parametrize(
    ("fault", "failure"), [("drop", "down"), ("stop", "unusable"), ("cut_short", "unusable"), ("refusal", "refused")]
)
async def test_a_failure_after_some_text_is_raised_and_nothing_is_said_twice(model, kind, fault, failure):
    model.script = Pieces(["Half", Fault(fault)])
    pieces = stream(model.client(kind))
    assert await anext(pieces) == "Half"
    with pytest.raises(ModelFailed) as caught:
        await anext(pieces)
    assert (caught.value.kind, len(model.seen)) == (failure, 1)


@pytest.mark.parametrize("kind", STREAMING)
async def test_a_stream_that_never_ends_stops_at_the_deadline(model, kind):
    model.script = Pieces(cycle(["and ", 0.02]))
    with pytest.raises(ModelFailed, match="in time"):
        await collected(stream(model.client(kind), seconds=0.4))


async def test_a_compatible_server_may_end_with_its_count_and_no_finish_reason(model):
    model.script = Pieces(["Half", " of it.", Fault("unnamed")])
    assert await collected(stream(model.client("openai"))) == ["Half", " of it."]


async def test_a_stream_that_is_too_long_is_refused(model):
    model.script = Pieces(cycle(["and " * 5000, 0.001]))
    with pytest.raises(ModelFailed, match="longer than the limit"):
        await collected(stream(model.client("openai")))


@pytest.fixture
def _no_leftover_clients():
    """An SDK's client from an earlier test would, when collected, start a task on this test's loop."""
    gc.collect()


@pytest.mark.usefixtures("_no_leftover_clients")
@pytest.mark.parametrize("kind", STREAMING)
@pytest.mark.parametrize("how", ["closed", "cancelled", "forgotten"])
async def test_a_consumer_that_stops_halfway_ends_the_request(model, spans, caplog, kind, how):
    model.script = Pieces(cycle(["and ", 0.02]))
    started, reported = asyncio.Event(), asyncio.Event()
    llm = Model(model.client(kind), on_usage=lambda _: reported.set())

    async def listen():
        if how == "forgotten":
            return await anext(stream(llm))
        async with aclosing(stream(llm)) as pieces:
            async for _ in pieces:
                started.set()
                if how == "closed":
                    break

    listening = asyncio.create_task(listen())
    if how == "cancelled":
        await started.wait()
        listening.cancel()
    await asyncio.wait([listening])
    await asyncio.wait_for(reported.wait(), 10)
    assert await asyncio.to_thread(model.hung_up.wait, 10)
    [span] = spans.of_models()
    assert (span.status.is_ok, len(model.seen), caplog.text) == (True, 1, "")
    assert asyncio.all_tasks() == {asyncio.current_task()}


async def test_a_slow_consumer_does_not_use_up_the_deadline():
    async def function(instructions, data, schema):
        return "Half of it."

    async for piece in stream(function, seconds=0.2):
        await asyncio.sleep(0.3)
        assert piece == "Half of it."


async def test_a_first_choice_that_has_begun_keeps_the_backups_time(model, configure):
    configure(**model.settings("openai", "gemini"))
    model.script = Pieces(["Half", 2.5, " of it."])
    assert await collected(stream(None, seconds=4)) == ["Half", " of it."]


async def test_a_server_that_cannot_count_a_stream_still_streams(model):
    refusal, used = Raw({"error": {"message": "Unknown field: stream_options"}}, 400), []
    model.script = lambda request: refusal if "stream_options" in request.body else "Half of it."
    assert await collected(stream(Model(model.client("openai"), on_usage=used.append))) == ["Half", " of", " it."]
    assert [usage.output_tokens for usage in used] == [None]
