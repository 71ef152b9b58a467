"""A teacher's uploads: a course, a question bank or results. Each is previewed before anything is stored."""

import asyncio
from dataclasses import dataclass, replace

from ..agents.courses import CoursePreview, preview_course
from ..analytics.importing import Effects, Imported, import_answers, plan_import
from ..analytics.log_file import ReadOptions
from ..analytics.preview import Preview
from ..banks.importing import ImportedBank, course_id_for, read_bank
from ..checks import check_count, check_id
from ..courses.changes import replaced_prompts
from ..courses.checking import check_file
from ..courses.course import Course
from ..courses.editing import with_topics
from ..db.store import arun
from ..errors import StudyMateError
from ..files.reading import InputFile
from ..storage.admissions import set_course_access
from ..storage.concerns import find_concerns
from ..storage.imports import PastImport, list_imports, undo_import
from ..storage.people import listed_in
from ..storage.rosters import load_members
from ..storage.saved_courses import look_up, save_edition
from ..storage.teachers import load_author, posts_in, set_teaching
from .access import CourseAccess, CourseService, posts_of, require_author


@dataclass(frozen=True, kw_only=True)
class CourseUpload:
    applied: bool
    # As it would be saved, answer keys included.
    course: Course
    # What that does to learners. Its `latest_version` is the one to confirm with.
    effects: CoursePreview
    # Titles by id, of the topics that the course has had so far.
    former_topics: dict[str, str]
    # The prompts of the questions that it replaces with others of the same id.
    replaced: list[str]
    # About the file.
    warnings: list[str]
    # For a bank: what became of each question.
    bank: ImportedBank | None = None


@dataclass(frozen=True, kw_only=True)
class ResultsUpload:
    preview: Preview
    effects: Effects
    # The file's learners who are in no class, where the course has classes.
    unlisted: list[str]
    # By the file's word for a learner, their name in the course.
    names: dict[str, str]
    # None until it is stored.
    imported: Imported | None


def as_course_file(draft: Course) -> InputFile:
    """A draft is previewed and saved as an uploaded course is."""
    return InputFile("draft.json", draft.as_json.encode())


async def _own_learners(access: CourseAccess) -> list[str] | None:
    return None if access.class_names is None else list((await access.group(None)).members)


class UploadService(CourseService):
    """A teacher of a whole course may change it, and make new ones. One of a class may only upload its results."""

    async def course(self, file: InputFile, confirm_version: int | None = None) -> CourseUpload:
        """A course file. The id in it says whether it is a new course, or a new version of one."""
        await require_author(self._caller, self._store)
        course, traps = await asyncio.to_thread(check_file, file)
        warnings = [f"Line {trap.line} ({trap.part}): {trap.warning}" for trap in traps]
        return await self._save(course, warnings, confirm_version)

    async def bank(
        self,
        file: InputFile,
        *,
        course_id: str | None = None,
        title: str | None = None,
        language: str = "en",
        confirm_version: int | None = None,
    ) -> CourseUpload:
        """Its questions join the course `course_id`; or else they make a new one, with this `title` and `language`."""
        await require_author(self._caller, self._store)
        base = None
        if course_id is not None:
            access = await self._access(course_id)
            access.require_whole_course()
            base = access.course if isinstance(access.course, Course) else None
            language = access.course.language
        name = check_id(title or file.path.stem, "title").strip()
        new_id = course_id or course_id_for(name)
        bank = await asyncio.to_thread(read_bank, file, course_id=new_id, title=name, language=language)
        if bank.course is None:
            reasons = "".join(f" Line {each.line}: {each.why}" for each in bank.left_out[:3])
            raise StudyMateError(f"No question of {file.name} could be used.{reasons}")
        # A confirmation that is repeated finds the course made already.
        if course_id is None and confirm_version is None and await self._is_taken(new_id):
            raise StudyMateError(f"There is a course called “{name}” already. Give this one another name.")
        course = with_topics(base, bank.course.topics) if base else bank.course
        return replace(await self._save(course, list(bank.warnings), confirm_version), bank=bank)

    async def results(
        self, course_id: str, file: InputFile, options: ReadOptions | None = None, *, apply: bool = False
    ) -> ResultsUpload:
        """Answers that are there already are corrected, and not stored again."""
        access = await self._access(course_id)
        plan = await plan_import(file, access.course, self._store, options, self._caller.user_id)
        members, ids = await load_members(self._store, access.course.id), plan.people.ids
        if access.class_names is not None:
            for row in plan.log.rows:
                member = members.get(ids[row.learner])
                if member is None or member.class_name not in access.class_names:
                    raise StudyMateError(
                        f"{file.name}, line {row.line}: {row.learner!r} is not the id of a learner in your classes"
                    )
        return ResultsUpload(
            preview=plan.preview,
            effects=plan.effects,
            unlisted=sorted(learner for learner in ids if ids[learner] not in members) if members else [],
            names=plan.log.names | plan.people.names,
            imported=await import_answers(plan, self._store) if apply else None,
        )

    async def imports(self, course_id: str) -> list[PastImport]:
        """The latest first, as far as they concern the caller's learners."""
        access = await self._access(course_id)
        return await list_imports(self._store, access.course.id, await _own_learners(access))

    async def undo_import(self, course_id: str, import_id: str) -> PastImport:
        """Undo it for the caller's learners."""
        access = await self._access(course_id)
        return await undo_import(self._store, access.course.id, import_id, await _own_learners(access))

    async def _save(self, course: Course, warnings: list[str], confirm_version: int | None) -> CourseUpload:
        is_new = not await self._is_taken(course.id)
        if not is_new and not await self._teaches_whole(course.id):
            raise StudyMateError(f"Another course has the id {course.id!r}. Give this one an id of its own.")
        if any(isinstance(served, Course) and served.id == course.id for served in self._courses):
            raise StudyMateError("This course is read from a file on the server. Ask whoever runs it to change that.")
        effects = await preview_course(course, self._store)
        former = await look_up(self._store, course.id)
        if confirm_version is not None:
            expected = check_count(confirm_version, "confirm_version")
            if is_new and expected == 0:  # It is closed first, so that it is never open to all, even for a moment.
                await set_course_access(self._store, course.id, is_open_to_all=False)
            await save_edition(self._store, course, expected)
            if is_new and self._caller.user_id:
                await self._give_course(self._caller.user_id, course.id)
        return CourseUpload(
            applied=confirm_version is not None,
            course=course,
            effects=effects,
            former_topics=dict(former.uncharted.known_titles),
            replaced=replaced_prompts(former.edition.course, course) if former.edition else [],
            warnings=warnings,
        )

    async def _give_course(self, teacher: str, course_id: str) -> None:
        author = await load_author(self._store, teacher)
        may_erase = author is not None and author.may_erase
        await set_teaching(self._store, teacher, course_id, teaches=True, class_name=None, may_erase=may_erase)

    async def _teaches_whole(self, course_id: str) -> bool:
        posts = await posts_of(self._caller, self._store)
        return self._caller.is_trusted or any((post.course_id, post.class_name) == (course_id, None) for post in posts)

    async def _is_taken(self, course_id: str) -> bool:
        """Whoever makes a course becomes its teacher, so an id with anything under it is not free."""
        listing = await look_up(self._store, course_id)
        is_served = any(course.id == course_id for course in self._courses)
        if listing.edition or listing.has_learners or is_served:
            return True
        return bool(
            await posts_in(self._store, course_id)
            or await listed_in(self._store, course_id)
            or await arun(self._store, find_concerns(course_id=course_id, with_words=False))
        )
