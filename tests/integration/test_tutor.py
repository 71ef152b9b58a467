"""`Tutor` with no model."""

import asyncio
from datetime import timedelta

import pytest

from backend import Course, SessionMemory, Tutor, decide_next_lesson, record_answer
from backend.reports import export_learner
from backend.storage.tokens import estimate_tokens
from tests.support.helpers import refused
from tests.support.learners import Clock, Student


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
async def student(postgres_store, course, learner, clock):
    student = Student(Tutor(course, store=postgres_store, llm=False, clock=clock), learner)
    await student.resume()
    return student


def actions(turns):
    return [turn.lesson.action for turn in turns]


async def test_a_course_from_start_to_finish(store, course, learner):
    student = Student(Tutor(course, store=store), learner)
    first = await student.resume()
    assert first.reply == "Topic: Counting\n\nEach number is one more than the last.\n\nWhat comes after 4?"
    assert vars(first.problem) == {"id": "count-1", "prompt": "What comes after 4?", "choices": [], "image": None}
    assert await student.resume() == first
    turns = await student.answer("RRRRRRR")
    assert actions(turns) == ["REINFORCE", "ADVANCE"] * 2 + ["REINFORCE", "REINFORCE", "ADVANCE"]
    assert {(turn.action, turn.correct, turn.session_id) for turn in turns} == {
        ("evaluate_answer", True, first.session_id)
    }
    last = turns[-1]
    assert (last.complete, last.problem, last.lesson.topic, last.lesson.complete) == (True, None, None, True)
    assert (await student.say("anything else?")).complete
    history = SessionMemory(store, first.session_id, user_id=learner).retrieve_history(15 + 2)
    assert [message["content"] for message in history[:3]] == [first.reply, "5", turns[0].reply]
    assert (await decide_next_lesson(learner, "shapes", course=course, store=store)).complete


async def test_a_first_message_starts_the_course_and_is_not_graded(postgres_store, course, learner):
    turn = await Tutor(course, store=postgres_store).submit(learner, "5")
    assert (turn.correct, turn.lesson, turn.problem.id) == (None, None, "count-1")


async def test_hints_come_in_order_and_the_answer_after_them_is_helped(student):
    turns = [await student.say(text) for text in ("hint", "I don't know", "help")]
    assert {turn.action for turn in turns} == {"teach_concept"}
    assert [turn.reply.split("\n")[0] for turn in turns] == [
        "Hint 1 of 2: Start at four.",
        "Hint 2 of 2: Add one more.",
        "Count on your fingers.",
    ]
    helped, alone = await student.answer("RR")
    assert (helped.correct, helped.lesson.understanding, alone.lesson.understanding) == (True, 50, 60)


async def test_an_immediate_retry_is_helped(student):
    wrong, retry = await student.answer("WR")
    assert (wrong.correct, wrong.problem.id) == (False, "count-1")
    assert (retry.correct, retry.lesson.understanding, retry.problem.id) == (True, 25, "count-2")


@pytest.mark.parametrize("text", ["4 or 5", "not 5", "4+1", "9^9^9^9", "(" * 10_000, "bananas", "ok", ""], ids=len)
async def test_what_is_not_one_answer_is_asked_about(student, text):
    turn = await student.say(text)
    assert (turn.action, turn.correct, turn.lesson, turn.problem.id) == ("question_user", None, None, "count-1")
    assert (await student.answer("R"))[0].lesson.understanding == 60


async def test_a_claim_to_understand_earns_a_challenge_or_a_worked_mistake(student):
    turn = await student.say("I understand, move on")
    assert (turn.action, turn.lesson, turn.problem.id) == ("inject_failure", None, "count-hard")
    await student.answer("RR")
    turn = await student.say("too easy")
    assert (turn.action, turn.problem.id) == ("inject_failure", "add-1")
    assert "Someone answered 32" in turn.reply
    assert "Someone answered 32" in (await student.resume()).reply
    assert (await student.say("42")).correct


async def test_a_learner_who_is_doing_well_is_challenged(student):
    await student.answer("R")
    turn = await student.say("ok")
    assert (turn.action, turn.problem.id) == ("inject_failure", "count-hard")


