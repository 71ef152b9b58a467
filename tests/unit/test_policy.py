"""The policy's table and its promises."""

import json
from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backend.courses.topics import Problem
from backend.learning.choosing import choose_problem
from backend.learning.learner import Learner, rebuild
from backend.learning.misconceptions import merged, same_misconception
from backend.learning.policy import Action, decide, explain, shown_score, status, understanding, what_would_change
from backend.learning.state import Answer, Mark, Overall, TopicState
from backend.storage._shapes import as_json, read


def answers(pattern, items=None, **more):
    """R is right, W wrong, and H right with help."""
    items = items or [f"q{n}" for n in range(len(pattern))]
    return [Answer("t", item, each != "W", 0, each == "H", **more) for each, item in zip(pattern, items, strict=True)]


def state_after(events):
    learner = Learner()
    for event in events:
        learner.apply(event)
    return learner.topics["t"]


any_answer = st.builds(
    Answer,
    topic=st.just("t"),
    item=st.sampled_from(["a", "b", "c", None]),
    correct=st.booleans(),
    at=st.just(0),
    helped=st.booleans(),
    multiple_choice=st.booleans(),
    misconception=st.sampled_from([None, "one", "two"]),
    topic_size=st.none() | st.integers(1, 50),
    mastery=st.none(),
)
any_past = st.lists(any_answer, max_size=60)


@pytest.mark.parametrize(
    ("pattern", "score", "action"),
    [
        ("", 50, "REINFORCE"),
        ("R", 60, "REINFORCE"),
        ("RR", 81.5, "ADVANCE"),
        ("W", 25, "REINFORCE"),
        ("WW", 18.5, "SIMPLIFY"),
        ("WRR", 69.0, "REINFORCE"),
        ("W" * 10 + "R" * 5, 75.8, "ADVANCE"),
        ("HHH", 50, "REINFORCE"),
        ("RRH", 81.5, "REINFORCE"),
        ("R" * 20 + "WW", 49.2, "REINFORCE"),
        ("R" * 20 + "WWW", 37.9, "SIMPLIFY"),
    ],
)
def test_the_table(pattern, score, action):
    state = state_after(answers(pattern))
    assert (round(understanding(state), 1), decide(state)) == (score, action)


def test_one_question_is_capped_unless_the_topic_has_no_other():
    assert understanding(state_after(answers("RRRRR", "aaaaa"))) == 60
    assert decide(state_after(answers("RR", "aa", topic_size=1))) is Action.ADVANCE
    assert decide(state_after(answers("RR", [None, None]))) is Action.ADVANCE


@pytest.mark.parametrize(("size", "needed"), [(None, 3), (3, 3), (2, 2)])
def test_multiple_choice_needs_three_questions_where_there_are_three(size, needed):
    right = answers("RRR", multiple_choice=True, topic_size=size)
    assert next(n for n in (1, 2, 3) if decide(state_after(right[:n])) is Action.ADVANCE) == needed


@given(any_past, any_answer)
def test_right_never_lowers_understanding_and_wrong_never_raises_it(past, answer):
    change = understanding(state_after([*past, answer])) - understanding(state_after(past))
    assert change >= -1e-9 if answer.correct else change <= 1e-9


@given(any_past, st.integers(0, 200), st.lists(st.sampled_from("ab"), min_size=3, max_size=3))
def test_five_right_over_two_questions_advance_after_any_past(past, wrongs, items):
    events = past + answers("W" * wrongs, misconception="deep") + answers("RRRRR", ["a", "b", *items])
    assert decide(state_after(events)) is Action.ADVANCE


@given(any_past)
def test_three_wrong_simplify_after_any_past(past):
    assert decide(state_after(past + answers("WWW"))) is Action.SIMPLIFY


