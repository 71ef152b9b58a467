"""`recall` and `index`."""

from typing import Annotated

import typer

from ._options import AsJson, Learner, store
from ._output import print_json, say, table

app = typer.Typer()


@app.command()
def recall(
    learner: Learner,
    query: Annotated[str, typer.Argument(metavar="QUERY", help="A question, or a few words.")],
    limit: Annotated[int, typer.Option(min=0, help="The most messages to show.")] = 10,
    zone: Annotated[str | None, typer.Option(help="The learner's time zone, such as America/Bogota.")] = None,
    as_json: AsJson = False,
) -> None:
    """Find what a learner and their tutor said, in any conversation, best first."""
    from ..recall.search import Passages
    from ..shared.memory import LearnerMemory

    messages = LearnerMemory(store(), learner).recall(query, limit, zone=zone)
    if as_json:
        return print_json(messages)
    if not messages:
        return say("Nothing in that learner's conversations bears on it.")
    passages = Passages(query)
    table(
        ("Date", "Conversation", "From", "Message"),
        ((each.created_at.date(), each.session_id, each.role, passages.best(each.content)) for each in messages),
    )


@app.command()
def index(
    learner: Annotated[str | None, typer.Argument(metavar="[LEARNER]", help="By default, everyone.")] = None,
    as_json: AsJson = False,
) -> None:
    """Index messages ahead of recall, with their embeddings if STUDYMATE_EMBEDDINGS is set."""
    from ..checks import check_id
    from ..db.steps import run_steps
    from ..languages.english import plural
    from ..recall.search import catch_up
    from ..storage.index import every_learner

    totals = {"learners": 0, "messages": 0, "embedded": 0}
    for user_id in every_learner(store()) if learner is None else [check_id(learner, "LEARNER")]:
        done = run_steps(store(), catch_up(user_id))
        totals["learners"] += 1
        totals["messages"] += done.messages
        totals["embedded"] += done.embedded
        if not as_json and (done.messages or done.embedded):
            say(f"{user_id}: indexed {plural(done.messages, 'message')}, and embedded {done.embedded:,}.")
    if as_json:
        return print_json(totals)
    say(f"The index is up to date for {plural(totals['learners'], 'learner')}.")