async def test_a_misconception_is_remembered_merged_aimed_at_and_closed(student):
    await student.answer("RR")
    turn = await student.say("32")
    assert (turn.lesson.misconceptions, turn.problem.id) == (["forgets to carry"], "add-4")
    assert "forgets to carry" in turn.reply
    assert (await student.say("74")).lesson.misconceptions == ["forgets to carry"]
    assert [turn.lesson.misconceptions for turn in await student.answer("RR")] == [["forgets to carry"], []]


async def test_simplify_explains_then_visits_the_prerequisite_and_returns(student):
    await student.answer("RR")
    _, simpler, stepped_back = await student.answer("WWW")
    assert "Lay out both piles" in simpler.reply
    assert (stepped_back.lesson.action, stepped_back.lesson.topic) == ("SIMPLIFY", "counting")
    assert stepped_back.problem.id == "count-3"
    [back] = await student.answer("R")
    assert (back.lesson.topic, back.problem.id[:3]) == ("addition", "add")


async def test_ten_answers_without_mastery_is_stuck_and_another_topic_is_offered(student):
    turns = await student.answer("W" * 10)
    assert [turn.stuck for turn in turns] == [False] * 9 + [True]
    assert turns[-1].problem.id == "shape-1"
    assert (await student.progress("counting")).status == "stuck"
    *_, returned = await student.answer("RRR")
    assert (returned.lesson.topic, returned.stuck) == ("counting", True)
    while not student.turn.complete:
        await student.answer("R")
    assert (await student.progress("counting")).status == "mastered"


async def test_coming_back_starts_with_reviews_and_a_failed_one_reopens_the_topic(student, clock):
    await student.answer("RRRR")
    assert (await student.progress("counting")).next_review - clock.now == timedelta(days=2)
    assert (await student.resume()).problem.id == "shape-1"
    clock.advance(days=30)
    review = await student.resume()
    assert review.reply.startswith("Welcome back!\n\nReview: Addition")
    assert await student.resume() == review
    passed, failed = await student.answer("RW")
    assert "Review: Counting" in passed.reply
    assert (await student.progress("addition")).next_review > clock.now + timedelta(days=14)
    assert (failed.lesson.topic, (await student.progress("counting")).status) == ("counting", "learning")
    while student.turn.lesson.topic == "counting":
        await student.answer("R")
    assert student.turn.problem.id == "shape-1"


async def test_only_a_few_reviews_are_asked_at_one_sitting(postgres_store, learner, write, clock):
    topics = "".join(f"- {{id: t{n}, problems: [{{id: p{n}, prompt: Say {n}, answer: {n}}}]}}\n" for n in range(6))
    student = Student(
        Tutor(write("six.yaml", f"id: six\ntopics:\n{topics}"), store=postgres_store, clock=clock), learner
    )
    assert (await student.answer("RR" * 6))[-1].complete
    for _ in range(2):
        clock.advance(days=30)
        assert not (await student.resume()).complete
        assert [turn.complete for turn in await student.answer("RRR")] == [False, False, True]
        assert (await student.resume()).complete


async def test_the_same_key_gives_the_same_turn_even_at_the_same_moment(store, course, learner):
    def tutor():
        return Tutor(course, store=store)

    await tutor().resume(learner)
    turns = await asyncio.gather(*(tutor().submit(learner, "5", key="k") for _ in range(6)))
    await tutor().submit(learner, "19")
    assert turns == [await tutor().submit(learner, "5", key="k")] * 6
    assert (await tutor().progress(learner))["counting"].evidence == 2
    assert len(SessionMemory(store, turns[0].session_id).messages()) == 5
    with refused("CONSTRAINT_VIOLATION"):
        await tutor().submit(learner, "6", key="k")


async def test_messages_at_once_each_get_a_reply_and_leave_one_state(student, postgres_store):
    turns = await asyncio.gather(*(student.say(text) for text in ("5", "hint", "ok", "6", "5.0")))
    messages = SessionMemory(postgres_store, turns[0].session_id).messages()
    assert sorted(m.role for m in messages) == ["assistant"] * 6 + ["user"] * 5
    answers = (await export_learner(student.name, store=postgres_store))["tables"]["studymate_answers"]
    marks = [turn.correct for turn in turns if turn.correct is not None]
    assert sorted(answer["correct"] for answer in answers) == sorted(marks)
    # In some orders two answers fall on one problem, and the second is no further evidence.
    assert (await student.progress("counting")).evidence == sum(not answer["retry"] for answer in answers)
    assert (await student.resume()).problem.prompt in messages[-1].content


