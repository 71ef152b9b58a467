"""Any model, through the real SDKs: `Model`, functions, compatible servers, errors, usage and spans."""

import asyncio
import contextvars
import json
import logging
import time
from email.utils import formatdate

import httpx2
import openai
import pytest
from google import genai

from backend import Model, atool_selector, tool_selector
from backend.agents.course_generation.branching import simplify_explanation
from backend.llm.choice import Usage
from tests.support.helpers import python, refused
from tests.support.model_server import Fault, Raw
from tests.support.programs import ROOT

GOOD = json.dumps({"reasoning": "Worth testing.", "action": "inject_failure"})
CHOSEN = {"action": "inject_failure", "reasoning": "Worth testing.", "source": "model"}
GOOGLE = "type.googleapis.com/google.rpc."


def completion(content, **choice):
    return Raw({"choices": [{"index": 0, "message": {"role": "assistant", "content": content}, **choice}]})


def error(http_status, headers=None, **fields):
    return Raw({"error": {"message": "No.", **fields}}, http_status, headers or {})


@pytest.mark.parametrize("kind", ["openai", "async-openai", "gemini", "async-gemini"])
async def test_a_model_has_its_own_name_effort_and_usage(model, configure, kind):
    configure(OPENAI_MODEL="other", GEMINI_MODEL="other", STUDYMATE_LLM_EFFORT="high")
    model.script, used = [Fault("cut_short", GOOD), GOOD], []
    llm = Model(model.client(kind), name="llama3.3", effort="low", on_usage=used.append)
    assert await atool_selector("hi", llm=llm) == CHOSEN
    unowned = {"learner": None, "course": None, "step": "NextAction"}
    assert used == [Usage(model="llama3.3", input_tokens=11, output_tokens=7, **unowned)] * 2
    request = model.seen[0]
    if request.vendor == "openai":
        assert (request.body["model"], request.body["reasoning_effort"]) == ("llama3.3", "low")
    else:
        assert "/llama3.3:" in request.path
        assert list(request.body["generationConfig"]["thinkingConfig"].values()) == ["LOW"]


def test_effort_is_a_setting_and_is_sent_only_when_set(model, configure):
    configure(**model.settings("openai", "gemini"))
    model.script = [Fault(503), GOOD] * 2
    tool_selector("hi")
    configure(STUDYMATE_LLM_EFFORT="none")
    tool_selector("hi")
    assert [request.body.get("reasoning_effort") for request in model.seen[::2]] == [None, "none"]
    unset, off = (request.body["generationConfig"].get("thinkingConfig") for request in model.seen[1::2])
    assert (unset, list(off.values())) == (None, [0])
    configure(STUDYMATE_LLM_EFFORT="lots")
    with refused(match="STUDYMATE_LLM_EFFORT must be one of"):
        tool_selector("hi")


async def test_a_usage_callback_may_be_async_and_may_fail(model, caplog):
    async def count(usage):
        raise RuntimeError(f"counted {usage.input_tokens}")

    model.script = GOOD
    assert await atool_selector("hi", llm=Model(model.client("openai"), on_usage=count)) == CHOSEN
    assert "on_usage failed (RuntimeError)" in caplog.text


def test_bad_arguments_are_named(model):
    async def function(instructions, data, schema):
        return GOOD

    client = model.client("openai")
    for field, arguments in [
        ("client", {"client": "gpt"}),
        ("client", {"client": openai.OpenAI}),
        ("client", {"client": lambda prompt: prompt}),
        ("name", {"client": client, "name": " "}),
        ("effort", {"client": client, "effort": "lots"}),
        ("effort", {"client": function, "effort": "low"}),
        ("on_usage", {"client": client, "on_usage": []}),
    ]:
        with refused(match=field) as caught:
            Model(**arguments)
        assert caught.value.details["field"] == field


async def test_a_function_is_given_instructions_quoted_data_and_a_schema_of_its_own():
    calls = []

    async def function(instructions, data, schema):
        calls.append((instructions, json.loads(data), set(schema.pop("properties"))))
        return GOOD

    for llm in (function, lambda *request: function(*request), Model(function), lambda *request: GOOD):
        assert await atool_selector("my words", llm=llm) == CHOSEN
    assert len(calls) == 3
    for instructions, data, fields in calls:
        assert (data["latest_learner_message"], fields) == ("my words", {"reasoning", "action", "concern"})
        assert "my words" not in instructions


@pytest.mark.parametrize(
    ("outcome", "why", "tries"),
    [
        ("Sorry.", "exactly one known action", 2),
        (None, "returned NoneType", 2),
        (ValueError("my words"), "ValueError", 2),
        ("hang", "in time", 1),
    ],
)
async def test_a_function_has_the_same_deadline_validation_and_fall_back(configure, caplog, outcome, why, tries):
    configure(STUDYMATE_LLM_TIMEOUT=0.2 if outcome == "hang" else 20)
    calls = []

    async def function(instructions, data, schema):
        calls.append(data)
        if outcome == "hang":
            await asyncio.Event().wait()
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    chosen = await atool_selector("my words", llm=function)
    assert (chosen["source"], len(calls)) == ("rules", tries)
    assert why in chosen["reasoning"]
    assert "my words" not in chosen["reasoning"] + caplog.text


