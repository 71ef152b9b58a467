"""Times of day."""

import re
from dataclasses import dataclass

from .findings import Finding, same_if
from .requirements import Requirements

# A language's file rewrites "ten to three" as "3:00-10".
_TIME = re.compile(r"(?i)(\d\d?)(?:(?:[:.]| ?h ?| )([0-5]?\d)(?:-(\d\d?))?)? ?(?:([ap])\.? ?m\.?|h|hrs|hours)?")
_HALF_A_DAY = 12 * 60


@dataclass(frozen=True, kw_only=True)
class Clock:
    minutes: int
    # "2:30" does not say which half of the day; "14:30", "02:30" and "2:30 pm" do.
    is_definite: bool
    has_am_or_pm: bool

    @classmethod
    def read(cls, key: str, question: Requirements) -> "Clock | None":
        is_time = re.search(r"(?i):\d\d|[ap]\.?m\.?$|\dh\d\d$", key) and not re.search(r"\.\d+ ?pm$", key)
        return cls._read(key) if is_time and "ratio" not in question.asks else None

    @classmethod
    def _read(cls, text: str) -> "Clock | None":
        time = _TIME.fullmatch(re.sub(r"^(\d\d)(\d\d)$", r"\1:\2", text))
        if not time or int(time[1]) > 24:
            return None
        hour, half = int(time[1]), (time[4] or "").lower()
        is_definite = bool(half) or hour > 12 or time[1].startswith("0")
        if half and hour <= 12:
            hour = hour % 12 + (12 if half == "p" else 0)
        minutes = hour * 60 + int(time[2] or 0) - int(time[3] or 0)
        return cls(minutes=minutes % (2 * _HALF_A_DAY), is_definite=is_definite, has_am_or_pm=bool(half))

    def compare(self, typed: str, question: Requirements) -> Finding:
        given = self._read(typed)
        if not given:
            return Finding.NOTHING
        if (given.minutes - self.minutes) % _HALF_A_DAY:
            return Finding.DIFFERENT if re.search(r"(?i)[:hm]", typed) else Finding.AMBIGUOUS
        if "clock" in question.asks and given.has_am_or_pm != self.has_am_or_pm:
            return Finding.OTHER_FORM
        if not self.is_definite:
            return Finding.SAME
        if given.is_definite:
            return same_if(given.minutes == self.minutes)
        is_same_figures = given.minutes == self.minutes and not self.has_am_or_pm
        return Finding.SAME if is_same_figures else Finding.AMBIGUOUS
