"""`demo`, `tutor`, `decide`, `regrade` and `mcp`."""

import sys
from typing import Annotated

import typer

from ..errors import StudyMateError
from . import _banks, _courses, _generating
from ._options import AsJson, CourseOption, Learner, store, wait_for
from ._output import print_json, say

app = typer.Typer()
course_app = typer.Typer(help="Work with courses.", no_args_is_help=True)
course_app.add_typer(_courses.app)
course_app.add_typer(_banks.app)
course_app.add_typer(_generating.app)
app.add_typer(course_app, name="course")

WholeCourse = Annotated[str, typer.Argument(metavar="COURSE", help="A course file, or a saved course's id.")]
WholeCourses = Annotated[
    list[str] | None,
    typer.Option("--course", help="A course file or saved id; may be repeated. Default: STUDYMATE_COURSE."),
]


@app.command()
def demo(as_json: AsJson = False) -> None:
    """Watch a scripted learner meet all three branches, then carry on yourself. Needs no key."""
    from ._demo import play

    play(store(), as_json=as_json, carry_on=sys.stdin.isatty() and sys.stdout.isatty() and not as_json)


@app.command()
def tutor(
    course: WholeCourse, learner: Annotated[str, typer.Option(help="Who is learning.")], as_json: AsJson = False
) -> None:
    """Chat with the tutor, from where the learner stopped. Also reads piped lines."""
    from ..agents.tutor import Tutor
    from ._chat import Chat

    chat = Chat(Tutor(course, store=store()), learner, as_json=as_json)
    chat.show(wait_for(chat.tutor.resume(learner)))
    chat.converse()


@app.command()
def decide(
    learner: Learner,
    topic: Annotated[str | None, typer.Argument(help="A topic's id or title. Default: the one they are on.")] = None,
    course: CourseOption = None,
    as_json: AsJson = False,
) -> None:
    """Decide the next lesson: ADVANCE, REINFORCE or SIMPLIFY."""
    from ..agents.course_generation.branching import decide_next_lesson
    from ._chat import show_decision
    from ._markdown import say_markdown

    lesson = wait_for(decide_next_lesson(learner, topic, course=course, store=store()))
    if as_json:
        return print_json(lesson)
    show_decision(lesson)
    for wording in lesson.misconceptions:
        say(f"Open misconception: {wording}")
    say("")
    say_markdown(lesson.content)


@app.command()
def regrade(
    courses: WholeCourses = None,
    keys: Annotated[bool, typer.Option("--keys", help="Mark stored answers again, against today's keys.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="With --keys: store the changes. Otherwise it previews.")] = False,
    as_json: AsJson = False,
) -> None:
    """Grade the messages that were kept while a model was down; or, with --keys, repair marks after a key changed."""
    from ..storage.catalogue import given_courses, resolve_whole
    from ._regrade import grade_waiting_messages, regrade_by_keys

    if yes and not keys:
        raise StudyMateError("--yes goes with --keys")
    chosen = [wait_for(resolve_whole(course, store())) for course in given_courses(courses)]
    if keys:
        return regrade_by_keys(chosen, apply=yes, as_json=as_json)
    grade_waiting_messages(chosen, as_json=as_json)


@app.command()
def mcp(
    user: Annotated[str | None, typer.Option(help="Confine the server to this learner.")] = None,
    courses: WholeCourses = None,
    http: Annotated[bool, typer.Option("--http", help="Serve stateless streamable HTTP at /mcp, not stdio.")] = False,
    host: Annotated[str, typer.Option(help="Anything but loopback needs access tokens.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8000,
    auth: Annotated[bool, typer.Option("--auth", help="Require Supabase access tokens.")] = False,
    public_url: Annotated[
        str | None, typer.Option(help="The address of /mcp as clients see it, behind a proxy.")
    ] = None,
) -> None:
    """Run the ContextManager MCP server."""
    from ..integrations.mcp_server import serve
    from ..storage.catalogue import given_courses

    if auth and not http:
        raise StudyMateError("--auth needs --http. Over stdio there is no token; use --user.")
    if public_url and not http:
        raise StudyMateError("--public-url needs --http.")
    served = given_courses(courses)
    serve(user=user, courses=served, http=http, host=host, port=port, auth=auth, public_url=public_url)
