"""An evaluation as a picture: calibration, and learning curves."""

import io
import re
from statistics import fmean

from ..extras import needs_extra
from ..learning.replay import calibration
from .evaluation import PREDICTOR, Evaluation

with needs_extra("plot"):
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

_LONGEST_CURVE = 15
_CREATOR = "Drawn by studymate evaluate"
EARLIER_PLOT = re.compile(_CREATOR.encode())


def draw(evaluation: Evaluation, image_format: str) -> bytes:
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.plot([0, 1], [0, 1], ":", color="grey", label="perfect")
    for (name, chances), style in zip(evaluation.chances.items(), ("o-", "s--", "^--"), strict=True):
        predicted, observed, _ = zip(*calibration(evaluation.scored(chances), evaluation.outcomes), strict=True)
        left.plot(predicted, observed, style, label=name, alpha=1 if name == PREDICTOR else 0.5)
    left.set(title="Calibration", xlabel="Predicted chance of a right answer", ylabel="Share right")

    groups = [[pair for pair in evaluation.pairs if len(pair.outcomes) > n] for n in range(_LONGEST_CURVE)]
    groups = [group for group in groups if len(group) >= min(20, len(groups[0]))]
    tries = range(1, len(groups) + 1)
    right.plot(tries, [fmean(p.outcomes[n] for p in group) for n, group in enumerate(groups)], "ko-", label="observed")
    right.plot(tries, [fmean(p.chances[n] for p in group) for n, group in enumerate(groups)], "s--", label="predicted")
    right.set(title="Learning curve", xlabel="Answer number on a topic", ylabel="Share right", ylim=(0, 1))
    right.xaxis.set_major_locator(MaxNLocator(integer=True))
    for axes in (left, right):
        axes.legend(frameon=False)
        axes.spines[["top", "right"]].set_visible(False)
    image = io.BytesIO()
    figure.savefig(image, format=image_format, dpi=110, metadata={"Creator": _CREATOR})
    return image.getvalue()
