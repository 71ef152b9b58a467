"""Finding whom a file's learners are, since another tool knows them by an address, a school's id or a name."""

from collections import Counter
from dataclasses import dataclass

from ..db.store import Store
from ..school.directory import Directory
from ..storage.people import ListedPerson, known_people
from .log import Log


@dataclass(frozen=True, kw_only=True)
class FilePeople:
    # By the file's word for each learner, their id. Someone who is not known keeps that word as their id.
    ids: dict[str, str]
    # By the same, the name that the course has for them.
    names: dict[str, str]
    # Those who are known elsewhere, and are new to this course.
    newcomers: list[ListedPerson]


async def find_people(log: Log, course_id: str, store: Store, teacher: str | None) -> FilePeople:
    written = {row.learner for row in log.rows}
    directory = await Directory.load(store, course_id, written, teacher)
    ids, by_name = {}, {}
    for learner in written:
        known = directory.known_as(learner)
        ids[learner] = min(known) if len(known) == 1 else learner
        called = directory.called(log.names.get(learner, learner))
        if not known and len(called) == 1:
            by_name[learner] = min(called)
    # A name settles nothing if two of the file's learners would then be one person.
    claims = Counter([*ids.values(), *by_name.values()])
    ids |= {learner: user_id for learner, user_id in by_name.items() if claims[user_id] == 1}
    outside = {user_id: learner for learner, user_id in ids.items() if user_id not in directory.listed}
    return FilePeople(
        ids=ids,
        names={learner: directory.names[user_id] for learner, user_id in ids.items() if user_id in directory.names},
        newcomers=[
            ListedPerson(user_id=user_id, listed_as=None if outside[user_id] == user_id else outside[user_id])
            for user_id in await known_people(store, outside)
        ],
    )
