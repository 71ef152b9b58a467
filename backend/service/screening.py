"""Looking for danger in what a learner writes outside a lesson: a message, a title or a note."""

import asyncio
from collections.abc import Sequence
from typing import Any

from ..agents.tool_selector import atool_selector
from ..courses.uncharted import AnyCourse
from ..db.store import Store, run
from ..kinds import ConcernKind
from ..llm.choice import LLM
from ..process import running_loop
from ..safety.alerting import Alerts
from ..safety.concerns import find_concern
from ..storage.concerns import Due, NewConcern, RaisedBy, find_concerns, raise_concern
from ..teaching.selector import Selection


class Screen:
    """Stores a concern, and sends its alerts. Async callers run `check` and `keep` in a thread."""

    def __init__(self, store: Store, alerts: Alerts, courses: Sequence[AnyCourse] = ()) -> None:
        """`courses` are those that the server was started with."""
        self._store, self.alerts, self._loop = store, alerts, running_loop()
        self._only_course_id = courses[0].id if len(courses) == 1 else None

    async def select_action(self, learner: str | None, text: str, history: Any, llm: LLM) -> Selection:
        """The selector's choice. A concern that it raises is kept, if the caller is a learner."""
        chosen = await atool_selector(text, history, llm=llm, user_id=learner, store=self._store)
        if learner and "concern" in chosen:
            await asyncio.to_thread(self.keep, learner, text, chosen["concern"], chosen["source"])
        return chosen

    def check(self, learner: str, words: str | None) -> None:
        """Try the rules on words that are in no message."""
        if words and (kind := find_concern(words)):
            self.keep(learner, words, kind, "rules")

    def keep(
        self, learner: str, words: str, kind: ConcernKind, raised_by: RaisedBy, message_id: str | None = None
    ) -> None:
        """The same words are one concern if they are sent again, or are first read and then stored as a message."""
        alike = [each for each in run(self._store, find_concerns(user_id=learner)) if each.text == words]
        still_open = [each for each in alike if not each.resolutions and not each.for_review]
        if message_id is None and still_open:
            return
        if message_id and any(each.message_id == message_id for each in alike):
            return
        concern = NewConcern(message_id=message_id, words=words, kind=kind, raised_by=raised_by)
        same_as = next((each.id for each in still_open if each.message_id is None), None)
        course_id = run(self._store, raise_concern(learner, concern, course_id=self._only_course_id, same_as=same_as))
        if course_id is not None:
            self.alerts.send_from_thread(self._store, Due(course_id=course_id, user_id=learner), self._loop)
