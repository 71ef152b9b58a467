"""The commonest answers that the tutor could not mark, for a teacher to call right or wrong."""

from dataclasses import dataclass
from functools import cache

from ..db.store import arun
from ..marking.checking import MAX_ANSWER_CHARS, Outcome, answer_form, as_given, check
from ..school.people import Group
from ..storage.turns import unmarked_messages


@dataclass(frozen=True, kw_only=True)
class UnmarkedAnswer:
    """One answer to one question, however it was typed."""

    question_id: str
    prompt: str
    key: list[str]
    answer: str
    # The ids of those who gave it.
    learners: list[str]


async def unmarked_answers(group: Group, question_id: str | None = None) -> list[UnmarkedAnswer]:
    """The commonest first. One that today's key or a ruling would mark is settled, and is left out."""
    language = group.course.language
    problems = {problem.id: problem for topic in group.course.teaching_order for problem in topic.problems}

    @cache  # Learners type the same few things.
    def unsettled_form(item: str, words: str) -> str | None:
        is_settled = check(problems[item], words, language).outcome in (Outcome.RIGHT, Outcome.WRONG)
        return None if is_settled or len(words) > MAX_ANSWER_CHARS else answer_form(problems[item], words, language)

    found: dict[tuple[str, str], UnmarkedAnswer] = {}
    for learner, item, prompt, words in await arun(group.store, unmarked_messages(group.course.id, list(group.people))):
        problem = problems.get(item) if question_id in (None, item) else None
        if problem is None or problem.prompt != prompt or (form := unsettled_form(item, words)) is None:
            continue
        if (item, form) not in found:
            answer, key = as_given(problem, words, language), list(problem.answers)
            found[item, form] = UnmarkedAnswer(question_id=item, prompt=prompt, key=key, answer=answer, learners=[])
        if learner not in found[item, form].learners:
            found[item, form].learners.append(learner)
    return sorted(found.values(), key=lambda each: -len(each.learners))