def test_the_anthropic_example(model):
    busy = Raw({"type": "error", "error": {"type": "overloaded_error"}}, 529)
    command = (ROOT / "examples" / "anthropic_model.py", "my words")
    model.script = [Fault("cut_short", GOOD.replace("Worth", "Cut")), GOOD, busy]
    assert python(*command, env=model.settings("anthropic"), warm=True).stdout == f"{CHOSEN}\n"
    assert model.seen[0].fields == {"reasoning", "action", "concern"}
    assert model.seen[0].data["latest_learner_message"] == "my words"
    assert "HTTP 529 (overloaded_error)" in python(*command, env=model.settings("anthropic"), warm=True).stdout
    assert len(model.seen) == 4


@pytest.mark.parametrize("vendor", ["openai", "gemini"])
def test_context_variables_reach_a_sync_client(model, vendor):
    tenant, seen = contextvars.ContextVar("tenant", default=None), []
    http = httpx2.Client(event_hooks={"request": [lambda _: seen.append(tenant.get())]})
    if vendor == "openai":
        client = openai.OpenAI(api_key="k", base_url=model.url, http_client=http)
    else:
        client = genai.Client(api_key="k", http_options={"base_url": model.url, "httpx_client": http})
    model.script = GOOD
    tenant.set("school-7")
    tool_selector("hi", llm=client)
    asyncio.run(atool_selector("hi", llm=client))
    assert seen == ["school-7"] * 2


def test_a_whole_reply_is_read_however_a_server_ends_it(model):
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": '{"action": "teach_concept"}'}]}
    parts = [thinking, {"type": "text", "text": GOOD[:9]}, {"type": "text", "text": GOOD[9:]}]
    endings = [completion(GOOD, finish_reason=word) for word in ("eos", "eos_token", "end", "", None, "STOP")]
    for model.script in [*endings, completion(GOOD), completion(parts, finish_reason="stop")]:
        assert tool_selector("hi", llm=model.client("openai")) == CHOSEN
    for word in ("length", "model_length", "error"):
        model.script = completion(GOOD, finish_reason=word)
        assert "cut short" in tool_selector("hi", llm=model.client("openai"))["reasoning"]


@pytest.mark.parametrize("reason", ["ESCALATION", "MODEL_ARMOR", "PUP_LIMITED_DISABLED"])
def test_geminis_newer_refusals_are_not_taken_for_truncation(model, reason):
    model.script = Raw({"candidates": [{"finishReason": reason}]})
    assert "blocked" in tool_selector("hi", llm=model.client("gemini"))["reasoning"]


def fussy_server(*formats):
    def reply(request):
        if "store" in request.body:
            return Raw({"detail": [{"type": "extra_forbidden", "loc": ["body", "store"]}]}, 422)
        if "reasoning_effort" in request.body:
            return error(400, param="reasoning_effort")
        if request.body.get("response_format", {}).get("type") not in formats:
            return error(400, message="This response_format type is unavailable now")
        return GOOD

    return reply


@pytest.mark.parametrize("kind", ["openai", "async-openai"])
@pytest.mark.parametrize(("takes", "requests"), [("json_schema", 3), ("json_object", 4), (None, 5)])
async def test_a_server_is_asked_again_without_what_it_refuses_and_that_is_remembered(model, kind, takes, requests):
    model.script, llm = fussy_server(takes), Model(model.client(kind), effort="low")
    assert await atool_selector("hi", llm=llm) == CHOSEN
    assert len(model.seen) == requests
    assert await atool_selector("hi", llm=llm) == CHOSEN
    assert len(model.seen) == requests + 1
    has_schema_in_prompt = '"enum"' in model.seen[-1].body["messages"][0]["content"]
    assert has_schema_in_prompt == (takes != "json_schema")


def test_an_error_about_something_else_never_costs_store_false(model):
    client = model.client("openai")
    model.script = Fault(400)  # It echoes the request.
    tool_selector("I went to the store", llm=client)
    assert len(model.seen) == 1
    model.script = error(400, message="Cannot store this")
    tool_selector("hi", llm=client)
    model.script = GOOD
    tool_selector("hi", llm=client)
    assert model.seen[-1].body["store"] is False


async def test_latex_with_single_backslashes_reaches_the_learner(model):
    model.script = r'{"text": "What is $\frac{1}{2} \times 6$?"}'
    assert await simplify_explanation("halves", llm=model.client("openai")) == r"What is $\frac{1}{2} \times 6$?"


@pytest.mark.parametrize(
    ("vendor", "busy"),
    [
        ("openai", error(429, {"Retry-After": "0.6"})),
        ("openai", error(503, {"Retry-After-Ms": "600", "Retry-After": "100"})),
        ("gemini", error(429, details=[{"@type": GOOGLE + "RetryInfo", "retryDelay": "0.6s"}])),
    ],
)
def test_the_second_try_waits_as_long_as_it_was_asked_to(model, vendor, busy):
    times = []

    def reply(_):
        times.append(time.monotonic())
        return busy if len(times) == 1 else GOOD

    model.script = reply
    assert tool_selector("hi", llm=model.client(vendor)) == CHOSEN
    assert times[1] - times[0] >= 0.6


