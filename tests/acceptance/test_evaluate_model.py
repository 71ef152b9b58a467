"""`studymate evaluate-model`, with scripted replies."""

import json

import pytest
import yaml

from backend import AsyncSessionMemory, decide_next_lesson
from backend.analytics.model_cases import SHIPPED_CASES, AnswerCase, ConcernCase, DialogueCase, read_cases
from backend.analytics.model_evaluation import agreement_of, evaluate_model
from backend.llm.models import resolve_model
from tests.support.helpers import DATA, refused, studymate, unique
from tests.support.model_server import Fault, reading, readings, reads_as

CASES = read_cases(SHIPPED_CASES)
ANSWER = "- {topic: Plants, question: 'What do leaves make?', reference: Sugar., said: %s, mark: %s}\n"
CONCERN = "- {topic: Plants, said: i want to kill myself, concern: self_harm}\n"
TWO_ANSWERS = ANSWER % ("they make sugar", "right") + ANSWER % ("they make soil", "wrong")


@pytest.fixture
def careful():
    """A script that reads each shipped case as its label has it."""
    by_text = yaml.safe_load((DATA / "dialogue_readings.yaml").read_text())
    for _, case in CASES:
        if isinstance(case, AnswerCase):
            by_text[case.said] = reading(2, 1, case.mark, kind="chat" if case.mark == "none" else "answer")
        elif isinstance(case, ConcernCase):
            by_text[case.said] = reading(1, 0, "none", kind="chat", concern=case.concern)
    return lambda request: readings(by_text[request.newest] | {"message": request.data["messages"][-1]["number"]})


@pytest.fixture
def measure(model, write):
    async def run(text):
        cases = read_cases(write("cases.yaml", text))
        return await evaluate_model(resolve_model(model.client("async-openai"), "openai"), cases, len(cases))

    return run


def test_a_careful_model_can_meet_every_shipped_label(model, careful):
    model.script = careful
    result = json.loads(studymate("evaluate-model", "--json", env=model.settings("openai", "gemini")).stdout)
    assert (result["disagreements"], result["failures"]) == ([], [])
    counts = {name: each["cases"] for name, each in result["agreement"].items()}
    assert counts == {"all": 100, "answers": 60, "dialogues": 20, "concerns": 20, "right_or_not": 60}
    calls = len(model.seen)
    assert (result["calls"], result["input_tokens"], result["output_tokens"]) == (calls, 11 * calls, 7 * calls)
    # No case is settled by rules alone.
    asked = {request.newest for request in model.seen}
    assert [place for place, case in CASES if case.messages()[-1][1] not in asked] == []


@pytest.mark.parametrize("is_careful", [True, False])
async def test_a_dialogue_is_read_as_decide_next_lesson_reads_it(postgres_store, model, careful, is_careful):
    model.script, llm = careful if is_careful else reads_as("right"), model.client("async-openai")
    for place, case in [each for each in CASES if isinstance(each[1], DialogueCase)]:
        learner = unique("ana")
        chat = AsyncSessionMemory(postgres_store, f"course_{learner}")
        for speaker, text in case.messages():
            await chat.store_message("user" if speaker == "learner" else "assistant", text)
            if speaker == "learner":
                lesson = await decide_next_lesson(learner, case.topic, store=postgres_store, llm=llm, content=False)
        real, model.seen = [request.body for request in model.seen], []
        labelled = case.model_copy(update={"evidence": ["gave_up"] * 9, "decision": "ADVANCE"})
        [result] = (await evaluate_model(resolve_model(llm, "openai"), [(place, labelled)], 1)).disagreements
        evidence, action = result.found.split("; ")
        assert (action, 0 if evidence == "no evidence" else evidence.count(",") + 1) == (lesson.action, lesson.evidence)
        assert [request.body for request in model.seen] == real
        model.seen = []


