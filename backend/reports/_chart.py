"""One learner's understanding over time, as SVG. Each topic gets a stretch of its own, side by side."""

import xml.etree.ElementTree as ET
from typing import Any

import leather
from markupsafe import Markup

from ..learning._policy import ADVANCE_AT, SIMPLIFY_BELOW, Action
from ._class_picture import Point

_HEIGHT = 190
_MARKERS = {Action.ADVANCE: "m-5 4h10l-5-10z", Action.SIMPLIFY: "m-5-4h10l-5 10z"}
_GAP = 2


class _Scale(leather.Linear):  # type: ignore[misc]
    """leather's own works in Decimal, which takes seconds over a whole class."""

    def __init__(self, top: float) -> None:
        super().__init__(0, top)
        self._top = top

    def project(self, value: float, range_min: float, range_max: float) -> float:
        return round(range_min + (range_max - range_min) * float(value) / self._top, 1)


class _Curves(leather.Shape):  # type: ignore[misc]
    """Lines and markers as three paths, styled by the page. Markers differ in shape, not only in colour."""

    def __init__(self, stretches: list[tuple[int, list[Point]]]) -> None:
        self._stretches = stretches

    def validate_series(self, series: object) -> None:
        pass

    def to_svg(self, width: float, height: float, x_scale: _Scale, y_scale: _Scale, *_: Any) -> ET.Element:
        paths: dict[str, list[str]] = {"curve": [], Action.ADVANCE: [], Action.SIMPLIFY: []}
        for start, points in self._stretches:
            for n, point in enumerate(points):
                place = f"{x_scale.project(start + n, 0, width)} {y_scale.project(point.understanding, height, 0)}"
                paths["curve"].append(f"L{place}" if n else f"M{place}h0")
                if point.turning in _MARKERS:
                    paths[point.turning].append(f"M{place}{_MARKERS[point.turning]}")
        group = ET.Element("g")
        group.extend(ET.Element("path", {"class": kind.lower(), "d": "".join(d)}) for kind, d in paths.items() if d)
        return group


def understanding_chart(curves: dict[str, list[Point]]) -> Markup:
    """`curves` is keyed by the label to put under each stretch."""
    stretches, labels, end = [], {}, 0
    for label, points in curves.items():
        stretches.append((end + _GAP, points))
        labels[end + _GAP + (len(points) - 1) / 2] = label
        end += _GAP + len(points) - 1
    width = max(560, 26 * len(curves))
    chart = leather.Chart()
    chart.set_x_scale(_Scale(end + _GAP))
    chart.set_y_scale(_Scale(100))
    chart.add_x_axis(ticks=list(labels), tick_formatter=lambda tick, *_: labels[tick])
    chart.add_y_axis(ticks=[0, SIMPLIFY_BELOW, ADVANCE_AT, 100])
    chart.add_series(leather.Series([(0, 0)]), _Curves(stretches))
    svg = ET.Element("svg", viewBox=f"0 0 {width} {_HEIGHT}", role="img", style=f"min-width:{width * 0.55:.0f}px")
    svg.set("aria-label", "Understanding after each answer")
    svg.append(chart.to_svg_group(width, _HEIGHT))
    return Markup(ET.tostring(svg, encoding="unicode"))