DAILY = {"@type": GOOGLE + "QuotaFailure", "violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]}
LONG_WAIT = {"@type": GOOGLE + "RetryInfo", "retryDelay": "90s"}


@pytest.mark.parametrize(
    ("kind", "reply", "said"),
    [
        ("openai", error(429, {"Retry-After": "90"}, code="rate_limit_exceeded"), "HTTP 429 (rate_limit_exceeded)"),
        ("openai", error(503, {"Retry-After": formatdate(time.time() + 86400, usegmt=True)}), "HTTP 503"),
        ("openai", error(429, code="insufficient_quota"), "used up (insufficient_quota)"),
        ("openai", error(200, code="insufficient_quota"), "used up (insufficient_quota)"),
        ("openai", error(404, code="model_not_found"), "HTTP 404 (model_not_found)"),
        ("openai", error(401, code="sk-test-secret"), "HTTP 401."),
        ("gemini", error(429, status="RESOURCE_EXHAUSTED", details=[DAILY]), "used up (RESOURCE_EXHAUSTED)"),
        ("gemini", error(400, details=[{"@type": GOOGLE + "ErrorInfo", "reason": "API_KEY_INVALID"}]), "KEY_INVALID"),
        ("generativeai", error(429, details=[LONG_WAIT]), "HTTP 429"),
    ],
)
def test_what_cannot_pass_in_time_is_not_tried_again_and_keeps_its_code(model, kind, reply, said):
    model.script = reply
    assert said in tool_selector("hi", llm=model.client(kind))["reasoning"]
    assert len(model.seen) == 1


@pytest.mark.parametrize("after", ["soon", "nan", "-5", ""])
def test_a_wait_that_cannot_be_read_is_passed_over(model, after):
    model.script = [error(429, {"Retry-After": after}), GOOD]
    assert tool_selector("hi", llm=model.client("openai")) == CHOSEN


def test_a_backup_does_not_wait_for_the_first_choice(model, configure):
    configure(**model.settings("openai", "gemini"))
    model.script = [error(429, {"Retry-After": "90"}), GOOD]
    assert tool_selector("hi") == tool_selector("hi") == CHOSEN
    assert [request.vendor for request in model.seen] == ["openai", "gemini", "gemini"]


def test_a_long_wait_holds_for_other_calls_and_clients_but_not_other_models(model):
    model.script = [error(429, {"Retry-After": "90"}), GOOD]
    tool_selector("hi", llm=model.client("openai"))
    assert "asked for a pause" in tool_selector("hi", llm=model.client("async-openai"))["reasoning"]
    assert len(model.seen) == 1
    assert tool_selector("hi", llm=Model(model.client("openai"), name="another")) == CHOSEN


def test_a_later_call_waits_out_what_is_left_of_a_short_wait(model):
    times = []

    def reply(_):
        times.append(time.monotonic())
        return [Fault(500), error(429, details=[LONG_WAIT | {"retryDelay": "0.4s"}]), GOOD][len(times) - 1]

    model.script, client = reply, model.client("gemini")
    assert tool_selector("hi", llm=client)["source"] == "rules"
    assert tool_selector("hi", llm=client) == CHOSEN
    assert times[2] - times[1] >= 0.4


@pytest.mark.parametrize(
    ("vendor", "provider", "operation"), [("openai", "openai", "chat"), ("gemini", "gcp.gemini", "generate_content")]
)
def test_each_request_is_a_span_with_counts_and_no_words(model, spans, caplog, vendor, provider, operation):
    model.script = [Fault(503), GOOD]
    with caplog.at_level(logging.DEBUG, "backend"), spans.tracer.start_as_current_span("app") as parent:
        tool_selector("my private words", llm=Model(model.client(vendor), name="small"))
    failed, answered = spans.of_models()
    assert (answered.name, answered.kind.name) == (f"{operation} small", "CLIENT")
    assert failed.parent == answered.parent == parent.get_span_context()
    assert dict(answered.attributes) == {
        "gen_ai.operation.name": operation,
        "gen_ai.provider.name": provider,
        "gen_ai.request.model": "small",
        "gen_ai.output.type": "json",
        "gen_ai.usage.input_tokens": 11,
        "gen_ai.usage.output_tokens": 7,
        "gen_ai.response.finish_reasons": ("stop",),
        "studymate.step": "NextAction",
    }
    assert (failed.status.is_ok, failed.attributes["error.type"]) == (False, "UNAVAILABLE")
    for secret in ("private words", "test-secret", "Worth testing"):
        assert secret not in failed.to_json() + answered.to_json() + caplog.text


def test_opentelemetry_need_not_be_installed():
    script = f"""
import sys
sys.modules["opentelemetry"] = None
from backend import tool_selector
async def function(*request): return {GOOD!r}
print(tool_selector("hi", llm=function)["source"])"""
    assert python("-c", script).stdout == "model\n"
