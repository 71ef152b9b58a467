"""The closed sets of names that every layer passes around, and that callers receive as text."""

from typing import Literal

# What a tutor does with a message.
ActionName = Literal["question_user", "teach_concept", "inject_failure", "evaluate_answer"]
# Who may be in danger, and from whom.
ConcernKind = Literal["self_harm", "harm_by_others", "harm_to_others"]
# What a paragraph of the tutor's reply is: a topic's heading, a mark with its feedback, or anything else.
ParagraphKind = Literal["heading", "right", "wrong", "text"]
# How well a problem was answered.
MarkOutcome = Literal["right", "partly", "wrong"]
# Who a course is for. Where that is not known, the learner may be a child.
Audience = Literal["child", "adult"]
