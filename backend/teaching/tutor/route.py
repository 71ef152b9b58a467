"""The way through a course: which topic and which problem come next, and what is said on the way."""

import hashlib
from copy import deepcopy
from dataclasses import replace

from ...courses.course import Course, Problem, Topic, everyday_problems, find_problem, pose
from ...learning.choosing import choose_problem, is_aimed
from ...learning.policy import STUCK_AFTER, Action
from ...storage.bookmark import Place
from ...storage.learner_record import Record
from .._material import Material
from ..lesson import next_topic
from ..writer import course_complete

_MOST_REVIEWS = 3
_REST_BETWEEN_REVIEWS = 12 * 3600
_DETOUR_ANSWERS = 3
_EASY_CHANCE = 0.9
# An answer is shown only while this many problems are unseen, so that it cannot just be copied back.
_SPARE_PROBLEMS = 4


class Route:
    """Changes `place`, and adds to `said`. The open problem is not in `said`: see `question`."""

    def __init__(self, course: Course, record: Record, material: Material) -> None:
        self._course, self._record, self._material = course, record, material
        self.place = Place(**deepcopy(record.loaded["place"] or {}))
        self.said: list[str] = []
        # A turn that an answer key graded does not wait for a model to write an introduction.
        self.may_write_introduction = True

    async def current(self) -> tuple[Topic | None, Problem | None]:
        if self.place.topic not in self._course._by_id:
            return None, None
        topic = await self._material.topic(self.place.topic)
        return topic, find_problem(topic, self.place.problem)

    async def question(self) -> str:
        """What the learner is asked to do now."""
        topic, problem = await self.current()
        if problem and self.place.worked_mistake:
            claim = f"Someone answered {self.place.worked_mistake}, which is a mistake. What should it be?"
            return f"{pose(problem)}\n\n{claim}"
        if problem:
            return pose(problem)
        if not topic:
            has_reviews = any(self._record.standing(each.id).next_review for each in self._course.topics)
            invitation = " Come back in a few days, and we'll see what has stuck." if has_reviews else ""
            return course_complete(self._course) + invitation
        if self._record.standing(topic.id).status == "read":
            return 'I have no questions that I can check on this topic. Say "next" to go on.'
        return "I can't prepare a question just now. Please try again in a moment."

    async def settle(self) -> bool:
        """Move, if there is no place yet or it no longer holds. A teacher or an edited course can cause that."""
        place = self.place
        topic, problem = await self.current()
        if topic is None:
            if place.topic is None and next_topic(self._course, self._record) is None:
                return False
            await self.move_on()
            return True
        status = self._record.standing(topic.id).status
        if status == "mastered" and not (place.reviewing or place.detour_left):
            await self.move_on(topic)
        elif problem is None and status != "read":
            await self.open(topic.id)
        elif problem and place.shown != _digest(problem):
            self.said.append("This question has changed since you saw it. Here it is again.")
            self.pose(problem)
        else:
            return False
        return True

    async def start_due_reviews(self) -> bool:
        place, record = self.place, self._record
        rested = place.reviewed_at is None or record.now - place.reviewed_at >= _REST_BETWEEN_REVIEWS
        if place.reviewing or not rested:
            return False
        dates = ((record.standing(topic.id).next_review, topic.id) for topic in self._course.topics)
        due = sorted(
            (date, name) for date, name in dates if date and date <= record.now and self._material.can_ask(name)
        )
        if not due:
            return False
        place.reviews, place.reviewed_at = [name for _, name in due[:_MOST_REVIEWS]], record.now
        place.back_to = place.back_to or place.topic
        await self.move_on()
        return True

    async def move_on(self, finished: Topic | None = None) -> None:
        place = self.place
        place.reviewing, place.detour_left = False, 0
        while place.reviews:
            name = place.reviews.pop(0)
            if self._record.standing(name).status == "mastered" and self._material.can_ask(name):
                place.reviewing = True
                return await self.open(name)
        back_to, place.back_to = place.back_to, None
        if back_to in self._course._by_id and not self._record.has_passed(back_to):
            return await self.open(back_to)
        if following := next_topic(self._course, self._record, finished):
            return await self.open(following.id)
        place.topic = None
        self.pose(None)

    async def open(self, topic_id: str) -> None:
        self.place.topic = topic_id
        topic = await self._material.stocked(topic_id)
        if not topic.problems and not self._material.model and not self._record.has_passed(topic_id):
            await self._record.add_mark(topic_id, "read")
        self.pose(await self._record.choose_problem(topic))
        await self.introduce()

    async def introduce(self) -> None:
        topic, _ = await self.current()
        if topic is None:
            return
        if self.place.reviewing:
            self.said.append(f"Review: {topic.title}")
        elif (await self._record.state(topic.id)).answers:
            self.said.append(f"Topic: {topic.title}")
        else:
            if self.may_write_introduction and topic.problems:
                topic = await self._material.explained(topic.id)
            self.said += filter(None, [f"Topic: {topic.title}", topic.explanation])

    def pose(self, problem: Problem | None, worked_mistake: str | None = None) -> None:
        place = self.place
        if problem or place.problem:
            place.posed += 1
        place.problem, place.worked_mistake = problem.id if problem else None, worked_mistake
        place.shown, place.swapped = _digest(problem) if problem else None, False
        place.hints = place.misses = 0

    async def swap(self, topic: Topic, problem: Problem) -> bool:
        """Pose another problem in this one's place, if there is one. Skips take the problems in turn."""
        problems = everyday_problems(topic.problems)
        if problem in problems:
            place = problems.index(problem)
            problems = problems[place + 1 :] + problems[:place]
        state, chance = await self._record.state(topic.id), self._record.chances(topic.id)
        other = choose_problem(problems, replace(state, misconceptions=[]), chance=chance, target=_EASY_CHANCE)
        if other:
            self.said.append("No problem. Try this one instead.")
            self.pose(other)
            self.place.swapped = True
        return other is not None

    async def after_answer(self, topic: Topic, problem: Problem, correct: bool, action: Action) -> None:
        place = self.place
        stuck = self._record.standing(topic.id).status == "stuck"
        if place.reviewing and not correct:
            place.reviewing = False
            self.said.append(f"Let's refresh {topic.title} before we go on.")
        if place.detour_left:
            place.detour_left -= 1
            if action is Action.ADVANCE or not place.detour_left:
                self.said.append("Now back to where we were.")
                return await self.move_on(topic)
        elif action is Action.ADVANCE:
            place.simplified.pop(topic.id, None)
            self.said.append("You still have it." if place.reviewing else f"You have mastered {topic.title}.")
            return await self.move_on(topic)
        elif stuck and await self._leave_for_now(topic, correct):
            return
        if action is Action.SIMPLIFY and not place.detour_left:
            await self._simplify(topic, problem)
        else:
            await self._reinforce(topic, problem, correct)
        if not correct and place.problem == problem.id:
            place.give_help(problem.id)

    async def _leave_for_now(self, topic: Topic, correct: bool) -> bool:
        other = next_topic(self._course, self._record)
        if other and self._record.standing(other.id).status != "stuck":
            verdict = "is coming along" if correct else "is a tough one, and worth asking your teacher about"
            self.said.append(f"{topic.title} {verdict}. Let's try something else, and come back to it.")
            await self.open(other.id)
            return True
        if not correct and self._record.learner.topics[topic.id].tries % STUCK_AFTER == 0:
            self.said.append("This topic is a tough one, and worth asking your teacher about. We can keep practising.")
        return False

    async def _reinforce(self, topic: Topic, problem: Problem, correct: bool) -> None:
        topic = await self._material.stocked(topic.id)
        following = await self._record.choose_problem(topic, avoid=problem)
        misconceptions = self._record.learner.topics[topic.id].open_misconceptions
        if not correct and not self.place.misses and not (following and is_aimed(following, misconceptions)):
            self.place.misses += 1
            self.said.append("Have another go, or ask for a hint.")
        else:
            self.said.append(
                "Once more." if following == problem else "Here is another." if correct else "Try this one."
            )
            self.pose(following)

    async def _simplify(self, topic: Topic, missed: Problem) -> None:
        place = self.place
        times = place.simplified[topic.id] = place.simplified.get(topic.id, 0) + 1
        prerequisites = [name for name in topic.requires if self._material.can_ask(name)]
        if times == 2 and prerequisites:
            weakest = min(prerequisites, key=lambda name: self._record.standing(name).understanding)
            place.back_to, place.detour_left, place.reviews = topic.id, _DETOUR_ANSWERS, []
            self.said.append("Let's step back to something that this builds on, and then return.")
            return await self.open(weakest)
        if times == 1:
            topic = await self._material.explained(topic.id, simpler=True)
        if times == 1 and topic.simpler:
            self.said += ["Let's look at it more simply.", topic.simpler]
        else:
            self._work_through(topic, missed)
        self.said.append("Now try this one.")
        topic = await self._material.stocked(topic.id)
        self.pose(await self._record.choose_problem(topic, target=_EASY_CHANCE, avoid=missed))

    def _work_through(self, topic: Topic, missed: Problem) -> None:
        seen = self._record.learner.topics[topic.id].questions
        steps = [f"{n}. {hint}" if len(missed.hints) > 1 else hint for n, hint in enumerate(missed.hints, 1)]
        if missed.answers and sum(problem.id not in seen for problem in topic.problems) >= _SPARE_PROBLEMS:
            steps.append(f"The answer was: {missed.answers[0]}")
        if steps:
            self.place.give_help(missed.id)
            self.said += [f"Let's look at that one again: {missed.prompt}", "\n".join(steps)]
        else:
            self.said += filter(None, ["Let's slow down.", topic.explanation])


def _digest(problem: Problem) -> str:
    return hashlib.sha256(pose(problem).encode()).hexdigest()[:12]
