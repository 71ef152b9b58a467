"""`report`, `why`, `override` and `teacher`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from ._concerns import show_concerns
from ._options import AsJson, CourseOption, Learner, Overwrite, store, wait_for
from ._output import ACTION_STYLES, figure, print_json, say, table, text

app = typer.Typer()
Topic = Annotated[str | None, typer.Option(help="A topic's id or title.")]
ClassOption = Annotated[str | None, typer.Option("--class", help="One class of the course. Default: all of it.")]
_CHANGES = {
    "partly": "marked answer {answer} partly right",
    "undo": "undid the latest opening or marking as mastered",
    "right": "graded answer {answer} right",
    "wrong": "graded answer {answer} wrong",
    "close": "closed the misconception “{misconception}”",
    "mastered": "marked the topic mastered",
    "open": "marked the topic open",
}


@app.command()
def report(
    course: CourseOption = None,
    class_name: ClassOption = None,
    out: Annotated[Path | None, typer.Option(help="Write a page (.html) or a table (.csv).")] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Show who needs help, and write the class report."""
    from .. import reports
    from ..languages.english import plural

    picture = wait_for(
        reports.report(course=course, class_name=class_name, out=out, overwrite=overwrite, store=store())
    )
    if as_json:
        return print_json(picture)
    show_concerns(picture["concerns"])
    titles, needs_help = {topic["id"]: topic["title"] for topic in picture["topics"]}, picture["needs_help"]
    names = {learner["id"]: learner["name"] for learner in picture["learners"]}
    say(
        f"{picture['title']}: {plural(len(picture['learners']), 'learner')}, {len(needs_help)} needing help.",
        style="bold",
    )
    if needs_help:
        table(
            ("Learner", "Topic", "Why", "Right", "Last wrong answer"),
            (
                (
                    names[each["learner"]],
                    titles[each["topic"]],
                    _why_listed(each),
                    _how_many_right(each),
                    each["evidence"][-1]["words"][:60] if each["evidence"] else "",
                )
                for each in needs_help[:10]
            ),
        )
    for each in picture["disputes"]:
        who = names[each["learner"]]
        say(f"{who} disputes the mark of answer {each['answer']}: {each['words'][:60]}", style="yellow")
    for question in picture["questions"]:
        if question["warning"]:
            say(f"Question {question['id']}: {question['warning']}", style="yellow")
    for model in picture["models"]:
        marks = plural(model["marks"], "mark")
        say(f"Teachers overruled {model['overruled']} of {marks} by {model['name'] or 'a model with no stored name'}.")
    say(f"Wrote {out}" if out else "For the whole report, add --out report.html")


def _how_many_right(each: dict[str, Any]) -> str:
    from ..reports.wording import neither_right_nor_wrong

    if not each["answers"]:
        return "only asks for help"
    return f"{each['right']} of {each['answers']}{neither_right_nor_wrong(each['partly'], each['gave_up'])}"


def _why_listed(each: dict[str, Any]) -> str:
    from ..reports.wording import TROUBLES

    if each["reason"] == "struggling":
        return f"{each['chance']:.0%} chance"
    return "stuck" if each["status"] == "stuck" else TROUBLES[each["reason"]].lower()


@app.command()
def why(learner: Learner, course: CourseOption = None, topic: Topic = None, as_json: AsJson = False) -> None:
    """Explain each decision about a learner, and what would change it."""
    from .. import reports

    story = wait_for(reports.why(learner, topic=topic, course=course, store=store()))
    if as_json:
        return print_json(story)
    for each in story["topics"]:
        _show_standing(each)
        if each["answers"]:
            say("")
            table(("Answer", "Date", "Question", "They said", "Grade", "Graded by"), map(_answer_row, each["answers"]))
        for answer in each["answers"]:
            if answer["reasoning"]:
                say(f"Answer {answer['number']}, reasoning of {answer['model']}: {answer['reasoning']}", style="dim")
        for change in each["overrides"]:
            say(f"{change['at'][:10]} {change['by']} {_CHANGES[change['change']].format(**change)}: {change['why']}")
        say("\nDecisions" if each["decisions"] else "", style="bold")
        for decision in each["decisions"]:
            numbers = sorted(a["number"] for a in each["answers"] if a["number"] <= decision["last_answer"])
            action = text(decision["action"], ACTION_STYLES[decision["action"]])
            say(f"{decision['at'][:10]} ", action, f" on {_ranges(numbers)}. {decision['reason']}")
            say(decision["would_change"], style="dim", indent=11)
        say("")


