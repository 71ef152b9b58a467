"""How each tool lays out its results. These are data: `_columns.py` matches them, and one reader reads them all.

A column's names are separated by spaces, and the earliest that a header has wins. They are compared with the header's
letters and digits alone, in lower case and without accents. A name may be a regular expression.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

Role: TypeAlias = Literal[
    "learner",
    "first name",
    "surname",
    "topic",
    "item",
    "step",
    "correct",
    "out of",
    "timestamp",
    "zone",
    "order",
    "attempt",
    "tries",
    "hints",
    "first action",
    "main question",
    "later right",
    "state",
    "response",
    "key",
    "wrong count",
]


@dataclass(frozen=True, kw_only=True)
class QuestionColumns:
    """How to know a question's score column, where each row is one attempt at a whole quiz."""

    # Matches the header before the score's, a NUL, then the score's own. Its groups are any of `position` (in the
    # quiz), `id`, `prompt` and `maximum`.
    headers: str
    # From the score's column, to the learner's response and to a cell that holds the question's id.
    response_at: int | None = None
    id_at: int | None = None
    # The maximum is nowhere in the file, so the highest score stands for it.
    top_score_is_maximum: bool = False


@dataclass(frozen=True, kw_only=True)
class Layout:
    name: str
    columns: Mapping[Role, str]
    # The header must have a name from each of these.
    signs: tuple[str, ...] = ()
    # None where each row is one answer.
    questions: QuestionColumns | None = None
    # For a header in a language whose names are not listed. Below zero counts back from the first question.
    positions: Mapping[Role, int] = field(default_factory=dict)
    # Cells that the tool writes where it has nothing.
    blanks: frozenset[str] = frozenset({"", "-", "--", "NA", "N/A", "NaN", "nan", "NULL", "null", "None", "."})
    # Between several topics in one cell.
    topic_separator: str | None = None
    stray_quotes: bool = False
    # With no column of times, a workbook may give its date beside this label.
    date_label: str | None = None
    warning: str | None = None


# An answer's key is made from its learner, topic, item, grade and time. So new names for those go last, and none may
# be added for `item` or `timestamp`: a log that was imported before would be read differently, and added again.
_LEARNER = "learner learnerid userid studentid anonstudentid student user pupilid pupil username studentname"
_TOPIC = "topic topicid skill skillname skillid topicname kc concept"
_CORRECT = "correct iscorrect outcome result score"
_ITEM = "item itemid problemid questionid problem question problemname"
_TIMESTAMP = "timestamp datetime answeredat submittedat createdat starttime date time completedat datecompleted"

_EMAIL = (
    "emailaddress email (direccionde)?correo(electronico)? (enderecode)?email "
    "adresse(de)?(courriel|e?mail) emailadres(se)?"
)
_FIRST_NAME = "firstname givenname forename nombre prenom vorname nome voornaam"
_SURNAME = "surname lastname familyname apellidos? nomdefamille nom nachname sobrenome apelido cognome achternaam"
_NUMBER = r"\d+(?:[.,．]\d+)?(?:[eE][+-]?\d\d?)?"
# Scores that a column of `out of` may belong to.
SCORES = "score points pointsearned earnedpoints pointsawarded marks grade percent percentage scorepercent"

_ANY_LOG: dict[Role, str] = {
    "learner": f"{_LEARNER} {_EMAIL} learnername pupilname",
    "topic": _TOPIC,
    "correct": rf"{_CORRECT} {SCORES} (score|points|marks?|grade)(outof|of|max)?\d+",
    "out of": "outof max(imum)?(score|points|marks?|grade)? (score|points|marks?)(max|possible|available) "
    "possible(score|points|marks)?",
    "item": _ITEM,
    "timestamp": _TIMESTAMP,
    "zone": "timezone tz",
    "order": "orderid problemlogid logid",
    "attempt": "attemptatstep attempt attemptnumber attemptno attemptnum try",
    "tries": "attemptcount attempts tries",
    "hints": "hintcount hints hintsused hintused usedhints? hint hinted helped",
    "state": "state status",
}

PLAIN = Layout(
    name="a row for each answer",
    columns=_ANY_LOG,
    # A topic may be called NA.
    blanks=frozenset({"", "-"}),
)

# It is tried only where a file cannot be a log, whose total scores an earlier release may have imported.
GRADEBOOK = Layout(
    name="a column for each question",
    columns={
        "learner": f"{_ANY_LOG['learner']} name fullname id",
        "first name": _FIRST_NAME,
        "surname": _SURNAME,
        "topic": _TOPIC,
        "timestamp": _TIMESTAMP,
    },
    # "Q1", "2b", "Question 3 (5)", or an id such as "add-4".
    questions=QuestionColumns(
        headers=r"(?i)[^\0]*\0(?!total|score|grade|year|class|group|period|term|set\b|room)"
        r"(?:(?:q|question|item|problem|task|p|pregunta)?[ ._#-]{0,2}(?P<position>\d{1,3}[a-z]?)"
        rf"|(?P<id>[^\W\d][\w .-]{{0,30}}?\d[a-z]?))"
        rf"(?: ?[(（\[/](?:out of|max|/)? ?(?P<maximum>{_NUMBER})[a-z ]*[)）\]]?)?"
    ),
)

