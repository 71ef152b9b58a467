"""Who is calling, and whose data they may touch."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Self

from ..checks import check_id
from ..errors import StudyMateError, Unauthorized


class Role(Enum):
    # The operator's own code. It may act for anyone.
    TRUSTED = auto()
    # May act only for themselves, and never write the tutor's side of a course conversation.
    LEARNER = auto()
    # May also read the learners of the courses that they teach, but never act for them.
    TEACHER = auto()


def unauthorized() -> StudyMateError:
    return Unauthorized("Unauthorized", "CONSTRAINT_VIOLATION")


@dataclass(frozen=True)
class Caller:
    role: Role
    # None only for a trusted caller.
    user_id: str | None = None
    # The operator is playing this learner.
    is_played: bool = False

    @classmethod
    def trusted(cls) -> Self:
        return cls(Role.TRUSTED)

    @classmethod
    def learner(cls, user_id: str, *, is_played: bool = False) -> Self:
        return cls(Role.LEARNER, check_id(user_id, "user_id"), is_played)

    @classmethod
    def teacher(cls, user_id: str) -> Self:
        return cls(Role.TEACHER, check_id(user_id, "user_id"))

    @property
    def is_trusted(self) -> bool:
        return self.role is Role.TRUSTED

    @property
    def may_take_any_course(self) -> bool:
        return self.is_trusted or self.is_played

    def acting_for(self, user_id: str | None) -> str:
        """Whom a call is about. A trusted caller must say; anyone else need not, and may name only themselves."""
        if self.is_trusted:
            return check_id(user_id, "user_id")
        if self.user_id is None or user_id not in (None, self.user_id):
            raise unauthorized()
        return self.user_id
