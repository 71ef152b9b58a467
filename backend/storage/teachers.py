"""Who teaches what."""

from ..db.store import Call, Store, arun


async def set_teaching(store: Store, user_id: str, course_id: str, *, teaches: bool) -> list[str]:
    """Returns the course's teachers."""
    arguments = {"user_id": user_id, "course_id": course_id, "teaches": teaches}
    return await arun(store, Call("set_teacher", arguments, lambda reply: list(reply["teachers"]), writes=True))


async def courses_taught(store: Store, user_id: str) -> list[str]:
    return await arun(store, Call("courses_taught", {"user_id": user_id}, list))
