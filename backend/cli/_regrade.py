"""The two jobs of `regrade`."""

import typer

from .. import reports
from ..courses.course import Course
from ..db.store import run
from ..errors import StudyMateError
from ..languages.english import plural
from ..languages.markdown import plain
from ..storage.turns import waiting_learners
from ..teaching.tutor.visit import catch_up_everyone
from ._options import store, wait_for
from ._output import print_json, say, table

_CAUSES = {
    "question_changed": "the question has been reworded since",
    "words_removed": "the learner's words have been deleted or edited",
    "key_unsure": "today's key would ask about them, and not mark them",
}


def grade_waiting_messages(courses: list[Course], *, as_json: bool) -> None:
    given = {course.id for course in courses}
    done = sum(wait_for(catch_up_everyone(course, store())) for course in courses)
    left = run(store(), waiting_learners())
    if as_json:
        print_json({"handled": done, "waiting": left})
    else:
        say(f"Messages dealt with: {done}. Still waiting: {sum(each.messages for each in left)}.")
        for course_id in dict.fromkeys(each.course_id for each in left):
            cause = "no model is answering" if course_id in given else "pass its file or saved id with --course"
            say(f"Course {course_id!r}: {cause}.")
    raise typer.Exit(any(each.course_id in given or not given for each in left))


def regrade_by_keys(courses: list[Course], *, apply: bool, as_json: bool) -> None:
    if len(courses) != 1:
        raise StudyMateError("--keys takes one course: pass its file or saved id with --course")
    result = wait_for(reports.regrade(course=courses[0], apply=apply, store=store()))
    if as_json:
        return print_json(result)
    if result["questions"]:
        marks, learners = plural(result["changed"], "mark"), plural(result["learners"], "learner")
        say(f"{'Changed' if apply else 'Would change'} {marks} of {learners}.", style="bold")
        counts = ("now_right", "now_wrong", "set_aside", "learners")
        table(
            ("Question", "Prompt", "Now right", "Now wrong", "Retries set aside", "Learners"),
            ((each["id"], plain(each["prompt"])[-80:], *map(each.get, counts)) for each in result["questions"]),
        )
    else:
        say("No mark would change.")
    for cause, count in result["left"].items():
        if count:
            say(f"Left as they are, because {_CAUSES[cause]}: {plural(count, 'answer')}.", style="dim")
    if result["questions"] and not apply:
        say("Nothing was changed. Add --yes to do it.")