async def test_clearing_the_conversation_keeps_the_place_and_the_grades(student, postgres_store):
    turn = await student.say("5", key="k")
    SessionMemory(postgres_store, turn.session_id).clear()
    assert (await student.say("5", key="k")).problem == turn.problem
    assert (await student.progress("counting")).evidence == 1


async def test_a_topic_with_nothing_to_ask_is_read_and_never_mastered(postgres_store, learner, write):
    file = write(
        "thin.yaml",
        "id: thin\ntopics:\n- {id: a, explanation: Read me.}\n"
        "- {id: b, requires: [a], problems: [{id: p, prompt: Why, reference: Because}]}\n",
    )
    student = Student(Tutor(file, store=postgres_store), learner)
    first = await student.resume()
    assert ("Read me." in first.reply, first.problem, first.complete) == (True, None, False)
    assert await student.resume() == first
    assert [(await student.say("next")).complete for _ in range(2)] == [False, True]
    assert [each.status for each in (await student.tutor.progress(learner)).values()] == ["read", "read"]


async def test_an_edited_course_or_outside_answers_move_the_learner_on(student, postgres_store, course, write):
    for item in "ab":
        await record_answer(student.name, "counting", item, True, course=course, store=postgres_store)
    assert (await student.resume()).problem.id == "add-1"
    edited = Course.load(write("e.yaml", "id: sums\ntopics: [{id: new, problems: [{id: n, prompt: N, answer: 1}]}]"))
    turn = await Tutor(edited, store=postgres_store).submit(student.name, "42")
    assert (turn.correct, turn.problem.id) == (None, "n")


async def test_context_is_a_profile_and_recent_history_within_a_budget(student):
    await student.answer("RR")
    await student.say("32")
    profile, *history = context = await student.tutor.context(student.name, 2000)
    assert profile["role"] == "system"
    for fact in ("1 of 3 topics", 'Now on "Addition"', '"Addition" (learning, 25/100)', "forgets to carry", "38 + 46"):
        assert fact in profile["content"]
    assert history[-2:] == [{"role": "user", "content": "32"}, {"role": "assistant", "content": student.turn.reply}]
    assert "84" not in str(context)
    for budget in (0, 40, 120):
        assert sum(estimate_tokens(m["content"]) for m in await student.tutor.context(student.name, budget)) <= budget
    assert len(await student.tutor.context("a stranger", 500)) == 1


async def test_context_leaves_out_an_earlier_answer_to_the_open_problem(postgres_store, learner, write):
    file = write("one.yaml", "id: one\ntopics: [{id: t, problems: [{id: p, prompt: Guess, answer: 7391}]}]")
    student = Student(Tutor(file, store=postgres_store), learner)
    await student.answer("R")
    assert "7391" not in str(await student.tutor.context(learner, 2000))
    await student.answer("W")
    assert "7391" not in str(await student.tutor.context(learner, 2000))


async def test_context_withholds_only_the_answer_when_a_problem_comes_back(postgres_store, learner, write):
    file = write(
        "two.yaml",
        """
        id: two
        topics:
          - {id: a, problems: [{id: p, prompt: Guess, answer: 7391, hints: [Think., It is 7391.]}]}
          - {id: b, problems: [{id: q, prompt: Double 8, answer: 16}]}
        """,
    )
    clock = Clock()
    student = Student(Tutor(file, store=postgres_store, clock=clock), learner)
    await student.resume()
    for text in ("hint", "hint", "7391", "7391", "it's 7391", "my cat is called Tibbles", "15"):
        await student.say(text)
    clock.advance(days=60)
    assert (await student.resume()).problem.id == "p"
    _, *history = await student.tutor.context(learner, 4000)
    assert len(history) == 16
    assert "7391" not in str(history)
    for kept in ("Hint 1 of 2: Think.", "Tibbles", "'15'"):
        assert kept in str(history)


