"""The problems of a course's other versions, one of which a learner may have been shown."""

import json

from ..courses.course import Course
from ..courses.reading import problem_from_mapping
from ..courses.topics import Problem, Topic
from ..db.store import Call, Store, arun


async def keep_problems(store: Store, course: Course) -> None:
    arguments = {"course_id": course.id, "digest": course.content_digest, "course": course.as_json}
    await arun(store, Call("keep_problems", arguments, writes=True))


async def other_problems(store: Store, course: Course, topic: Topic) -> list[Problem]:
    """Those that other versions have on this topic, and this version lacks. The newest come first."""
    arguments = {"course_id": course.id, "digest": course.content_digest, "topics": [topic.id, *topic.replaces]}
    texts: list[str] = await arun(store, Call("other_problems", arguments, list))
    return [problem_from_mapping(json.loads(text)) for text in texts]
