"""Everything that the tutor says in its own words. A reply is built from parts, and put into words last.

The English is here. Each other language's file translates it, under [tutor].
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, unique
from typing import TypeAlias

from ..kinds import Audience, ParagraphKind
from .language import texts


@unique
class Phrase(Enum):
    # Marks.
    RIGHT = "That's right."
    WRONG = "Not quite."
    PARTLY = "That's partly right."
    GOOD_STEP = "That's a good step."
    WRONG_STEP = "That step isn't quite right."
    WHAT_ELSE = "What else can you add?"
    KEEP_GOING = "Keep going, to a final answer."
    TOO_LONG = "That is more than I can mark, so I haven't. Please send it in {most} characters or fewer."
    LIKELY_SLIP = "The likely slip: {misconception}."

    # What comes after an answer.
    TRY_AGAIN = "Have another go, or ask for a hint."
    ONCE_MORE = "Once more."
    HERE_IS_ANOTHER = "Here is another."
    TRY_THIS_ONE = "Try this one."
    MORE_SIMPLY = "Let's look at it more simply."
    SLOW_DOWN = "Let's slow down."
    LOOK_AGAIN = "Let's look at that one again: {prompt}"
    ANSWER_WAS = "The answer was: {answer}"
    NOW_TRY = "Now try this one."
    MASTERED = "You have mastered {topic}."
    STILL_MASTERED = "You still have it."
    REFRESH = "Let's refresh {topic} before we go on."
    STEP_BACK = "Let's step back to something that this builds on, and then return."
    BACK_AGAIN = "Now back to where we were."
    LEAVE_COMING_ALONG = "{topic} is coming along. Let's try something else, and come back to it."
    LEAVE_TOUGH = (
        "{topic} is a tough one, and worth asking your teacher about. Let's try something else, and come back to it."
    )
    STAY_TOUGH = "This topic is a tough one, and worth asking your teacher about. We can keep practising."

    # Topics.
    TOPIC = "Topic: {topic}"
    REVIEW = "Review: {topic}"
    ASK_TEACHER = "Your teacher can say more on {topic}."
    NOTHING_TO_ASK = 'I have no questions that I can check on this topic. Say "next" to go on.'
    CANNOT_PREPARE = "I can't prepare a question just now. Please try again in a moment."
    NOT_TODAY = 'I have no more questions on this today. Come back tomorrow, or choose from the "topics".'
    COMPLETE = "That completes {course}."
    COME_BACK = "Come back in a few days, and we'll see what has stuck."

    # Help.
    HINT = "Hint {number} of {count}: {hint}"
    NO_MORE_HINTS = "I have no more hints for this one. Give it your best try."
    MAY_SKIP = 'If it is still too hard, say "skip".'
    INSTEAD = "No problem. Try this one instead."

    # Challenges.
    HARDER = "Let's see how far you can go. Here is a harder one."
    PUT_RIGHT = "Let's see if you can put a mistake right."
    WORKED_MISTAKE = "Someone answered {answer}, which is a mistake. What should it be?"
    FURTHER_ON = "Good! Let's check with one from further on."
    SHOW_ME = "Good! Show me with this one."

    # Messages that are not marked.
    ONE_ANSWER = "one answer"
    ALL_LETTERS = "the letters of all the right choices"
    CHOOSE_ALL = "Choose all that apply."
    ONE_LETTER = "the letter of one choice"
    UNFINISHED = "I haven't marked that yet. Can you finish it, in the exact form asked for?"
    UNCLEAR = "I couldn't read that as one answer. Which do you mean? Type {what}."
    NO_ANSWER = 'I didn\'t catch an answer there. Ready to try? Type {what}, or say "hint".'
    QUESTION_AGAIN = 'Here is the question again. Type {what}, or say "hint".'
    GOODBYE = "Bye for now. This question will be here when you come back."
    COMFORT = (
        "I'm sorry to hear that. It can help to tell a teacher, or another adult who you trust. "
        "There is no hurry with this question."
    )
    ENCOURAGE = 'Finding something hard is part of learning it. Would you like a "hint", or to "skip" this one?'

    # Messages that come late, early or twice.
    HELD = (
        "I've saved your message, but I can't check answers just now. It won't count against you, "
        "and I'll check it as soon as I can."
    )
    CAUGHT_UP = "About your earlier message:"
    EARLIER_RIGHT = "Your earlier answer was right."
    EARLIER_WRONG = "Your earlier answer was not right."
    HAVE_IT_ALREADY = "I have that message already."
    MARKED_ALREADY = "That message has been marked already."
    TOO_EARLY = "Your last message came before you saw this question, so I haven't marked it."
    NOT_CHECKABLE = "I can't check that question any more, so I haven't marked your message."
    QUESTION_CHANGED = "This question has changed since you saw it. Here it is again."

    # Someone may be in danger. These promise neither secrecy nor that anyone has been told.
    CARE_SELF = "I'm really sorry that you feel this way. You matter, and this is more important than the lesson."
    CARE_HARMED = "I'm really sorry. Nobody should hurt or frighten you or anyone else, and it is not your fault."
    CARE_OTHERS = "That sounds like a lot to carry. Everyone's safety, yours too, is more important than the lesson."
    TRUSTED_ADULT = (
        "Please talk to a trusted adult right now, such as a teacher, a school counsellor, or a relative who you feel "
        "safe with. If the first person doesn't listen, tell another."
    )
    EMERGENCY = "If you or anyone else is in danger, call your local emergency services now."
    LESSON_CAN_WAIT = 'The lesson can wait. If you want to go on with it later, say "next".'
    ONLY_A_PROGRAM = "I'm a computer program, so I can't help with this as a person can."
    LESSON_AGAIN = "All right, back to the lesson."

    # Questions.
    CANNOT_ANSWER = "That's a good thing to ask. I can't answer it in my own words, but this may help."
    WORTH_ASKING = "That's a good thing to ask, and one for your teacher."
    OVER_BUDGET = (
        "I've reached today's limit, so until tomorrow I can't reply in my own words or check long answers. "
        "Your progress is saved."
    )
    CAN_DO = 'I can mark your answer, give a "hint", "skip" a question, or list the "topics".'
    WITHOUT_TELLING = "I can't say more without giving the answer away."
    CUT_OFF = "Sorry, my reply was cut off before the end."
    BACK_TO_IT = "Back to our question:"

    # What the learner asks for.
    WHO_I_AM = "I'm a computer program that helps you to learn, not a person."
    WELCOME_BACK = "Welcome back!"
    TOPICS = "Here are the topics. To choose one, say its name or its number."
    TOPIC_NOW = "{number}. {topic} (we are here)"
    TOPIC_READY = "{number}. {topic} (ready)"
    TOPIC_PASSED = "{number}. {topic} (done, and open for practice)"
    TOPIC_LATER = "{number}. {topic} (later)"
    OR_STAY = "Or carry on with this:"
    ON_IT_ALREADY = "That's the topic that we are on."
    NOT_READY = "{topic} builds on {first}, so let's get that secure first."
    AS_YOU_WISH = "Of course."
    NOTHING_BEFORE = "There is no earlier topic to go back to."
    NOTHING_TO_PRACTISE = "I have no questions to practise with."
    PRACTISED = "Good practice."
    MAY_PRACTISE = 'To keep going, say "practise", or "topics" to choose one.'
    TEACHER_SENT = "Your teacher would like us to work on {topic}."
    DISPUTED = "Thank you for saying so. I can make mistakes, so I've put that mark in the report for your teacher."
    NOTHING_TO_DISPUTE = "I haven't marked any of your answers wrong lately."

    # For an adult, in place of those that speak of a teacher or a trusted adult.
    ADULT_LEAVE_TOUGH = "{topic} is a tough one. Let's try something else, and come back to it."
    ADULT_STAY_TOUGH = "This topic is a tough one. We can keep practising."
    ADULT_ASK_TEACHER = "I have no more to say on {topic}."
    ADULT_WORTH_ASKING = "That's a fair question, but I can't answer it here."
    ADULT_DISPUTED = "Thank you for saying so. I can make mistakes, so I've recorded that you dispute that mark."
    ADULT_COMFORT = "I'm sorry to hear that. It can help to talk to someone you trust. There is no hurry with this."
    ADULT_TRUSTED_ADULT = "Please talk to someone now: a person you trust, your doctor, or a crisis line."

    def of(self, **values: "Part | int") -> "Filled":
        return Filled(self, values)


@dataclass(frozen=True)
class Filled:
    """A phrase, with what goes in its gaps."""

    phrase: Phrase
    values: Mapping[str, "Part | int"]


@dataclass(frozen=True)
class Joined:
    """Several parts in one paragraph."""

    parts: tuple["Part", ...]
    separator: str = " "


# Plain text is the course's or a model's.
Part: TypeAlias = Phrase | Filled | Joined | str


def in_words(part: Part | int, language: str = "en") -> str:
    """A language that has no file gets English."""
    match part:
        case Phrase():
            return texts("tutor", language).get(part.name, part.value)
        case Filled(phrase, values):
            gaps = {gap: in_words(value, language) for gap, value in values.items()}
            return in_words(phrase, language).format_map(gaps)
        case Joined(parts, separator):
            return separator.join(filter(None, (in_words(each, language) for each in parts)))
    return str(part)


def for_audience(part: Part, audience: Audience | None) -> Part:
    """The part, with each phrase in its wording for adults if that is who will read it."""
    if audience != "adult":
        return part
    match part:
        case Phrase():
            return Phrase.__members__.get(f"ADULT_{part.name}", part)
        case Filled(phrase, values):
            return Filled(Phrase.__members__.get(f"ADULT_{phrase.name}", phrase), values)
        case Joined(parts, separator):
            return Joined(tuple(for_audience(each, audience) for each in parts), separator)
    return part


def paragraphs(parts: Iterable[Part], language: str = "en") -> str:
    """A whole reply. Empty parts are left out."""
    return in_words(Joined(tuple(parts), "\n\n"), language)


def paragraph_kinds(parts: Iterable[Part], language: str = "en") -> list[ParagraphKind]:
    """One for each paragraph of what `paragraphs` makes of the same parts."""
    kinds: list[ParagraphKind] = []
    for part in parts:
        if words := in_words(part, language):
            kinds += [_kind_of(part)] * len(words.split("\n\n"))
    return kinds


def _kind_of(part: Part) -> ParagraphKind:
    match part:
        case Joined((first, *_)) | Filled(first):
            return _kind_of(first)
        case Phrase.TOPIC | Phrase.REVIEW:
            return "heading"
        case Phrase.RIGHT:
            return "right"
        case Phrase.WRONG:
            return "wrong"
    return "text"
