"""A value over time against its limit: a rule's windows, or its past runs."""

from collections.abc import Sequence
from itertools import groupby
from math import ceil
from typing import NamedTuple

from modelcheck.reports.figures import number
from modelcheck.reports.html.plot import Axis, Chart, Tick
from modelcheck.results import Interval

MOST_STEPS = 400
MOST_DOTS = 60  # with more steps than this, only misses get a dot


class Step(NamedTuple):
    time: str
    outcome: str
    value: float | None
    limits: Sequence[float | None]
    interval: Interval | None = None
    compared_to: float | None = None

    @property
    def missed(self) -> bool:
        return self.outcome not in ("pass", "skipped")


def timeline(title: str, steps: Sequence[Step], name: str, anchor: str | None = None) -> Chart:
    size = ceil(len(steps) / MOST_STEPS)
    steps = [min(steps[at : at + size], key=_rank) for at in range(0, len(steps), size)]
    spots = [y for s in steps for y in (s.value, s.compared_to, *s.limits, *(s.interval or ()))]
    x = Axis(-0.5, len(steps) - 0.5)
    chart = Chart(title, x, Axis.around(spots))
    chart.caption = f"Each point stands for {size:,} in a row, and is a miss if any is." * (
        size > 1
    )
    last = len(steps) - 1
    chart.x_ticks = [Tick(x.at(at), steps[at].time) for at in sorted({0, last // 2, last})]
    chart.areas("band", _bands(steps), "interval")
    for which in range(max(len(step.limits) for step in steps)):
        limits = [step.limits[which] if which < len(step.limits) else None for step in steps]
        ledges = [(at + side, limit) for at, limit in enumerate(limits) for side in (-0.5, 0.5)]
        chart.line("limit", ledges, "limit")
    chart.line("other", enumerate(step.compared_to for step in steps), anchor or "")
    chart.line("main", enumerate(step.value for step in steps), name)
    for at, step in enumerate(steps):
        tip = f"{step.time}: {step.outcome}" + (
            "" if step.value is None else f", {number(step.value)}"
        )
        if step.missed and step.value is None:
            chart.dot("ring inconclusive", at, chart.y.low, tip, "no value")
        elif step.value is not None and step.missed:
            chart.dot(f"diamond {step.outcome}", at, step.value, tip, step.outcome)
        elif step.value is not None and len(steps) <= MOST_DOTS:
            chart.dot("small main", at, step.value, tip)
    return chart


def _rank(step: Step) -> tuple[bool, bool, bool]:
    return step.outcome != "fail", not step.missed, step.value is None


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
