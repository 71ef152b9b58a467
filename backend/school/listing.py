"""Working out whom each line of a roster means: someone who is known already, or someone new."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from ..db.store import Store
from ..errors import StudyMateError
from ..storage.people import Alias, Identity, ListedPerson, load_identities, new_person_id
from .directory import Directory
from .roster_lines import RosterLine


@dataclass(frozen=True, kw_only=True)
class Roll:
    """The people on a roster."""

    directory: Directory
    # By id, in the roster's order.
    people: dict[str, ListedPerson]
    # By each id that has only imported results, the person whose line gave it as their address or school id.
    strays: dict[str, str]

    @classmethod
    async def of(
        cls, lines: Sequence[RosterLine], store: Store, course_id: str, class_name: str, teacher: str | None
    ) -> Self:
        asked = [written for line in lines for written in _ways(line)]
        directory = await Directory.load(store, course_id, asked, teacher)
        unlisted = directory.with_records.intersection(asked) - directory.listed - directory.members.keys()
        # A line that gives only the id of someone in a class leaves nothing to weigh.
        unsure = [line for line in lines if line.id not in directory.members or len(_ways(line)) > 1]
        identities = await load_identities(store, unlisted.union(*(_candidates(line, directory) for line in unsure)))
        finder = _Finder(
            directory=directory,
            class_name=class_name,
            identities=identities,
            strays={user_id for user_id in unlisted if course_id not in identities[user_id].worked_in},
            named_outright={user_id for written in asked for user_id in directory.known_as(written)},
        )
        people: dict[str, ListedPerson] = {}
        strays: dict[str, str] = {}
        for line in lines:
            found = finder.find(line)
            user_id = found or new_person_id()
            if user_id in people:
                raise _problem(line, "this is the same pupil as an earlier line")
            finder.named_outright.add(user_id)
            people[user_id] = _listing(line, user_id, is_generated=found is None)
            strays |= {written: user_id for written in _ways(line) if written in finder.strays}
        return cls(
            directory=directory, people=people, strays={old: new for old, new in strays.items() if old not in people}
        )


@dataclass(frozen=True, kw_only=True)
class _Finder:
    directory: Directory
    class_name: str
    identities: dict[str, Identity]
    strays: set[str]
    # Those whom a line is known to mean, so that no other line takes them for sharing a name.
    named_outright: set[str]

    def find(self, line: RosterLine) -> str | None:
        """Return the id of whomever a line means, or None for someone new who needs one."""
        by_id = self.directory.known_as(line.id) if line.id else set()
        if len(by_id) > 1:
            raise _problem(line, f"{line.id!r} is a school id of more than one pupil")
        by_address = self._by_address(line)
        in_a_class = (by_id | by_address) & self.directory.members.keys()
        if len(in_a_class) > 1:
            raise _problem(line, "it names two different pupils of this course")
        if in_a_class:
            return in_a_class.pop()
        if line.id and self.identities[line.id].has_account:
            return line.id
        if by_id - self.strays:
            return by_id.pop()
        return (
            self._namesake(line, self.class_name)
            or min(by_address - self.strays, default=None)
            or self._namesake(line, None)
            or self._own_id(line)
            or min(by_address, default=None)
        )

    def _own_id(self, line: RosterLine) -> str | None:
        if line.id and line.is_id_the_schools and line.name and not self.directory.has(line.id):
            return None
        return line.id

    def _by_address(self, line: RosterLine) -> set[str]:
        """Two pupils with ids of their own are two pupils, even if a family has given both one address."""
        found = self.directory.known_as(line.address) if line.address else set()
        if line.id is None:
            return found
        return {each for each in found if each in self.strays or self._is_not_a_schools_id(each)}

    def _is_not_a_schools_id(self, user_id: str) -> bool:
        return self.identities[user_id].is_generated or self.identities[user_id].has_account

    def _namesake(self, line: RosterLine, class_name: str | None) -> str | None:
        """A name alone never takes a pupil from another class, where it may well be another child's."""
        called = self.directory.called(line.name) if line.name else set()
        found = [each for each in called - self.named_outright if self.directory.class_of(each) == class_name]
        if line.id or line.address:
            found = [each for each in found if self._may_gain(line, self.identities[each])]
        if len(found) > 1:
            raise _problem(line, "more than one pupil has this name. Add their address or id, or rename one of them")
        return found[0] if found else None

    @staticmethod
    def _may_gain(line: RosterLine, namesake: Identity) -> bool:
        if line.id is None:
            return not namesake.has_account
        has_another_id = any(each.kind == "school_id" and "@" not in each.value for each in namesake.aliases)
        return namesake.is_generated and not has_another_id


def _ways(line: RosterLine) -> list[str]:
    return [written for written in (line.id, line.address, *line.school_ids) if written]


def _candidates(line: RosterLine, directory: Directory) -> set[str]:
    found = {user_id for written in _ways(line) for user_id in directory.known_as(written)}
    return found | directory.called(line.name or "") | ({line.id} if line.id else set())


def _listing(line: RosterLine, user_id: str, *, is_generated: bool) -> ListedPerson:
    other_ids = [written for written in dict.fromkeys([line.id, *line.school_ids]) if written and written != user_id]
    aliases = [Alias(kind="school_id", value=written) for written in other_ids]
    if line.address:
        aliases.append(Alias(kind="address", value=line.address))
    listed_as = line.address or (line.id if line.id != user_id else None)
    return ListedPerson(
        user_id=user_id, is_generated=is_generated, name=line.name, listed_as=listed_as, aliases=aliases
    )


def _problem(line: RosterLine, problem: str) -> StudyMateError:
    return StudyMateError(f"{line.place or line.name or line.id}: {problem}")
