"""One step of the conversation: what a learner's message means, and the tutor's reply to it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...courses.course import Course, Problem, Topic, find_problem, named_mistakes, topic_size
from ...db.store import arun
from ...grading.checking import Outcome, check_answer, is_maths
from ...grading.intent import Intent, is_eager, is_puzzled, read_intent, wants_another
from ...learning.misconceptions import merged
from ...learning.policy import decide, explain
from ...learning.state import Answer
from ...llm.models import Model
from ...storage.conversations import Conversation
from ...storage.learner_record import Record
from .._material import Material
from ..grader import CannotGradeNow, Grade, grade_open_answer
from ..lesson import Lesson, make_lesson
from ..reader import known_misconceptions
from ..selector import HISTORY_SHOWN, ActionName, select, select_by_rules
from . import wording
from .route import Route
from .turn import OpenProblem, Turn, stored_result

_Pending = dict[str, Any]
_LONGEST_PLEA_WORDS = 8


class Step:
    """Computes on a loaded record, with no lock held. Nothing is stored until `commit`."""

    def __init__(self, course: Course, record: Record, model: Model | None) -> None:
        self.record, self._course, self._model = record, course, model
        self._material = Material(course, record, model)
        self.route = Route(course, record, self._material)
        self._action: ActionName = "teach_concept"
        self._correct: bool | None = None
        self._lesson: Lesson | None = None
        self._stuck = False
        # What the learner must hear later, if this step's own reply does not reach them.
        self.has_news = False

    async def resume(self, *, told: bool) -> None:
        route = self.route
        news, route.place.unseen = route.place.unseen, None
        if not (await route.start_due_reviews() or await route.settle()):
            await route.introduce()
        if news and not told:
            route.said.insert(0, news)

    async def respond(self, message: _Pending, *, will_be_seen: bool, told: bool) -> None:
        """`told`: the reply will also say how earlier messages fared. Raises `CannotGradeNow` if this must wait."""
        route, place, text = self.route, self.route.place, message["text"]
        self._action = select_by_rules(text, asked=False)["action"]
        if self._action == "evaluate_answer":
            self._action = "question_user"
        news, posed = place.unseen, place.posed
        _, problem = await route.current()
        if place.problem and not problem:
            route.said.append(wording.NOT_CHECKABLE)
            self.has_news = True
        if not await route.settle():
            topic, problem = await route.current()
            if message["is_resent"]:
                self._action = "question_user"
                route.said += [] if told else [news or "I have that message already."]
            elif news is not None or message["posed"] != place.posed:
                self._action = "question_user"
                route.said += filter(None, [None if told else news, wording.TOO_EARLY])
            elif topic and problem:
                await self._on_problem(topic, problem, message)
            elif topic and (self._action == "teach_concept" or is_puzzled(text)):
                route.said.append(topic.simpler or topic.explanation or f"Your teacher can say more on {topic.title}.")
            elif topic or not await route.start_due_reviews():
                await route.move_on(topic)
        if will_be_seen:
            place.unseen = None
        elif place.posed != posed:
            verdicts = {True: "Your earlier answer was right.", False: "Your earlier answer was not right.", None: ""}
            place.unseen = verdicts[self._correct]

    async def _on_problem(self, topic: Topic, problem: Problem, message: _Pending) -> None:
        text = message["text"]
        outcome, misconception = check_answer(problem, text) if problem.answers else (Outcome.NO_ANSWER, None)
        # Words that a key does not accept may still say the same, which a reference lets the model judge.
        in_words = not problem.choices and not any(map(is_maths, problem.answers))
        is_open = not problem.answers or bool(self._model and problem.reference and in_words)
        if outcome is Outcome.RIGHT or (outcome is Outcome.WRONG and (misconception or not is_open)):
            self.route.may_write_introduction = False
            return await self._evaluate(topic, problem, Grade(outcome is Outcome.RIGHT, "key", misconception), message)
        if outcome in (Outcome.UNFINISHED, Outcome.UNCLEAR):
            return self._ask(problem, outcome, text)
        intent = read_intent(text)
        action = "evaluate_answer" if is_open and intent is Intent.OTHER else await self._select(message, is_open)
        if action == "evaluate_answer" and is_open and self._model:
            known = known_misconceptions(self.record, topic)
            if grade := await grade_open_answer(self._model, topic, problem, text, known):
                return await self._evaluate(topic, problem, grade, message)
        state = self.record.learner.topics[topic.id]
        is_at_ease = (
            state.latest == "right" and not self.route.place.swapped and problem.id not in self.route.place.helped
        )
        if action == "question_user" and is_at_ease and is_eager(text) and self._unseen_challenge(topic):
            action = "inject_failure"
        if action == "inject_failure" and (intent is Intent.CLAIM or state.latest != "wrong"):
            self._challenge(topic, problem)
        elif action in ("teach_concept", "inject_failure"):
            await self._teach(topic, problem, text)
        else:
            self._ask(problem, Outcome.NO_ANSWER, text)

    async def _select(self, message: _Pending, is_open: bool) -> ActionName:
        text = message["text"]
        if not self._model:
            return select_by_rules(text, asked=True)["action"]
        earlier = Conversation(self.record.session_id).page(HISTORY_SHOWN, before=message["position"])
        selection = await select(text, (await arun(self.record.store, earlier)).rows, self._model)
        # Rules would take "leaves help the plant…" for a plea, and the answer would never be graded.
        if selection["source"] == "rules" and is_open and len(text.split()) > _LONGEST_PLEA_WORDS:
            raise CannotGradeNow
        return selection["action"]

    async def _evaluate(self, topic: Topic, problem: Problem, grade: Grade, message: _Pending) -> None:
        record, route = self.record, self.route
        helped = problem.id in route.place.helped
        if helped:
            route.place.helped.remove(problem.id)
        misconception = None if grade.correct else merged(grade.misconception, known_misconceptions(record, topic))
        size = None if self._material.is_written(topic.id) else topic_size(topic)
        await record.add_answer(
            Answer(
                topic.id,
                problem.id,
                grade.correct,
                record.latest(topic.id, message["at"]),
                helped=helped,
                multiple_choice=bool(problem.choices),
                topic_size=size,
                misconception=misconception,
                graded_by=grade.graded_by,
                message_id=message["message_id"],
                course_wording=misconception in named_mistakes(topic),
            )
        )
        state = record.learner.topics[topic.id]
        action, reason = decide(state), explain(state)
        await route.after_answer(topic, problem, grade.correct, action)
        content = "\n\n".join([*route.said, await route.question()])
        route.said.insert(0, wording.feedback(grade))
        following = route.place.topic
        record.add_decision(topic.id, action, reason, next_topic=following)
        self._action, self._correct, self.has_news = "evaluate_answer", grade.correct, True
        self._lesson = make_lesson(state, action, following, content, reason, complete=following is None)
        self._stuck = record.standing(topic.id).status == "stuck"

    async def _teach(self, topic: Topic, problem: Problem, text: str) -> None:
        place, said = self.route.place, self.route.said
        self._action = "teach_concept"
        if wants_another(text) and await self.route.swap(topic, problem):
            return
        place.give_help(problem.id)
        has_hint = place.hints < len(problem.hints)
        way_out = ['If it is still too hard, say "skip".'] if not has_hint and len(topic.problems) > 1 else []
        if not has_hint or re.search(r"\b(explain|explanation|teach)\b", text[:2000], re.I):
            topic = await self._material.explained(topic.id)
            # The plain explanation opened the topic, so someone who asks again needs other words.
            if explanation := topic.simpler or topic.explanation:
                return said.extend([explanation, *way_out])
        if has_hint:
            place.hints += 1
            said.append(wording.hint(problem, place.hints))
        else:
            said.append(" ".join(["I have no more hints for this one. Give it your best try.", *way_out]))

    def _ask(self, problem: Problem, outcome: Outcome, text: str) -> None:
        self._action = "question_user"
        self.route.said.append(wording.ask_again(problem, outcome, text))

    def _unseen_challenge(self, topic: Topic) -> Problem | None:
        seen = self.record.learner.topics[topic.id].questions
        posed = find_problem(topic, self.route.place.problem)
        if posed and posed.challenge:
            return None
        return next((problem for problem in topic.problems if problem.challenge and problem.id not in seen), None)

    def _challenge(self, topic: Topic, problem: Problem) -> None:
        route, seen = self.route, self.record.learner.topics[topic.id].questions
        self._action = "inject_failure"
        # Ruling out one of a few choices would be a hint, not a challenge.
        flawed = (p for p in (problem, *topic.problems) if p.mistakes and not p.choices and p.id not in seen)
        if challenge := self._unseen_challenge(topic):
            route.said.append("Let's see how far you can go. Here is a harder one.")
            route.pose(challenge)
        elif not problem.challenge and not route.place.worked_mistake and (example := next(flawed, None)):
            route.said.append("Let's see if you can put a mistake right.")
            route.pose(example, next(iter(example.mistakes)))
        elif later := [p for p in topic.problems[topic.problems.index(problem) + 1 :] if p.id not in seen]:
            route.said.append("Good! Let's check with one from further on.")
            route.pose(later[-1])
        else:
            route.said.append("Good! Show me with this one.")

    async def turn(self, before: list[str]) -> Turn:
        """`before` is what was said to earlier messages that were only now dealt with."""
        topic, problem = await self.route.current()
        return Turn(
            reply="\n\n".join([*before, *self.route.said, await self.route.question()]),
            action=self._action,
            lesson=self._lesson,
            correct=self._correct,
            problem=OpenProblem(problem.id, problem.prompt, list(problem.choices)) if problem else None,
            complete=topic is None,
            stuck=self._stuck or bool(topic and self.record.standing(topic.id).status == "stuck"),
            session_id=self.record.session_id or "",
        )

    async def commit(self, turn: Turn, message: _Pending | None, retold: Sequence[str] = ()) -> Turn | None:
        """None if the record changed meanwhile. With no message and no change of place, nothing is stored.

        `retold` are the earlier messages that the reply speaks of, so that it can be pruned with them.
        """
        changes, place = self.record.changes, self.route.place
        if message or vars(place) != self.record.loaded["place"] or not self.record.session_id:
            metadata = {"problem_id": place.problem, "posed": place.posed}
            changes |= {
                "place": vars(place),
                "reply": {"role": "assistant", "content": turn.reply, "metadata": metadata},
                "retold": list(retold),
            }
        if message:
            changes["turn"] = {"message_id": message["message_id"], "result": stored_result(turn)}
        return replace(turn, session_id=self.record.session_id or "") if await self.record.commit() else None
