"""The first page: the courses that a visitor can learn or teach, and the box that makes one from a goal."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, Request, Response

from ....checks import check_id
from ....courses.validation import MAX_GOAL_CHARS
from ....errors import StudyMateError
from ....service.access import is_teacher
from ....service.admitting import offered_courses
from ....service.studying import taken_courses
from .._dependencies import MAY_ASK_A_MODEL, ThisSite, ThisVisitor
from .._errors import describe
from .._rendering import redirect, render, url
from .._rights import changes_need, link_holder, own_course_maker
from .._services import TheirClasses, TheirGenerating
from ._admitting import admit

router = APIRouter(route_class=changes_need(link_holder))
_goals = APIRouter(route_class=changes_need(own_course_maker))


async def _home_values(
    site: ThisSite, visitor: ThisVisitor, classes: TheirClasses, generating: TheirGenerating
) -> dict[str, Any]:
    teaches = await is_teacher(visitor.caller, site.store)
    taken = await taken_courses(visitor.learner, site.store, visitor.user_id)
    return {
        "teaches": teaches,
        "taught": await classes.courses() if teaches else [],
        "may_add": await classes.may_add_courses(),
        "own": [course for course in taken if course.is_own],
        "offered": await offered_courses(visitor.learner, site.store, site.courses),
        "standings": {course.id: course for course in taken},
        "may_generate": generating.may_make_own and site.has_model,
        "max_goal_chars": MAX_GOAL_CHARS,
        "goal": "",
        "language": "en",
        "problem": "",
        "care": "",
    }


HomeValues = Annotated[dict[str, Any], Depends(_home_values)]


@router.get("/")
async def home(request: Request, values: HomeValues) -> Response:
    return render(request, "home.html", values)


@_goals.post("/", dependencies=[MAY_ASK_A_MODEL])
async def learn_from_goal(
    request: Request,
    visitor: ThisVisitor,
    generating: TheirGenerating,
    values: HomeValues,
    goal: Annotated[str, Form()] = "",
    language: Annotated[str, Form()] = "en",
) -> Response:
    """For a browser with no scripts. With them, the page calls the API, so that it can show its progress."""
    try:
        course = await generating.own_course(visitor.user_id, goal, None, language)
    except StudyMateError as error:
        status, failure = describe(error)
        if "concern" in failure.details:
            return render(request, "home.html", values | {"care": failure.message})
        again = {"problem": failure.message, "goal": goal, "language": language}
        return render(request, "home.html", values | again, status=status)
    return redirect(url(request, "learner_page", course=course.id))


@router.post("/play")
async def play_learner(request: Request, site: ThisSite, learner: Annotated[str, Form()]) -> Response:
    """With no accounts, the link's holder says which learner they are."""
    secret = await site.sign_ins.begin_by_link(check_id(learner.strip(), "learner"), is_operator=True)
    return await admit(request, secret, "")


router.include_router(_goals)
