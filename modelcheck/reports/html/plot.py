"""The geometry of a chart. Positions are percentages, so a chart fits any screen."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from math import ceil, floor, log10
from typing import NamedTuple

from modelcheck.reports.figures import number

HUGE = 1e300  # so that the distance between two values is finite


class Tick(NamedTuple):
    at: float
    label: str


class Axis(NamedTuple):
    low: float
    high: float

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
        return round(min(max(100 * (value - self.low) / (self.high - self.low), 0), 100), 1)

    def ticks(self, most: int = 6) -> list[Tick]:
        """Round values: multiples of 1, 2 or 5 times a power of ten."""
        least = (self.high - self.low) / (most - 1)
        power = 10.0 ** floor(log10(least))
        step = next(power * size for size in (1, 2, 5, 10) if power * size >= least * 0.999)
        counts = range(ceil(self.low / step - 1e-6), floor(self.high / step + 1e-6) + 1)
        return [Tick(self.at(count * step), _short(count * step)) for count in counts]


class Shape(NamedTuple):
    style: str  # classes of the style sheet
    path: str


class Dot(NamedTuple):
    style: str
    x: float
    y: float
    tip: str


@dataclass
class Chart:
    title: str
    x: Axis
    y: Axis
    x_title: str = ""
    y_title: str = ""
    caption: str = ""
    x_ticks: Sequence[Tick] = ()  # in place of the axis' own
    shapes: list[Shape] = field(default_factory=list)
    dots: list[Dot] = field(default_factory=list)
    legend: dict[str, str] = field(default_factory=dict)  # the name of each style

    def line(
        self, style: str, points: Iterable[tuple[float, float | None]], name: str = ""
    ) -> None:
        """A line, broken where a point has no value."""
        runs = groupby(points, lambda point: point[1] is not None)
        # Going nowhere, with h0, makes a lone point show.
        self._add(f"line {style}", [self._path(run) + "h0" for known, run in runs if known], name)

    def areas(
        self, style: str, outlines: Iterable[Iterable[tuple[float, float]]], name: str = ""
    ) -> None:
        self._add(f"area {style}", [self._path(outline) + "z" for outline in outlines], name)

    def dot(self, style: str, x: float, y: float, tip: str, name: str = "") -> None:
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
