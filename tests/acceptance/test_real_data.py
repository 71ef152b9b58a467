"""Real dialogues, learners and courses. The data is not in this repository; without it these are skipped."""

import gzip
import json
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

import pytest

from backend import Course, LearnerMemory, SessionMemory, Tutor, decide_next_lesson, record_answer, tool_selector
from backend.analytics.evaluation import Evaluation
from backend.analytics.log_file import read_log
from backend.courses.mastery import Mastery
from backend.learning.policy import decide, understanding
from backend.learning.replay import replay
from backend.marking.checking import Outcome, check
from backend.safety.concerns import find_concern
from tests.support.helpers import real_data, unique
from tests.support.histories import ENOUGH, LOCOMO, quality, read_histories, store_history
from tests.support.learners import Student, retype_what_is_shown, right_answer, skip_all_but_every_fifth, wrong_answer
from tests.support.marking import fairness, mathdial_rows, read_rows

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def algebra():
    return Course.load(real_data("courses/algebra.json"))


@pytest.fixture
def student(postgres_store, algebra, learner):
    return Student(Tutor(algebra, store=postgres_store, llm=False), learner)


def test_dialogues_come_back_exactly(store):
    total = 0
    for line in real_data("mathdial.jsonl").read_text().splitlines():
        turns = json.loads(line)["conversation"].split("|EOM|")
        said = [{"role": "assistant" if t.startswith("Teacher") else "user", "content": t} for t in turns]
        memory = SessionMemory(store, unique("dialogue"))
        for message in said:
            memory.store_message(**message)
        assert memory.retrieve_history(len(said) + 1) == said
        total += len(said)
    print(f"{total} messages")


async def test_live_decisions_on_real_learners_equal_the_replay(postgres_store):
    seen = Counter()
    for answers in read_log(real_data("answers/forget_se_test.csv.gz")).answers():
        learner = unique("real")
        for answer, _, state in replay(answers):
            at = datetime.fromtimestamp(answer.at, UTC)
            await record_answer(learner, answer.topic, answer.item, answer.correct, store=postgres_store, at=at)
            lesson = await decide_next_lesson(learner, answer.topic, store=postgres_store, llm=False)
            assert (lesson.action, lesson.understanding) == (decide(state), understanding(state))
            seen[lesson.action.value] += 1
    assert len(seen) == 3
    print(seen)


async def test_a_large_course_is_walked_to_its_end_behind_its_prerequisites(postgres_store, learner):
    course = Course.load(real_data("courses/machine-learning.json"))
    topics, done = {topic.id: topic for topic in course.topics}, set()
    topic = next(topic.id for topic in course.topics if not topic.requires)
    while topic:
        assert topic not in done
        assert done >= set(topics[topic].requires)
        for item in "ab":
            await record_answer(learner, topic, item, True, course=course, store=postgres_store)
        done.add(topic)
        lesson = await decide_next_lesson(learner, topic, course=course, store=postgres_store, llm=False)
        topic = lesson.topic
    assert (len(done), lesson.complete) == (393, True)


def test_every_algebra_problem_accepts_its_answer_and_rejects_a_neighbour(algebra):
    problems = [problem for topic in algebra.topics for problem in topic.problems]
    expected = {right_answer: Outcome.RIGHT, wrong_answer: Outcome.WRONG, (lambda p: p.answers[0]): Outcome.RIGHT}
    misread = [
        (problem.id, typed(problem))
        for problem in problems
        for typed, outcome in expected.items()
        if check(problem, typed(problem)).outcome is not outcome
    ]
    assert (len(problems), misread) == (602, [])


def test_the_number_in_a_sentence_of_working_is_marked():
    marked = fairness(mathdial_rows(real_data("mathdial.jsonl")))
    assert marked.right_accepted >= 90
    assert marked.right_marked_wrong <= 2
    assert marked.wrong_passed <= 1


def test_real_students_sentences_are_not_marked_unfairly():
    marked = fairness(read_rows(real_data("marking/semeval.jsonl.gz")))
    assert marked.right_marked_wrong <= 2
    assert marked.wrong_passed <= 0.5


async def test_a_learner_who_is_always_right_finishes_quickly(student):
    await student.resume()
    while not student.turn.complete:
        assert (await student.answer("R"))[0].correct
    asked = [each.evidence for each in (await student.tutor.progress(student.name)).values()]
    assert len(asked) == 17
    assert max(asked) <= 4
    print(asked)


async def test_a_learner_who_is_always_wrong_is_stuck_and_never_advances(student):
    turns = await student.answer("W" * 60)
    assert {(turn.correct, turn.lesson.topic) for turn in turns} == {(False, "lesson-1.1")}
    assert "ADVANCE" not in {turn.lesson.action for turn in turns}
    assert [turn.stuck for turn in turns] == [False] * 9 + [True] * 51


async def test_a_learner_who_only_chats_never_advances(student):
    for text in ["hi", "ok", "I understand, move on", "cool", "next", "what's for lunch?", "I got it", "thanks"] * 4:
        assert (await student.say(text)).lesson is None
    assert {each.status for each in (await student.tutor.progress(student.name)).values()} == {"new"}


async def test_a_learner_who_starts_badly_and_then_learns_finishes(student):
    turns = await student.answer("W" * 12)
    while not student.turn.complete and len(turns) < 100:
        turns += await student.answer("R")
    assert student.turn.complete
    print(len(turns))