_DATASHOP: dict[Role, str] = _ANY_LOG | {
    # The two models that DataShop makes for every data set say nothing about skills.
    "topic": f"{_TOPIC} kcdefault kc(?!category|singlekc|uniquestep).+",
    "step": "stepname",
}

LAYOUTS = (
    Layout(
        name="Moodle grades report",
        columns={
            "learner": f"{_EMAIL} .*(mail|correo|почт|邮|郵|メール|메일|ईमल|อเมล).* "
            f"username idnumber {_LEARNER} masoid",
            "first name": _FIRST_NAME,
            "surname": _SURNAME,
            "timestamp": "completed",
            "state": "state status",
        },
        questions=QuestionColumns(headers=rf"[^\0]*\0[^\d/]{{1,12}}(?P<position>\d+) ?/ ?(?P<maximum>{_NUMBER})"),
        # The completion time, the time taken and the grade come just before the questions.
        positions={"timestamp": -3},
    ),
    Layout(
        name="Canvas student analysis",
        columns={
            "learner": "id sisid name learner",
            "timestamp": "submitted enviado entregado soumis envoye abgegeben eingereicht",
            "attempt": "attempt intento tentative tentativa versuch",
            "wrong count": "nincorrect nincorrect[oae]s?",
        },
        questions=QuestionColumns(headers=rf"(?P<id>\d+):(?P<prompt>[^\0]*)\0(?P<maximum>{_NUMBER})", response_at=-1),
    ),
    Layout(
        name="Canvas New Quizzes student analysis",
        signs=("itemtype",),
        columns={"learner": "id sisid name learner", "timestamp": "submitted", "attempt": "attempt"},
        questions=QuestionColumns(
            headers=r"(?P<prompt>[^\0]*)\0Earned ?Points", response_at=-1, id_at=-3, top_score_is_maximum=True
        ),
        warning="This report does not say what each question is worth, so its highest score is taken as its maximum.",
    ),
    Layout(
        name="Google Forms quiz",
        columns={
            "learner": f"username nombredeusuario nomedeusuario nomdutilisateur nutzername nomeutente {_EMAIL} "
            f"{_LEARNER} (whatis|enter)?(your)?(school|student)?email(address|id)? (student|roll)(number|no) "
            "(whatis|enter)?(your)?(students?)?(full|firstandlast)?name nombre(completo|yapellidos?) nomecompleto",
            "first name": _FIRST_NAME,
            "surname": _SURNAME,
            "timestamp": "timestamp",
        },
        # Whatever the language, the score's header is the question's and one bracket more.
        questions=QuestionColumns(headers=r"(?P<prompt>[^\0]*)\0(?P=prompt)\s*\[[^][]{1,30}\]", response_at=-1),
        positions={"timestamp": 0},
    ),
    Layout(
        name="Kahoot report",
        signs=("questionnumber numerodepregunta numerodapergunta numerodelaquestion",),
        columns={
            "learner": "learner playeridentifier player players nickname jugador jogador joueur",
            "topic": _TOPIC,
            "item": "question pregunta pergunta",
            "correct": "correctincorrect correct[oa]incorrect[oa] corret[oa]incorret[oa]",
            "response": "answer respuesta resposta reponse",
            "key": "correctanswers respuestascorrectas",
        },
        # A player may well type NA, or choose None.
        blanks=frozenset({""}),
        date_label="playedon",
        warning="Kahoot's players choose their own names. Check that these are the ids of your learners.",
    ),
    Layout(
        name="DataShop transactions",
        signs=("anonstudentid", "outcome"),
        columns=_DATASHOP,
        topic_separator="~~",
        stray_quotes=True,
    ),
    Layout(
        name="DataShop student steps",
        signs=("anonstudentid", "firstattempt correctfirstattempt"),
        columns={
            **_DATASHOP,
            "correct": f"{_CORRECT} firstattempt correctfirstattempt",
            "timestamp": f"{_TIMESTAMP} firsttransactiontime stependtime stepstarttime",
            # Its count of hints includes those that followed a right first attempt.
            "hints": "",
            "later right": "corrects",
        },
        topic_separator="~~",
        stray_quotes=True,
    ),
    Layout(
        name="ASSISTments",
        signs=("orderid problemlogid logid assistmentid", "userid studentid"),
        columns=_ANY_LOG
        | {
            "topic": f"{_TOPIC} sequenceid",
            "first action": "firstaction",
            "main question": "original",
        },
    ),
    GRADEBOOK,
    PLAIN,
)