def _ranges(numbers: list[int]) -> str:
    spans: list[list[int]] = []
    for number in numbers:
        if spans and spans[-1][1] == number - 1:
            spans[-1][1] = number
        else:
            spans.append([number, number])
    listed = ", ".join(str(first) if first == last else f"{first}–{last}" for first, last in spans)
    return f"answer{'s' if len(numbers) > 1 else ''} {listed}" if numbers else "no answers"


def _answer_row(answer: dict[str, Any]) -> tuple[object, ...]:
    from ..languages.markdown import plain

    question = plain(answer["question"] or answer["item"] or "")
    words = "\nthen: ".join(answer["turns"])
    if answer["words_changed"]:
        words += " (deleted since it was marked)" if answer["words"] is None else " (changed since it was marked)"
    return answer["number"], answer["at"][:10], question[-160:], words.strip(), _grade(answer), _grader(answer)


def _grade(answer: dict[str, Any]) -> str:
    from ..reports.wording import OUTCOMES

    grade = "gave up" if answer["gave_up"] else OUTCOMES[answer["outcome"]]
    if answer["correct"] and answer["helped"]:
        grade += ", helped"
    if answer["misconception"] and not answer["correct"]:
        grade += f": {answer['misconception']}"
    if answer["set_aside"]:
        return f"{grade} (not counted: a false mark forced this retry)"
    return f"{grade} (a retry: no further evidence)" if answer["retry"] else grade


def _grader(answer: dict[str, Any]) -> str:
    from ..reports.wording import OUTCOMES

    first = (answer["original"] or answer)["graded_by"]
    if first == "model" and answer["model"]:
        first = f"model {answer['model']}"
    if not answer["original"]:
        return str(first)
    said = OUTCOMES[answer["first_outcome"] or answer["outcome"]]
    if answer["graded_by"] == "key":
        return f"key, regraded (first marked {said})"
    return f"{answer['graded_by']} ({first} said {said})"


def _show_standing(topic: dict[str, Any]) -> None:
    score = f"understanding {figure(topic['understanding'], '.1f')}" if topic["evidence"] else "no answers"
    say(f"{topic['title']}: {topic['status']}, {score}", style="bold")
    say("Now ", text(topic["action"], ACTION_STYLES[topic["action"]]), f". {topic['reason']}")
    for wording in topic["misconceptions"]:
        say(f"Open misconception: {wording}")
    say(f"What would change it: {topic['would_change']}")


@app.command()
def override(
    learner: Learner,
    by: Annotated[str, typer.Option(help="Who is making the change.")],
    why: Annotated[str, typer.Option(help="The reason, for the record.")],
    course: CourseOption = None,
    answer: Annotated[int | None, typer.Option(help="An answer's number, from `studymate why`.")] = None,
    correct: Annotated[bool | None, typer.Option("--right/--wrong", help="That answer's true grade.")] = None,
    partly: Annotated[bool, typer.Option("--partly", help="That answer was partly right.")] = False,
    topic: Topic = None,
    close: Annotated[str | None, typer.Option(help="A misconception of --topic to close.")] = None,
    mark: Annotated[
        Literal["mastered", "open", "undo"] | None, typer.Option(help="What --topic should be, or undo the latest.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Correct a grade, close a misconception, or mark a topic mastered or open."""
    from .. import reports

    if partly and correct is not None:
        raise typer.BadParameter("Give only one of --right, --partly and --wrong")
    grade = "partly" if partly else correct
    change: dict[str, Any] = {"answer": answer, "correct": grade, "topic": topic, "close": close, "mark": mark}
    standing = wait_for(reports.override(learner, by=by, why=why, course=course, store=store(), **change))
    (print_json if as_json else _show_standing)(standing)


@app.command()
def teacher(
    user: Annotated[str, typer.Argument(help="The email address that they sign in with, or their Supabase user id.")],
    course: CourseOption = None,
    class_name: ClassOption = None,
    may_erase: Annotated[
        bool | None, typer.Option("--may-erase/--may-not-erase", help="Whether they may export and erase learners.")
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Take the right away.")] = False,
    as_json: AsJson = False,
) -> None:
    """Name a teacher of a course, or of one class. With no course, they may start their own in the console."""
    from .. import reports
    from ..school.people import staff_names
    from ..storage.catalogue import default_course

    teachers = wait_for(
        reports.set_teacher(
            user, teaches=not remove, class_name=class_name, may_erase=may_erase, course=course, store=store()
        )
    )
    if as_json:
        return print_json({"teachers": teachers})
    labels = wait_for(staff_names(store(), teachers))
    whose = f"of this {'class' if class_name else 'course'}" if course or default_course() else "who may start courses"
    say(f"Teachers {whose}: {', '.join(labels.values()) or 'none'}")
