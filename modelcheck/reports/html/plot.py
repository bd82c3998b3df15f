"""The geometry of a chart. Positions are percentages, so a chart fits any screen."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from math import ceil, floor, log10
from typing import NamedTuple

from modelcheck.reports.figures import number

HUGE = 1e300  # so that the distance between two values is finite
Unit = tuple[float, str]  # what a value is divided by, and what is written after it
PLAIN: Unit = (1.0, "")


class Tick(NamedTuple):
    """A label, and its position along an axis."""

    at: float
    label: str


class Axis(NamedTuple):
    """The values at the two ends of a scale."""

    low: float
    high: float
    unit: Unit = PLAIN

    @staticmethod
    def around(values: Iterable[float | None], margin: float = 0.08) -> "Axis":
        """An axis that holds the values, with room at each end. It never has zero length."""
        known = [min(max(value, -HUGE), HUGE) for value in values if value is not None] or [0, 1]
        low, high = min(known), max(known)
        if high - low <= 1e-11 * abs(high) + 1 / HUGE:
            room = max(abs(high) / 10, 1 / HUGE) if high else 1
        else:
            room = margin * (high - low)
        return Axis(low - room, high + room)

    def at(self, value: float) -> float:
        """The value's position, from 0 to 100."""
        return round(min(max(100 * (value - self.low) / (self.high - self.low), 0), 100), 1)

    def ticks(self, most: int = 6) -> list[Tick]:
        """Round values: multiples of 1, 2 or 5 times a power of ten, in the axis' unit."""
        divisor, suffix = self.unit
        low, high = self.low / divisor, self.high / divisor
        least = (high - low) / (most - 1)
        power = 10.0 ** floor(log10(least))
        step = next(power * size for size in (1, 2, 5, 10) if power * size >= least * 0.999)
        counts = range(ceil(low / step - 1e-6), floor(high / step + 1e-6) + 1)
        values = (count * step for count in counts)
        return [Tick(self.at(value * divisor), _short(value) + suffix) for value in values]


def room_for(ticks: Sequence[Tick]) -> int:
    """The length of axis, in characters, on which no two labels touch.

    A label is centred on its tick, but the outer two are pushed inside the ends of the axis.
    """
    needs = [1.0]
    for left, right in pairwise(ticks):
        before = len(left.label) / (1 if left is ticks[0] else 2)
        after = len(right.label) / (1 if right is ticks[-1] else 2)
        needs.append(100 * (before + 1.5 + after) / max(right.at - left.at, 0.1))
    return ceil(max(needs))


class Shape(NamedTuple):
    """An SVG path."""

    style: str  # classes of the style sheet
    path: str


class Dot(NamedTuple):
    """A marker, and what pointing at it says."""

    style: str
    x: float
    y: float
    tip: str


@dataclass
class Chart:
    """What the macro `chart` draws."""

    title: str
    x: Axis
    y: Axis
    x_title: str = ""
    y_title: str = ""
    caption: str = ""
    finding: str = ""  # what the chart shows, in words
    x_ticks: Sequence[Tick] = ()  # in place of the axis' own
    shapes: list[Shape] = field(default_factory=list)
    dots: list[Dot] = field(default_factory=list)
    legend: dict[str, str] = field(default_factory=dict)  # the name of each style

    def line(
        self, style: str, points: Iterable[tuple[float, float | None]], name: str = ""
    ) -> None:
        """A line, broken where a point has no value."""
        runs = groupby(points, lambda point: point[1] is not None)
        paths = (self._path(run) for known, run in runs if known)
        # A lone point shows only if its line has a length.
        self._add(f"line {style}", [path + "h.1" * (path.count(" ") == 1) for path in paths], name)

    def areas(
        self, style: str, outlines: Iterable[Iterable[tuple[float, float]]], name: str = ""
    ) -> None:
        """Filled polygons."""
        self._add(f"area {style}", [self._path(outline) + "z" for outline in outlines], name)

    def dot(self, style: str, x: float, y: float, tip: str, name: str = "") -> None:
        """A marker. With a name, its style is in the legend."""
        self.dots.append(Dot(style, self.x.at(x), round(100 - self.y.at(y), 1), tip))
        if name:
            self.legend[f"dot {style}"] = name

    def _add(self, style: str, paths: list[str], name: str) -> None:
        if paths:
            self.shapes.append(Shape(style, "".join(paths)))
            if name:
                self.legend[style] = name

    def _path(self, points: Iterable[tuple[float, float | None]]) -> str:
        spots = (f"{self.x.at(x):g} {100 - self.y.at(y):.4g}" for x, y in points if y is not None)
        return "M" + " ".join(spot for spot, _ in groupby(spots))


def _short(value: float) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if 10 * size <= abs(value) < 1e13:
            return number(value / size, 12) + suffix
    return number(value, 12)