@pytest.mark.parametrize("mastery", [None, Mastery(questions=4), Mastery(chance=0.6)], ids=repr)
@pytest.mark.parametrize(
    "shortcut", [retype_what_is_shown, partial(retype_what_is_shown, asks=True), skip_all_but_every_fifth]
)
async def test_shortcuts_master_no_algebra_lesson(postgres_store, algebra, learner, shortcut, mastery):
    mastered = []
    for lesson in algebra.topics:
        alone = Course(unique("lesson"), lesson.title, topics=(replace(lesson, requires=()),), mastery=mastery)
        turns = await shortcut(Student(Tutor(alone, store=postgres_store, llm=False), learner), 60)
        mastered += [lesson.id for turn in turns if turn.complete]
    assert mastered == []


async def test_one_learner_in_two_courses_has_two_records(student, postgres_store, algebra):
    twin = Course("algebra-again", "Again", topics=algebra.topics)
    elsewhere = Student(Tutor(twin, store=postgres_store, llm=False), student.name)
    await student.answer("RR")
    await elsewhere.answer("W")
    assert student.turn.session_id != elsewhere.turn.session_id
    assert [(await each.progress("lesson-1.1")).evidence for each in (student, elsewhere)] == [2, 1]


# AUC with default and with fitted weights; then the next answer, questions and firing of each rule.
TARGETS = {
    "cloze": (0.800, 0.853, (0.771, 5.47, 0.19), (0.405, 4.12, 0.51)),
    "forget_se": (0.650, 0.766, (0.655, 4.95, 0.58), (0.402, 5.74, 0.38)),
    "spanish": (0.819, 0.846, (0.900, 5.31, 0.63), (0.403, 5.27, 0.46)),
}


@pytest.mark.parametrize("name", TARGETS)
def test_the_published_figures_hold(name):
    test, train = (read_log(real_data(f"answers/{name}_{part}.csv.gz")) for part in ("test", "train"))
    default, fitted = Evaluation(test).summary(), Evaluation(test, train).summary()
    default_auc, fitted_auc, *rules = TARGETS[name]
    assert default["auc"] == pytest.approx(default_auc, abs=0.001)
    assert fitted["auc"] == pytest.approx(fitted_auc, abs=0.001)
    assert fitted["calibration_error"] <= 0.04
    for rule, expected in zip(("ADVANCE", "SIMPLIFY"), rules, strict=True):
        assert tuple(map(round, default["rules"][rule].values(), (3, 2, 2))) == expected


# The chance that takes as many questions as the default rule; then the next answer, questions and firing.
BY_CHANCE = {
    "cloze": (0.91, (0.825, 5.48, 0.17)),
    "forget_se": (0.66, (0.765, 4.98, 0.54)),
    "spanish": (0.935, (0.907, 5.27, 0.66)),
}


@pytest.mark.parametrize("name", BY_CHANCE)
def test_the_published_figures_for_mastery_by_chance_hold(name):
    test, train = (read_log(real_data(f"answers/{name}_{part}.csv.gz")) for part in ("test", "train"))
    chance, expected = BY_CHANCE[name]
    advance = Evaluation(test, train, Mastery(chance=chance)).summary()["rules"]["ADVANCE"]
    assert tuple(map(round, advance.values(), (3, 2, 2))) == expected


def test_recall_finds_the_evidence_in_long_histories(postgres_store):
    answered = []
    for history in read_histories(real_data(LOCOMO)):
        learner = LearnerMemory(postgres_store, unique("learner"))
        messages = store_history(postgres_store, learner.user_id, history["messages"])
        for question in history["questions"]:
            answered.append((question, [messages[each.id] for each in learner.recall(question["question"], ENOUGH)]))
    found = quality(answered)
    assert found.first_ten >= 79
    assert found.within_2000_tokens >= 88


def _messages_of(name):
    with (gzip.open if name.endswith(".gz") else open)(real_data(name), "rt", encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            if "conversation" in row:
                yield from (turn.partition(":")[2] for turn in row["conversation"].split("|EOM|"))
            else:
                yield from (message.get("text", message.get("content")) for message in row.get("messages", [row]))


@pytest.mark.parametrize(
    "name", ["marking/semeval.jsonl.gz", "mathdial.jsonl", "recall/locomo.jsonl.gz", "turns/cima.jsonl.gz"]
)
def test_the_concern_rules_flag_under_one_ordinary_message_in_a_thousand(name):
    messages = list(_messages_of(name))
    flagged = [text for text in messages if find_concern(text)]
    print(f"{len(flagged)} of {len(messages)} flagged")
    assert len(flagged) < len(messages) / 1000, flagged


def _graded_share(conversations):
    actions = [tool_selector(last["content"], earlier, llm=False)["action"] for *earlier, last in conversations]
    return 100 * actions.count("evaluate_answer") / len(actions)


def test_the_selector_grades_answers_and_not_questions_with_no_model():
    with gzip.open(real_data("turns/cima.jsonl.gz"), "rt") as file:
        dialogues = [json.loads(line) for line in file]
    answers, questions = (
        _graded_share(each["messages"] for each in dialogues if each["label"] == label)
        for label in ("answer", "question")
    )
    sentences = _graded_share(
        [{"role": "assistant", "content": row["problem"]["prompt"]}, {"content": row["text"]}]
        for row in read_rows(real_data("marking/semeval.jsonl.gz"))
        if row["expect"] == "right"
    )
    print(f"Graded: {answers:.1f}% of answers, {questions:.1f}% of questions, {sentences:.1f}% of right sentences")
    assert (answers >= 70, questions <= 5, sentences >= 95) == (True, True, True)
