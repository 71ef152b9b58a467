"""What a learner's message means. Rules or a model read it once, and everything after that looks only at this.

To add a request, which is something that a learner can ask of the tutor:

1. Add a `Kind`, and describe it in `REQUESTS`. Rules and models both go by that table.
2. In `teaching/tutor/requests.py`, add the transition that grants it.
3. If the tutor says something new, add a `Phrase` in `languages/wording.py`.
4. In each file of `languages/`, list the ways to ask for it under `[phrases]`, by the kind's name, and translate the
   phrase under `[tutor]`.
"""

from dataclasses import dataclass
from enum import StrEnum, auto

from ..kinds import ActionName


class Kind(StrEnum):
    # What may be marked. UNSURE is in words and ends with a question mark, so it may be a question instead.
    ANSWER = auto()
    UNSURE = auto()

    # A question about the subject, and pleas for help with the open problem.
    QUESTION = auto()
    HINT = auto()
    EXPLAIN = auto()
    SKIP = auto()
    # Pleas that also count against the problem.
    DONT_KNOW = auto()
    GIVE_UP = auto()

    # A claim to understand, and a sweeping statement. Both are worth testing.
    CLAIM = auto()
    CONFIDENT = auto()

    # Requests. Each is described in `REQUESTS`.
    TOPICS = auto()
    GO_BACK = auto()
    PRACTISE = auto()
    DISPUTE = auto()
    WHO = auto()

    # Talk that neither answers nor asks. Only a model tells CHAT, which is off the subject.
    EAGER = auto()
    PUZZLED = auto()
    LEAVING = auto()
    DISCOURAGED = auto()
    UPSET = auto()
    SMALL_TALK = auto()
    CHAT = auto()
    UNCLEAR = auto()


PLEAS = (Kind.HINT, Kind.EXPLAIN, Kind.SKIP, Kind.DONT_KNOW, Kind.GIVE_UP)
# What a learner can ask of the tutor, as a model is told it. Rules look for the phrases that have the same name.
REQUESTS = {
    Kind.TOPICS: "to see the topics or change topic",
    Kind.GO_BACK: "to return to an earlier topic",
    Kind.PRACTISE: "for more practice",
    Kind.DISPUTE: "if they say that a mark was wrong",
    Kind.WHO: "if they ask whether the tutor is a person",
}
_ACTIONS: dict[Kind, ActionName] = {
    Kind.ANSWER: "evaluate_answer",
    Kind.UNSURE: "teach_concept",
    Kind.QUESTION: "teach_concept",
    Kind.HINT: "teach_concept",
    Kind.EXPLAIN: "teach_concept",
    Kind.SKIP: "teach_concept",
    Kind.DONT_KNOW: "teach_concept",
    Kind.GIVE_UP: "teach_concept",
    Kind.CLAIM: "inject_failure",
    Kind.CONFIDENT: "inject_failure",
}


@dataclass(frozen=True)
class Meaning:
    kind: Kind
    # With TOPICS: the id of the one chosen. Without one, they want to see the list.
    topic: str | None = None
    # It picks from the list of topics, so it is no answer, even where the key would take it.
    is_choice: bool = False
    # With QUESTION: answering it would help with the open problem.
    about_the_problem: bool = False
    # It is only a request or a word such as "hint", to which a model could add nothing.
    is_command: bool = False
    # It is a bare "ok" or "I get it", which can answer nothing.
    is_empty: bool = False
    # It would pass a topic that is only read.
    is_ready: bool = False
    # It asks to go on with the lesson, and says nothing else.
    asks_to_go_on: bool = False

    @property
    def action(self) -> ActionName:
        """What a tutor should do about it."""
        return _ACTIONS.get(self.kind, "question_user")