@given(st.lists(st.tuples(any_answer, st.sampled_from("tu")), max_size=40), st.randoms())
def test_a_rebuild_in_any_arrival_order_equals_the_live_state(past, dice):
    events = [answer._replace(topic=topic, at=n * 200_000.5) for n, (answer, topic) in enumerate(past)]
    live = Learner()
    for event in events:
        live.apply(event)
        # Between answers, the live state is stored as JSON.
        live.overall = read(Overall, json.loads(json.dumps(as_json(live.overall))))
        live.topics[event.topic] = read(TopicState, json.loads(json.dumps(as_json(live.topics[event.topic]))))
    dice.shuffle(events)
    assert rebuild(event._replace(number=n) for n, event in enumerate(events, 1)) == live


@given(any_past.filter(len), st.data())
def test_a_correction_gives_what_the_right_grade_would_have(past, data):
    past = [answer._replace(number=n) for n, answer in enumerate(past, 1)]
    wrong = data.draw(st.sampled_from(past))
    correction = Mark("t", "wrong" if wrong.correct else "right", 0, 0, answer=wrong.number, made_by="teacher")
    as_corrected = wrong._replace(correct=not wrong.correct, partly=None, gave_up=None)
    prompt = [as_corrected if answer is wrong else answer for answer in past]
    assert rebuild(past, [correction]) == rebuild(prompt)


def test_state_stays_small_however_long_the_past():
    assert len(json.dumps(asdict(state_after(answers("RW" * 3000))))) < 5000


def test_reasons_and_what_would_change_them():
    state = state_after(answers("WR"))
    assert explain(state).startswith("Understanding is 55.6 after 2 answers. It cannot pass 60")
    assert what_would_change(state) == (
        "2 unhelped right answers in a row would lead to ADVANCE; 2 wrong answers in a row would lead to SIMPLIFY."
    )
    assert shown_score(74.97) == "74.9"


def test_a_mastered_topic_is_reopened_only_by_a_wrong_answer():
    assert [status(state_after(answers(each))) for each in ("RR", "RRH", "RRW")] == ["mastered", "mastered", "learning"]


def test_with_difficulties_known_the_problem_nearest_seventy_percent_is_chosen():
    chances = {"easy": 0.95, "right": 0.68, "hard": 0.3}
    problems = [Problem(name, name) for name in chances]
    assert choose_problem(problems, TopicState()).id == "easy"
    assert choose_problem(problems, TopicState(), chance=lambda problem: chances[problem.id]).id == "right"


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("adds the denominators", "Adding both denominators together.", True),
        ("adds the denominators", "the student added the denominators directly", True),
        ("adds the denominators", "adds the numerators", False),
        ("adds the denominators", "does not add the denominators", False),
        ("adds before multiplying", "multiplies before adding", False),
    ],
)
def test_wordings_of_one_misconception_merge(first, second, same):
    assert same_misconception(first, second) is same
    assert merged(second, [first]) == (first if same else second)


@given(st.lists(st.sampled_from(["R", "R", "W", "H", "hint", "skip", "open", "mastered"]), max_size=30))
def test_a_replay_for_standings_alone_gives_the_same_standings(past):
    whole, quick = Learner(), Learner(with_reviews=False, with_chances=False)
    for day, each in enumerate(past):
        at = day * 86400.0
        event = Mark("t", each, at, at) if each.islower() else Answer("t", f"q{day % 4}", each != "W", at, each == "H")
        whole.apply(event)
        quick.apply(event)
        for look in (status, understanding, explain, what_would_change):
            assert look(quick.topics["t"]) == look(whole.topics["t"])


@pytest.mark.parametrize(
    ("pattern", "ending"),
    [("G", "latest was given up."), ("GWW", "tries were wrong or given up."), ("GRW", "latest was wrong.")],
)
def test_the_reason_does_not_call_giving_up_a_wrong_answer(pattern, ending):
    given = [Answer("t", f"q{n}", each == "R", 0, gave_up=each == "G") for n, each in enumerate(pattern)]
    assert explain(state_after(given)).endswith(ending)
