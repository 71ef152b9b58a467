"""A course from one sentence."""

from dataclasses import replace

from ...checks import check_optional_id, check_text, invalid
from ...courses.course import Course
from ...db.connect import StoreLike, as_store
from ...db.store import Store, arun
from ...errors import StudyMateError
from ...kinds import Audience
from ...llm.choice import LLM
from ...llm.models import Model, resolve_model
from ...safety.alerting import Alerts, OnConcern
from ...safety.responding import ConcernRaised, caring_reply
from ...storage.concerns import NewConcern, raise_concern
from ...storage.saved_courses import save_edition, save_own_course
from ...storage.usage import Account
from ...teaching.manner import audience_of
from ...teaching.planning import plan_course
from ...teaching.recollection import notes_and_mastery
from ...teaching.screener import Screener


async def generate_course(
    goal: str,
    *,
    user_id: str | None = None,
    source: str | None = None,
    audience: Audience | None = None,
    language: str = "en",
    llm: LLM = None,
    store: StoreLike = None,
    on_concern: OnConcern | Alerts | None = None,
) -> Course:
    """Have a model plan a course, and save it. Each topic is written when a learner reaches it.

    Args:
        goal: What to learn, in up to 2,000 characters.
        user_id: The learner that it is for. It leaves out what they have mastered, and is theirs alone. With none,
            it is saved as any course is, and anyone can take it.
        source: Text or Markdown of up to 50,000 characters, which the course keeps to.
        audience: `child` or `adult`; by default `STUDYMATE_AUDIENCE`.
        language: A code such as en or pt-BR.
        llm: A model's client; by default the one from settings.
        store: A trusted store; by default the one from settings.
        on_concern: A function, sync or async, that is given the `Concern` if a learner's goal raises one.

    Returns:
        The saved course. Its `id` will do wherever a course is taken.

    Raises:
        StudyMateError: For bad input, a model's failure or a database fault, and no course is saved. If the goal
            suggests that someone is in danger, `details["concern"]` is the kind, and the text is for the learner.
    """
    user_id, database = check_optional_id(user_id, "user_id"), as_store(store)
    course = await draft_course(
        goal,
        user_id=user_id,
        source=source,
        audience=audience,
        language=language,
        llm=llm,
        store=database,
        on_concern=on_concern,
    )
    if user_id:
        return await save_own_course(database, course, user_id)
    return replace(course, version=await save_edition(database, course, 0))


async def draft_course(
    goal: str,
    *,
    user_id: str | None = None,
    source: str | None = None,
    audience: Audience | None = None,
    language: str = "en",
    llm: LLM = None,
    store: StoreLike = None,
    on_concern: OnConcern | Alerts | None = None,
    teacher: str | None = None,
) -> Course:
    """`generate_course`, without saving it. It needs a store only with a `user_id`. A `teacher`'s budget pays."""
    goal, source = check_text(goal, "goal").strip(), "" if source is None else check_text(source, "source").strip()
    if not goal:
        raise invalid("goal", "must say what to learn")
    # With no source to keep to, a learner's own course can go on past its plan.
    is_open = user_id is not None and not source
    language = check_text(language, "language")
    blank = Course("draft", "", language=language, audience=audience, open=is_open, goal=goal, source=source)
    account = Account(as_store(store) if user_id or store is not None else None, user_id or teacher)
    model, alerts = resolve_model(llm, "openai", audience, account=account), Alerts.of(on_concern)
    raised = await Screener(blank, model).concern_in(goal)
    if raised is None or raised.for_review:
        if raised and user_id:
            await _keep(as_store(store), user_id, raised.in_message(None, goal), alerts)
        try:
            return await _plan(blank, model, user_id, store)
        except ConcernRaised as by_model:
            raised = by_model
    if user_id:
        await _keep(as_store(store), user_id, raised.in_message(None, goal), alerts)
    reply = caring_reply(raised.kind, goal, language, audience_of(blank))
    raise StudyMateError(reply, details={"concern": raised.kind})


async def _plan(blank: Course, model: Model | None, user_id: str | None, store: StoreLike) -> Course:
    if model is None:
        raise StudyMateError(
            "Generating a course needs a model. Pass llm, or set OPENAI_API_KEY.", details={"model": "none"}
        )
    learner = await notes_and_mastery(as_store(store), user_id) if user_id else {}
    return await plan_course(blank, model, learner, is_private=user_id is not None)


async def _keep(store: Store, user_id: str, concern: NewConcern, alerts: Alerts) -> None:
    course_id = await arun(store, raise_concern(user_id, concern, course_id=None, same_as=None))
    if course_id is not None:
        await alerts.send(store, course_id, user_id)
