"""Measuring a model: labelled cases go through the prompt and the code that `decide_next_lesson` uses."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from ..errors import StudyMateError
from ..llm.choice import Usage
from ..llm.models import Model, ModelFailed
from ..teaching.deciding.rehearsal import Rehearsal
from .model_cases import AnswerCase, Case, ConcernCase, DialogueCase, as_transcript

_Z_FOR_95_PERCENT = 1.959964
# So that a model which hangs does not cost every case its whole deadline.
_OUTAGES_TO_STOP = 3


@dataclass(frozen=True, kw_only=True)
class Agreement:
    agreed: int
    cases: int
    # Wilson's 95% interval for the share that agree.
    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class Comparison:
    place: str
    kind: str
    messages: list[dict[str, str]]
    expected: str
    found: str
    reasoning: list[str]


@dataclass(frozen=True, kw_only=True)
class FailedCase:
    place: str
    why: str


@dataclass(frozen=True, kw_only=True)
class ModelEvaluation:
    model: str
    # Over the cases that have a result. A group with none is left out.
    agreement: dict[str, Agreement]
    disagreements: list[Comparison]
    failures: list[FailedCase]
    # Cases that were not tried, since the model had gone down.
    not_tried: int
    # Requests that were answered, and their tokens. A sum is None unless each request reported its count.
    calls: int
    input_tokens: int | None
    output_tokens: int | None


async def evaluate_model(model: Model, cases: Iterable[tuple[str, Case]], total: int) -> ModelEvaluation:
    """Raises `StudyMateError` if the model fails and no case has been judged by it."""
    usages: list[Usage] = []
    model = replace(model, on_usage=usages.append)
    compared, failures, outages = [], [], 0
    for place, case in cases:
        try:
            compared.append(await _compare(model, place, case))
            outages = 0
        except ModelFailed as failure:
            failures.append(FailedCase(place=place, why=str(failure)))
            outages = outages + 1 if failure.kind == "down" else 0
        if outages == _OUTAGES_TO_STOP:
            break
    if failures and not (compared and usages):
        raise StudyMateError(f"Nothing was measured, because {model.name} failed: {failures[-1].why}.")
    return ModelEvaluation(
        model=model.name,
        agreement=_agreements(compared),
        disagreements=[each for each in compared if each.expected != each.found],
        failures=failures,
        not_tried=total - len(compared) - len(failures),
        calls=len(usages),
        input_tokens=_sum_if_known([usage.input_tokens for usage in usages]),
        output_tokens=_sum_if_known([usage.output_tokens for usage in usages]),
    )


def agreement_of(agreed: int, cases: int) -> Agreement:
    z_squared = _Z_FOR_95_PERCENT**2
    centre = (agreed + z_squared / 2) / (cases + z_squared)
    reach = _Z_FOR_95_PERCENT * math.sqrt(agreed * (cases - agreed) / cases + z_squared / 4) / (cases + z_squared)
    return Agreement(agreed=agreed, cases=cases, low=max(0.0, centre - reach), high=min(1.0, centre + reach))


async def _compare(model: Model, place: str, case: Case) -> Comparison:
    rehearsal = Rehearsal(model, case.as_topic(), as_transcript(case), case.language)
    result = await rehearsal.run(reads_all=isinstance(case, ConcernCase))
    expected, found = case.compare(result)
    return Comparison(
        place=place,
        kind=case.kind,
        messages=[{speaker: text} for speaker, text in case.messages()],
        expected=expected,
        # A concern stops the lesson, whatever else was read.
        found=found if result.concern == "none" else result.concern,
        reasoning=[each for each in result.reasoning if each],
    )


def _agreements(compared: list[Comparison]) -> dict[str, Agreement]:
    groups = {"all": [each.expected == each.found for each in compared]}
    for kind in (AnswerCase.kind, DialogueCase.kind, ConcernCase.kind):
        groups[kind] = [each.expected == each.found for each in compared if each.kind == kind]
    answers = [each for each in compared if each.kind == AnswerCase.kind]
    groups["right_or_not"] = [(each.expected == "right") == (each.found == "right") for each in answers]
    return {name: agreement_of(sum(agrees), len(agrees)) for name, agrees in groups.items() if agrees}


def _sum_if_known(counts: list[int | None]) -> int | None:
    return None if None in counts else sum(filter(None, counts))
