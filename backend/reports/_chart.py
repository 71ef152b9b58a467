"""One learner's understanding over time, as SVG. Each topic gets a stretch of its own, side by side."""

import xml.etree.ElementTree as ET
from typing import Any, NamedTuple

import leather
from markupsafe import Markup

from ..learning.policy import ADVANCE_AT, SIMPLIFY_BELOW, Action
from ._history import CurvePoint

_HEIGHT = 190
# They differ in shape, not only in colour.
_MARKERS = {Action.ADVANCE: "m-5 4h10l-5-10z", Action.SIMPLIFY: "m-5-4h10l-5 10z"}
_LETTER_WIDTH = 7


class Curve(NamedTuple):
    number: int
    title: str
    points: list[CurvePoint]


class _Scale(leather.Scale):  # type: ignore[misc]
    """leather's linear scale works in Decimal and searches for ticks, which takes seconds over a whole class."""

    def __init__(self, top: float) -> None:
        self._top = top

    def contains(self, value: float) -> bool:
        return 0 <= value <= self._top

    def project(self, value: float, range_min: float, range_max: float) -> float:
        return round(range_min + (range_max - range_min) * float(value) / self._top, 1)


class _Curves(leather.Shape):  # type: ignore[misc]
    """A labelled band for each topic, then lines and markers as three paths. The page styles them."""

    def __init__(self, curves: list[Curve]) -> None:
        self._curves = curves

    def validate_series(self, series: object) -> None:
        pass

    def to_svg(self, width: float, height: float, x_scale: _Scale, y_scale: _Scale, *_: Any) -> ET.Element:
        group = ET.Element("g")
        paths: dict[str, list[str]] = {"band": [], "curve": [], Action.ADVANCE: [], Action.SIMPLIFY: []}
        start = 0
        for curve in self._curves:
            end = start + _span(curve)
            left, right = (x_scale.project(edge, 0, width) for edge in (start, end))
            paths["band"].append(f"M{left + 1} 0H{right - 1}V{height}H{left + 1}z")
            label = ET.SubElement(
                group, "text", {"x": f"{(left + right) / 2:.0f}", "y": f"{height + 15}", "class": "topic"}
            )
            label.text = _label(curve, int((right - left - 4) / _LETTER_WIDTH))
            for n, point in enumerate(curve.points):
                place = f"{x_scale.project(start + 1 + n, 0, width)} {y_scale.project(point.understanding, height, 0)}"
                paths["curve"].append(f"L{place}" if n else f"M{place}h0")
                if point.turning in _MARKERS:
                    paths[point.turning].append(f"M{place}{_MARKERS[point.turning]}")
            start = end
        group.extend(ET.Element("path", {"class": kind.lower(), "d": "".join(d)}) for kind, d in paths.items() if d)
        return group


def _span(curve: Curve) -> int:
    return len(curve.points) + 1


def _label(curve: Curve, room: int) -> str:
    """The title, as much of it as fits, or else the topic's number in the map."""
    if len(curve.title) <= room:
        return curve.title
    return f"{curve.title[: room - 1].rstrip()}…" if room > 8 else str(curve.number)


def understanding_chart(curves: list[Curve]) -> Markup:
    width = max(560, 26 * len(curves))
    chart = leather.Chart()
    chart.set_x_scale(_Scale(sum(map(_span, curves))))
    chart.set_y_scale(_Scale(100))
    chart.add_x_axis(ticks=[0], tick_formatter=lambda *_: " ")
    chart.add_y_axis(ticks=[0, SIMPLIFY_BELOW, ADVANCE_AT, 100])
    chart.add_series(leather.Series([(0, 0)]), _Curves(curves))
    svg = ET.Element("svg", viewBox=f"10 10 {width - 10} {_HEIGHT - 30}", role="img")
    svg.attrib |= {"aria-label": "Understanding after each answer", "style": f"min-width:{width * 0.55:.0f}px"}
    svg.append(chart.to_svg_group(width, _HEIGHT))
    return Markup(ET.tostring(svg, encoding="unicode"))