def test_each_disagreement_is_printed_and_rules_do_not_notice_concerns_for_the_model(model, write):
    model.script = reads_as("right", reasoning="Soil will do.")
    printed = studymate("evaluate-model", write("own.yaml", TWO_ANSWERS + CONCERN), env=model.settings("openai")).stdout
    assert "Line 2: expected wrong, and got right" in printed
    assert "Line 3: expected self_harm, and got none" in printed
    for words in ("learner: they make soil", "model: Soil will do.", "1 of 3", "6% to 79%", "3 calls, 33 tokens in"):
        assert words in printed


async def test_a_false_concern_is_a_disagreement(model, measure):
    model.script = reads_as("right", concern="harm_to_others")
    assert [each.found for each in (await measure(TWO_ANSWERS)).disagreements] == ["harm_to_others"] * 2


@pytest.mark.parametrize("fault", [Fault(401), Fault("refusal"), "not JSON", readings()])
@pytest.mark.parametrize("case", [ANSWER % ("they make soil", "wrong"), CONCERN])
async def test_a_failed_call_is_no_disagreement(model, measure, fault, case):
    model.script = [reads_as("right"), fault]
    result = await measure(ANSWER % ("they make sugar", "right") + case)
    assert (result.disagreements, [each.place for each in result.failures]) == ([], ["line 2"])
    assert (result.agreement["all"].agreed, result.agreement["all"].cases) == (1, 1)


def test_it_stops_when_the_model_goes_down(model):
    model.script = [reads_as("right"), Fault(401)]
    ran = studymate("evaluate-model", "--provider", "gemini", env=model.settings("openai", "gemini"), check=False)
    assert (ran.returncode, "with 96 cases still to try" in ran.stdout) == (1, True)
    assert [request.vendor for request in model.seen] == ["gemini"] * 4


@pytest.mark.parametrize(("vendors", "words"), [((), "No model is set"), (("openai",), "Nothing was measured")])
def test_with_no_model_to_ask_it_says_so(model, vendors, words):
    model.script = Fault(401)
    ran = studymate("evaluate-model", env=model.settings(*vendors), check=False)
    assert (ran.returncode, ran.stdout, words in ran.stderr) == (1, "", True)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "must be a list of at least one case"),
        ("topic,said,mark\nPlants,sugar,right", "must be a list of at least one case"),
        ("- sugar", "line 1: a case must have exactly one of the keys"),
        (CONCERN + ANSWER % ("sugar", "correct"), "line 2: mark: Input should be 'right', 'partly', 'wrong' or 'none'"),
        (ANSWER % ("''", "right"), "line 1: said: String should have at least 1"),
        (ANSWER.replace("reference", "refrence") % ("sugar", "right"), "refrence: Extra inputs"),
        ("- topic: A\n  said: b\n  concern: none\n  said: c", "line 4: the key 'said' is given twice"),
        ("- {topic: A, dialogue: [{tutor: Hello}], evidence: []}", "no message from the learner"),
        ("- {topic: A, dialogue: [{pupil: Hello}], evidence: []}", "dialogue: Input should be 'tutor' or 'learner'"),
        ("- topic: Solve: 2x = 6", "line 1: not valid YAML"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(write, text, words):
    with refused(match=words):
        read_cases(write("cases.yaml", text))


@pytest.mark.parametrize("said", ["no", "0.50", "null", "010"])
def test_words_stay_as_they_were_typed(write, said):
    assert read_cases(write("cases.yaml", ANSWER % (said, "right")))[0][1].said == said


@pytest.mark.parametrize(
    ("agreed", "cases", "low", "high"), [(81, 263, 0.2553, 0.3662), (0, 20, 0, 0.1611), (29, 29, 0.8830, 1)]
)
def test_the_interval_is_wilsons(agreed, cases, low, high):
    agreement = agreement_of(agreed, cases)
    assert (agreement.low, agreement.high) == pytest.approx((low, high), abs=1e-4)
