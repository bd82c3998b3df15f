"""A rule's value in each window, against its limit."""

from collections.abc import Sequence
from itertools import groupby
from math import ceil
from typing import NamedTuple

from modelcheck.reports.figures import number
from modelcheck.reports.html.plot import Axis, Chart, Tick, Unit
from modelcheck.results import Interval

MOST_STEPS = 400
MOST_DOTS = 60  # With more steps than this, passes get no marker.
MOST_DATES = 13  # The style sheet shows as many of them as fit.


class Step(NamedTuple):
    """One window."""

    time: str
    outcome: str
    value: float | None
    limits: Sequence[float | None]
    interval: Interval | None = None
    compared_to: float | None = None
    measured: float | None = None

    @property
    def missed(self) -> bool:
        return self.outcome not in ("pass", "skipped")


def timeline(title: str, steps: Sequence[Step], name: str, anchor: str | None, unit: Unit) -> Chart:
    """The chart of the steps, which are in order of time. `name` says what their value is."""
    size = ceil(len(steps) / MOST_STEPS)
    steps = [min(steps[at : at + size], key=_rank) for at in range(0, len(steps), size)]
    spots = [
        spot
        for step in steps
        for spot in (step.value, step.compared_to, step.measured, *step.limits)
        + (step.interval or ())
    ]
    x = Axis(-0.5, len(steps) - 0.5)
    chart = Chart(title, x, Axis.around(spots, 0.12)._replace(unit=unit))
    if size > 1:
        chart.caption = f"Each point is the worst of {size:,} in a row."
    dated = range(len(steps) - 1, -1, -ceil(len(steps) / MOST_DATES))
    chart.x_ticks = [Tick(x.at(at), steps[at].time) for at in reversed(dated)]
    chart.areas("band", _bands(steps), "interval")
    for which in range(max(len(step.limits) for step in steps)):
        limits = [step.limits[which] if which < len(step.limits) else None for step in steps]
        ledges = [(at + side, limit) for at, limit in enumerate(limits) for side in (-0.5, 0.5)]
        chart.line("limit", ledges, "limit")
    chart.line("other", enumerate(step.compared_to for step in steps), anchor or "")
    chart.line("measured", enumerate(step.measured for step in steps), "measured")
    judged = (None if step.outcome == "skipped" else step.value for step in steps)
    chart.line("main", enumerate(judged), name)
    for at, step in enumerate(steps):
        if step.outcome != "pass" or len(steps) <= MOST_DOTS:
            _mark(chart, at, step)
    return chart


def _mark(chart: Chart, at: int, step: Step) -> None:
    """A marker in the shape of the outcome. One with no value sits on the time axis."""
    divisor, suffix = chart.y.unit
    value = "no value" if step.value is None else number(step.value / divisor) + suffix
    height = chart.y.low if step.value is None else step.value
    chart.dot(step.outcome, at, height, f"{step.time}: {step.outcome}, {value}", step.outcome)


def _rank(step: Step) -> tuple[bool, bool, bool]:
    return step.outcome != "fail", not step.missed, step.outcome == "pass"


def _bands(steps: Sequence[Step]) -> list[list[tuple[float, float]]]:
    """An outline for each unbroken run of intervals."""
    outlines = []
    for _, run in groupby(enumerate(steps), lambda pair: pair[1].interval is None):
        if known := [(float(at), step.interval) for at, step in run if step.interval]:
            (first, opening), (last, closing) = known[0], known[-1]
            known = [(first - 0.3, opening), *known, (last + 0.3, closing)]
            lows = [(at, low) for at, (low, _) in known]
            outlines.append([*lows, *((at, high) for at, (_, high) in reversed(known))])
    return outlines
