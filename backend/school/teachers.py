"""Naming teachers, by email address or by id."""

import re

from ..checks import check_flag, check_id
from ..courses.uncharted import NO_COURSE
from ..db.connect import StoreLike, as_store
from ..db.store import Store
from ..errors import StudyMateError
from ..storage.catalogue import CourseLike, resolve_without_store
from ..storage.teachers import set_author, set_teaching
from .accounts import is_address, known_teacher_at, teacher_at
from .classes import check_class_name, require_class
from .roster_file import as_tokens_spell_it

# As mail programs copy it: Tess Jones <tess@school.example>
_NAME_AND_ADDRESS = re.compile(r"[^<>@]*<([^<>]+)>")


async def set_teacher(
    user_id: str,
    *,
    teaches: bool = True,
    class_name: str | None = None,
    may_erase: bool | None = None,
    course: CourseLike = None,
    store: StoreLike = None,
) -> list[str]:
    """Make someone a teacher of a course or of one class, or end that. With no course, let them start their own.

    Args:
        user_id: The email address that they sign in with, or their Supabase user id. They need no account yet.
        teaches: False takes the right away.
        class_name: The class. None is the whole course.
        may_erase: Whether they may also export and erase those learners. None leaves that as it is: at first, no.
        course: A `Course`, its file or its id. None means `STUDYMATE_COURSE`, if that is set.
        store: A trusted store; by default the one from settings.

    Returns:
        The ids of the teachers of the whole course, or of that class; or of those who were named with no course.

    Raises:
        StudyMateError: For bad input, an unknown class or a database fault.
    """
    written, teaches, database = check_id(user_id, "user_id"), check_flag(teaches, "teaches"), as_store(store)
    named = resolve_without_store(course)
    if may_erase is not None:
        may_erase = check_flag(may_erase, "may_erase")
    if class_name is not None:
        class_name = check_class_name(class_name)
        await require_class(database, check_id(named.id, "course"), class_name)
    teacher = await _new_teacher(database, written) if teaches else await find_teacher(database, written)
    if named is NO_COURSE:
        return await set_author(database, teacher, is_author=teaches, may_erase=may_erase)
    return await set_teaching(database, teacher, named.id, teaches=teaches, class_name=class_name, may_erase=may_erase)


def address_in(written: str) -> str | None:
    with_name = _NAME_AND_ADDRESS.fullmatch(written.strip())
    address = with_name[1] if with_name else written.strip()
    return address if is_address(address) else None


def not_an_address(written: str) -> StudyMateError:
    return StudyMateError(
        f"“{written}” is not an email address. Give the one that they sign in with, such as tess@school.example.",
        details={"field": "teacher"},
    )


async def find_teacher(store: Store, written: str) -> str:
    """Return the id that an address or an id stands for. Any text will do, so that a mistaken entry can be removed."""
    address = address_in(written)
    if address is None:
        return as_tokens_spell_it(written)
    teacher = await known_teacher_at(store, address)
    if teacher is None:
        raise StudyMateError(f"No teacher is known by the address {address}.", "NOT_FOUND")
    return teacher


async def _new_teacher(store: Store, written: str) -> str:
    if address := address_in(written):
        return await teacher_at(store, address)
    # Some providers' ids hold an address after a bar. No token names anyone with a space.
    is_broken_address = "@" in written and "|" not in written
    if is_broken_address or len(written.split()) > 1:
        raise not_an_address(written)
    return as_tokens_spell_it(written.strip())
