"""One learner's understanding over time, as SVG. Each topic gets a stretch of its own, side by side."""

import xml.etree.ElementTree as ET
from typing import NamedTuple

from markupsafe import Markup

from ..learning.policy import ADVANCE_AT, SIMPLIFY_BELOW, Action
from ._history import CurvePoint

# Of the area that is plotted. The labels lie outside it, to the left and below.
_HEIGHT = 130
_MARGIN = 30
# They differ in shape, not only in colour.
_MARKERS = {Action.ADVANCE: "m-5 4h10l-5-10z", Action.SIMPLIFY: "m-5-4h10l-5 10z"}
_LETTER_WIDTH = 7


class Curve(NamedTuple):
    number: int
    title: str
    points: list[CurvePoint]


def understanding_chart(curves: list[Curve]) -> Markup:
    """Draw grid lines, a labelled band for each topic, the curves and their markers. The page styles them."""
    width = max(510, 26 * len(curves))
    svg = ET.Element("svg", viewBox=f"{-_MARGIN} -10 {width + _MARGIN + 10} {_HEIGHT + _MARGIN}", role="img")
    svg.attrib |= {"aria-label": "Understanding after each answer", "style": f"min-width:{width * 0.6:.0f}px"}
    paths: dict[str, list[str]] = {"grid": [], "band": [], "curve": [], Action.ADVANCE: [], Action.SIMPLIFY: []}
    for level in (0, SIMPLIFY_BELOW, ADVANCE_AT, 100):
        paths["grid"].append(f"M0 {_y(level)}H{width}")
        _add_text(svg, str(level), "level", -6, _y(level) + 4)
    step = width / (sum(len(curve.points) + 1 for curve in curves) or 1)
    left = 0.0
    for curve in curves:
        right = left + step * (len(curve.points) + 1)
        paths["band"].append(f"M{left + 1:.1f} 0H{right - 1:.1f}V{_HEIGHT}H{left + 1:.1f}z")
        _add_text(svg, _label(curve, right - left - 4), "topic", (left + right) / 2, _HEIGHT + 15)
        for number, point in enumerate(curve.points, 1):
            place = f"{left + step * number:.1f} {_y(point.understanding)}"
            paths["curve"].append(f"L{place}" if number > 1 else f"M{place}h0")
            if point.turning in _MARKERS:
                paths[point.turning].append(f"M{place}{_MARKERS[point.turning]}")
        left = right
    svg.extend(ET.Element("path", {"class": kind.lower(), "d": "".join(d)}) for kind, d in paths.items() if d)
    return Markup(ET.tostring(svg, encoding="unicode"))


def _y(understanding: float) -> float:
    return round(_HEIGHT * (1 - understanding / 100), 1)


def _add_text(svg: ET.Element, text: str, kind: str, x: float, y: float) -> None:
    ET.SubElement(svg, "text", {"class": kind, "x": f"{x:.0f}", "y": f"{y:.0f}"}).text = text


def _label(curve: Curve, width: float) -> str:
    """Return as much of the title as fits, or else the topic's number in the map."""
    room = int(width / _LETTER_WIDTH)
    if len(curve.title) <= room:
        return curve.title
    return f"{curve.title[: room - 1].rstrip()}…" if room > 8 else str(curve.number)
