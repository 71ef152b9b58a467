"""What a decision gives the learner next. The same evidence gives the same content, and no model writes it twice."""

import hashlib
import json
from dataclasses import dataclass, replace

from ...courses.course import Course
from ...courses.topics import Problem, Topic, find_problem, pose
from ...courses.uncharted import AnyCourse
from ...languages.wording import Phrase, paragraphs
from ...learning.choosing import EASY_CHANCE
from ...learning.policy import Action
from ...storage.learner_record import LearnerRecord, ShownContent
from ...storage.materials import GOAL_MET, Material
from ...storage.unread import OpenWork
from .. import content
from ..content import Content
from ..material import with_material
from ..writer import AboutLearner, ContentWriter, has_room_for_problems

# These end the fingerprint of a SIMPLIFY: one that explains, and one whose explanation the learner has replied to.
_EXPLAINING = " explaining after {answers}"
_EXPLAINED = " explained"


@dataclass(kw_only=True)
class LessonContent:
    """What a model writes is added to the record, to be kept with the decision."""

    record: LearnerRecord
    course: AnyCourse
    topic: Topic
    writer: ContentWriter
    learner: AboutLearner
    open_work: OpenWork | None
    # The caller goes wherever the lesson does, so it is given each topic's opening, and reviews.
    leads: bool
    # The learner's newest message asks for another explanation.
    wants_explaining: bool

    async def choose(self, action: Action) -> tuple[Content, str | None]:
        """The content; and the fingerprint to store it under, or None if it is what the topic last showed."""
        work = self.open_work
        unfinished = work if work and work.work.is_under_way and action is not Action.ADVANCE else None
        fingerprint = self._fingerprint(action, unfinished)
        shown = self.record.shown_content.get(self.topic.id, ShownContent())
        is_explained = action is Action.SIMPLIFY and self._has_had_explanation(shown, fingerprint)
        if action is Action.SIMPLIFY:
            fingerprint += _EXPLAINED if is_explained else self._explaining()
        if shown.fingerprint != fingerprint:
            shown = ShownContent()

        if unfinished:
            chosen = self._carrying_on(unfinished)
        elif action is Action.ADVANCE:
            chosen = await self._review(shown) or await self._next_topic(shown)
        elif action is Action.SIMPLIFY and not is_explained:
            chosen = await self._simpler(shown)
        else:
            chosen = await self._practice(shown, is_easy=is_explained)
        if self.wants_explaining and action is not Action.ADVANCE and (chosen.problem or is_explained):
            chosen = await self._explained_again(chosen)
        return chosen, None if chosen.text == shown.content else fingerprint

    def _has_had_explanation(self, shown: ShownContent, fingerprint: str) -> bool:
        """A simpler explanation is followed by an easy problem, or the learner would never be asked again."""
        has_written = bool(self.record.unread and self.record.unread.screening.messages)
        was_explaining = (shown.fingerprint or "").endswith(self._explaining())
        return shown.fingerprint == fingerprint + _EXPLAINED or (was_explaining and has_written)

    def _explaining(self) -> str:
        return _EXPLAINING.format(answers=self.record.progress.state(self.topic.id).answers)

    def _fingerprint(self, action: Action, unfinished: OpenWork | None) -> str:
        """Of the evidence that the content is chosen from."""
        state = self.record.progress.state(self.topic.id)
        # A trip through JSON can turn 1.0 into 1, which must not count as a change.
        evidence = [state.answers, float(state.s), float(state.f), state.teacher_says, state.open_misconceptions]
        tries = [state.wrong_run, state.skips, unfinished and unfinished.asked_in]
        basis = json.dumps([self.course.digest, action, evidence, tries])
        return hashlib.sha256(basis.encode()).hexdigest()[:32]

    def _carrying_on(self, unfinished: OpenWork) -> Content:
        problem = find_problem(self._whole(self.topic), unfinished.problem)
        asking = Phrase.WHAT_ELSE if unfinished.work.follow_ups else Phrase.KEEP_GOING
        text = paragraphs([asking, pose(problem) if problem else ""], self.course.language)
        return content.showing(self.course, self.topic, text, problem)

    async def _practice(self, shown: ShownContent, *, is_easy: bool) -> Content:
        topic, state = await self._stocked(self.topic), self.record.progress.state(self.topic.id)
        problem = self._problem(topic, shown, is_easy=is_easy)
        # A caller who names a topic of the course's own has introduced it.
        is_ours_to_open = self.leads or not self.topic.problems
        is_untaught = is_ours_to_open and not (state.answers or self.open_work)
        if problem and is_untaught:
            return content.opening(self.course, topic, problem)
        return content.practice(self.course, topic, problem, state.open_misconceptions)

    async def _simpler(self, shown: ShownContent) -> Content:
        earlier = self._material(self.topic)
        if shown.content in earlier.explained_again:
            return content.simpler(self.course, self.topic, shown.content or "")
        if material := await self.writer.explain_again(self.topic, earlier, self.learner):
            self.record.set_material(self.topic.id, material)
            return content.simpler(self.course, self.topic, material.explained_again[-1])
        return content.simpler(self.course, self.topic, self._whole(self.topic).simpler)

    async def _explained_again(self, asking: Content) -> Content:
        explaining = await self._simpler(ShownContent())
        if explaining.is_instruction or asking.problem is None:
            return replace(explaining, problem=asking.problem)
        return replace(asking, text=paragraphs([explaining.text, pose(asking.problem)]))

    async def _review(self, shown: ShownContent) -> Content | None:
        """A problem on the topic whose review is longest overdue. A learner who skips it goes on."""
        if not self.leads or not isinstance(self.course, Course) or (self.open_work and self.open_work.is_skipped):
            return None
        for topic_id in self.record.progress.due_reviews(self.course.topics_by_id):
            await self.record.load_topic(topic_id)
            topic = await self._stocked(self.course.topics_by_id[topic_id])
            if problem := find_problem(topic, shown.problem) or self.record.progress.choose_problem(topic):
                text = paragraphs([Phrase.REVIEW.of(topic=topic.title), pose(problem)], self.course.language)
                return content.showing(self.course, topic, text, problem)
        return None

    async def _next_topic(self, shown: ShownContent) -> Content:
        course, record = self.course, self.record
        following = None
        if isinstance(course, Course):
            following = record.progress.next_topic(record.grown(course), self.topic)
            if following is None and (not course.open or record.has_met_goal):
                return content.course_complete(course, self.topic)
        elif course.known_titles:  # It has topics, and only its file says in what order.
            return content.choose_next(self.topic)
        elif shown.next_topic:
            following = course.topic_named(shown.next_topic)
        elif shown.content == content.course_complete(course, self.topic).text:
            return content.course_complete(course, self.topic)

        if following is None:
            proposal = await self.writer.propose(self.topic, self._covered(), self.learner)
            if proposal is None:
                return content.choose_next(self.topic)
            if proposal.topic is None:
                if course.open:
                    record.set_material(GOAL_MET, Material())
                return content.course_complete(course, self.topic)
            following = proposal.topic
            await record.load_topic(following.id)
            record.add_topic(following)
        await record.load_topic(following.id)
        topic = await self._stocked(following)
        return content.opening(course, topic, self._problem(topic, shown, is_easy=False))

    def _covered(self) -> list[Topic]:
        """With no course, mastered topics may be of any subject, so they come with what is known of the learner."""
        return self.record.grown(self.course).teaching_order if isinstance(self.course, Course) else [self.topic]

    async def _stocked(self, topic: Topic) -> Topic:
        """The topic, with a problem that the learner has not seen, if problems are a model's to write."""
        earlier, seen = self._material(topic), self.record.progress.state(topic.id).questions
        has_none_left = all(problem.id in seen for problem in earlier.problems)
        may_write = not topic.problems and has_none_left and has_room_for_problems(earlier)
        if may_write and (material := await self.writer.set_problems(topic, earlier, self.learner)):
            self.record.set_material(topic.id, material)
        return self._whole(topic)

    def _problem(self, topic: Topic, shown: ShownContent, *, is_easy: bool) -> Problem | None:
        if same_as_before := find_problem(topic, shown.problem):
            return same_as_before
        progress, work = self.record.progress, self.open_work
        latest = find_problem(topic, work.problem) if work else None
        if latest and work and work.is_skipped:
            return progress.problem_after_skip(topic, latest) or latest
        if is_easy:
            return progress.choose_problem(topic, target=EASY_CHANCE, avoid=latest, example=topic.simpler)
        return progress.choose_problem(topic)

    def _material(self, topic: Topic) -> Material:
        return self.record.materials.get(topic.id, Material())

    def _whole(self, topic: Topic) -> Topic:
        return with_material(topic, self.record.materials.get(topic.id))