async def test_a_learner_who_cannot_answer_can_have_another_problem(student):
    turns = [await student.say(text) for text in ("hint", "hint", "hint", "skip", "too hard")]
    assert 'say "skip"' in turns[2].reply
    assert [(turn.action, turn.lesson, turn.problem.id) for turn in turns[3:]] == [
        ("teach_concept", None, "count-2"),
        ("teach_concept", None, "count-3"),
    ]


async def test_an_answer_misdated_into_the_future_does_not_block_mastery(student, postgres_store, course, clock):
    someday = clock.now + timedelta(days=9000)
    await record_answer(student.name, "counting", "old", False, course=course, store=postgres_store, at=someday)
    assert actions(await student.answer("RRR"))[-1] == "ADVANCE"


@pytest.mark.parametrize("said", [["huh?"], ["im tired"], ["bye"], ["no hints please"], ["hint", "ok"], ["skip", "ok"]])
async def test_only_a_learner_at_ease_is_handed_a_challenge(student, said):
    await student.answer("R")
    for text in said:
        turn = await student.say(text)
    assert (turn.action, turn.problem.id != "count-hard") == ("question_user", True)


async def test_a_claim_gets_a_new_question_where_the_course_has_no_challenge(student):
    await student.answer("RRRR")
    turn = await student.say("too easy")
    assert (turn.action, turn.problem.id) == ("inject_failure", "shape-3")


HINTS_THAT_TELL = """
id: told
topics:
  - id: t
    problems:
      - {id: a, prompt: Double 21, answer: 42, hints: [Add it to itself., 21 + 21 = 42]}
      - {id: b, prompt: Double 32, answer: 64, hints: [32 + 32 = 64]}
"""


async def test_an_answer_that_was_worked_through_counts_as_helped(postgres_store, write, learner):
    student = Student(Tutor(write("told.yaml", HINTS_THAT_TELL), store=postgres_store), learner)
    assert "21 + 21 = 42" in (await student.answer("WW"))[-1].reply
    before = (await student.answer("R"))[0].lesson.understanding
    assert student.problem.id == "a"
    assert (await student.answer("R"))[0].lesson.understanding == before


async def test_context_leaves_out_a_hint_that_states_the_answer(postgres_store, write, learner):
    student = Student(Tutor(write("told.yaml", HINTS_THAT_TELL), store=postgres_store), learner)
    await student.resume()
    await student.say("hint")
    assert "42" in (await student.say("hint")).reply
    context = str(await student.tutor.context(learner, 2000))
    assert ("Add it to itself" in context, "42" in context) == (True, False)


async def test_a_problem_edited_since_it_was_shown_is_marked_as_it_was_shown(postgres_store, write, learner):
    def tutor(choices):
        problem = f"{{id: p, prompt: Capital of France, choices: [{choices}], answer: Paris}}"
        return Tutor(
            Course.load(write("c.yaml", f"id: c\ntopics: [{{id: t, problems: [{problem}]}}]")), store=postgres_store
        )

    await tutor("Paris, Rome").resume(learner)
    turn = await tutor("Rome, Paris").submit(learner, "A")
    assert (turn.correct, "B) Paris" in turn.reply) == (True, True)
    assert (await tutor("Paris, Rome").submit(learner, "A")).correct is False


async def test_a_course_is_marked_in_its_own_language(postgres_store, write, learner):
    text = """\
id: primos
language: es
topics:
  - id: primos
    problems:
      - {id: a, prompt: "¿Cuáles son primos?", choices: [2, 3, 4], answer: [2, 3], select: all, hints: [Mira el 4.]}
      - {id: b, prompt: "¿Cuánto es 5 : 2?", answer: "2,5"}
"""
    student = Student(Tutor(write("primos.yaml", text), store=postgres_store, llm=False), learner)
    assert (await student.resume()).reply.endswith("Elige todas las que correspondan.")
    turns = [await student.say(text) for text in ("gracias", "A", "a y b", "no sé", "creo que es dos coma cinco")]
    assert [turn.correct for turn in turns] == [None, None, True, None, True]
    assert turns[3].action == "teach_concept"
