"""What a decision gives the learner next. The same evidence gives the same content, and no model writes it twice."""

import hashlib
import json
from dataclasses import replace

from ...courses.course import Course
from ...courses.topics import Problem, Topic, find_problem, pose
from ...courses.uncharted import AnyCourse
from ...languages.wording import Phrase, paragraphs
from ...learning.choosing import EASY_CHANCE
from ...learning.policy import Action
from ...llm.models import Model
from ...storage.learner_record import LearnerRecord, ShownContent
from ...storage.unread import OpenWork
from ..material import with_material
from ..writer import Content, ContentWriter

# Ends the fingerprint of a SIMPLIFY whose explanation the learner has replied to.
_EXPLAINED = " explained"


class LessonContent:
    def __init__(self, course: AnyCourse, topic: Topic, model: Model | None) -> None:
        self._course, self._topic = course, topic
        self._without_model, self._with_model = ContentWriter(course, None), ContentWriter(course, model)

    async def choose(
        self, record: LearnerRecord, action: Action, open_work: OpenWork | None, *, may_write: bool
    ) -> Content:
        """It has a `fingerprint` if it differs from the topic's last content, and so is to be stored."""
        following = None
        if action is Action.ADVANCE and isinstance(self._course, Course):
            following = record.progress.next_topic(self._course, self._topic)
        shown = record.shown_content.get(self._topic.id, ShownContent())
        unfinished = open_work if open_work and open_work.work.is_under_way and action is not Action.ADVANCE else None
        fingerprint = self._fingerprint(record, action, following, unfinished)
        # A simpler explanation is followed by an easy problem, or the learner would never be asked again.
        has_replied = bool(record.unread and record.unread.screening.messages) and shown.fingerprint == fingerprint
        is_explained = action is Action.SIMPLIFY and (has_replied or shown.fingerprint == fingerprint + _EXPLAINED)
        if is_explained:
            action, fingerprint = Action.REINFORCE, fingerprint + _EXPLAINED
        if shown.fingerprint != fingerprint:
            shown = ShownContent()

        if following:
            await record.load_topic(following.id)
        problem = self._problem(record, following or self._topic, open_work, shown, is_easy=is_explained)
        if unfinished:
            content = self._carrying_on(unfinished)
        else:
            content = await self._write(self._without_model, record, action, following, problem)
        is_written_already = content.is_instruction and shown.content not in (None, content.text)
        if is_written_already:
            return Content(topic=shown.next_topic, text=shown.content or "")
        if content.is_instruction and may_write:
            content = await self._write(self._with_model, record, action, following, problem)
        return content if content.text == shown.content else replace(content, fingerprint=fingerprint)

    def _fingerprint(
        self, record: LearnerRecord, action: Action, following: Topic | None, unfinished: OpenWork | None
    ) -> str:
        """Of all that the content is chosen from."""
        state = record.progress.state(self._topic.id)
        # A trip through JSON can turn 1.0 into 1, which must not count as a change.
        evidence = [state.answers, float(state.s), float(state.f), state.teacher_says, state.open_misconceptions]
        tries = [state.wrong_run, state.skips, unfinished and unfinished.asked_in]
        basis = json.dumps([self._course.digest, action, following and following.id, evidence, tries])
        return hashlib.sha256(basis.encode()).hexdigest()[:32]

    def _problem(
        self, record: LearnerRecord, topic: Topic, open_work: OpenWork | None, shown: ShownContent, *, is_easy: bool
    ) -> Problem | None:
        if same_as_before := find_problem(topic, shown.problem):
            return same_as_before
        latest = find_problem(topic, open_work.problem) if open_work else None
        if latest and open_work and open_work.is_skipped:
            return record.progress.problem_after_skip(topic, latest) or latest
        if is_easy:
            return record.progress.choose_problem(topic, target=EASY_CHANCE, avoid=latest, example=topic.simpler)
        return record.progress.choose_problem(topic)

    def _carrying_on(self, unfinished: OpenWork) -> Content:
        problem = find_problem(self._topic, unfinished.problem)
        asking = Phrase.WHAT_ELSE if unfinished.work.follow_ups else Phrase.KEEP_GOING
        text = paragraphs([asking, pose(problem) if problem else ""], self._course.language)
        return Content(topic=self._course.name_of(self._topic), text=text, problem=problem)

    async def _write(
        self,
        writer: ContentWriter,
        record: LearnerRecord,
        action: Action,
        following: Topic | None,
        problem: Problem | None,
    ) -> Content:
        topic = self._topic
        if action is Action.SIMPLIFY:
            return await writer.simpler(with_material(topic, record.materials.get(topic.id)))
        if action is Action.REINFORCE:
            return await writer.practice(topic, problem, record.progress.state(topic.id).open_misconceptions)
        if following:
            return await writer.opening(with_material(following, record.materials.get(following.id)), problem)
        if isinstance(self._course, Course):
            return writer.course_complete()
        return await writer.uncharted_next(topic)
