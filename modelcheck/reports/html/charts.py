"""Charts of the pictures that were computed from the rows."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise
from math import ceil, log1p
from typing import NamedTuple, TypeVar

import numpy as np

from modelcheck.errors import counted
from modelcheck.pictures import Categories, Curve, Drift, Fit, Histogram, Point, ScoreCurves
from modelcheck.reports.figures import number
from modelcheck.reports.html.plot import Axis, Chart, Tick
from modelcheck.reports.wording import one_line, scope, slice_value

SHARE = Axis(0, 1)
SHADES = 6
WEEK = 7 * 86400e6  # in microseconds
OVERFLOW = "The outer bins include what lies beyond them."
T = TypeVar("T")


class Bars(NamedTuple):
    """For each value of a text column, each table's style, share as text, and length of bar."""

    title: str
    caption: str
    legend: dict[str, str]
    rows: list[tuple[str, list[tuple[str, str, int]]]]


def gallery(picture: ScoreCurves | Fit) -> tuple[str, str, list[Chart]]:
    """A heading, the rows that were drawn, and their charts."""
    unsliced = replace(picture.rule, by=(), every=None, cutoff=None)
    rows = f"{counted(picture.rows, 'row')} {scope(unsliced)}"
    if isinstance(picture, Fit):
        return "Errors", rows, [_predicted_against_actual(picture), _residuals(picture.residuals)]
    charts = [_roc(picture), _precision_recall(picture)]
    charts += [_calibration(picture)] if picture.calibration else []
    return f"Scores for the label {slice_value(picture.label)}", rows, charts


def drift(picture: Drift) -> Chart | Bars:
    """A column in the reference and in the table: bars for text, and otherwise a histogram."""
    # Against `usual`, what is drawn is one of the spans that the value was measured against.
    other = "an earlier span" if picture.rule.against else "reference"

    def named(by_table: Mapping[str, T]) -> dict[str, T]:
        return {other if name == "reference" else name: own for name, own in by_table.items()}

    title = f"{slice_value(picture.column)}: {other} against current"
    shares = (f"{name} {_percent(share)}" for name, share in named(picture.missing).items())
    caption = f"Missing: {', '.join(shares)}." if any(picture.missing.values()) else ""
    spread = replace(picture.spread, shares=named(picture.spread.shares))
    if isinstance(spread, Categories):
        return _bars(spread, title, caption)
    return _histogram(spread, title, one_line(picture.column, 40), caption)


def _style(name: str) -> str:
    return "main" if name in ("model", "current") else "other"


def _percent(share: float) -> str:
    return f"{number(100 * share, 3)}%"


def _roc(picture: ScoreCurves) -> Chart:
    chart = Chart("ROC curve", SHARE, SHARE, "False positive rate", "True positive rate")
    chart.caption = "As the cutoff moves. Nearer the top left is better."
    return _with_curves(chart, picture.roc, "chance", [(0, 0), (1, 1)])


def _precision_recall(picture: ScoreCurves) -> Chart:
    chart = Chart("Precision against recall", SHARE, SHARE, "Recall", "Precision")
    chart.caption = "As the cutoff moves. Nearer the top right is better."
    chance = [(0.0, picture.positive_share), (1.0, picture.positive_share)]
    return _with_curves(chart, picture.precision_recall, "chance", chance)


def _calibration(picture: ScoreCurves) -> Chart:
    curves = picture.calibration.values()
    top = max(max(point) for c in curves for point in [*c.points, *c.marks.values()])
    axis = Axis(0, 1 if top > 0.6 or top < 1e-300 else 1.1 * top)
    chart = Chart("Calibration", axis, axis, "Mean score", "Share that is positive")
    chart.caption = "Rows grouped by score. On the diagonal, a score is a true probability."
    for model, curve in picture.calibration.items():
        for x, y in curve.points:
            chart.dot(f"small {_style(model)}", x, y, f"score {number(x)}, {_percent(y)} positive")
    return _with_curves(chart, picture.calibration, "ideal", [(0, 0), (axis.high, axis.high)])


def _with_curves(chart: Chart, curves: Mapping[str, Curve], guide: str, ends: list[Point]) -> Chart:
    for model, curve in curves.items():
        chart.line(_style(model), curve.points, model)
        for cutoff, (x, y) in curve.marks.items():
            tip = f"{model} at cutoff {number(cutoff)}: {number(x)}, {number(y)}"
            name = "cutoff " + ", ".join(map(number, curve.marks))
            chart.dot(f"ring {_style(model)}", x, y, tip, name)
    chart.line("guide", ends, guide)
    return chart


def _predicted_against_actual(fit: Fit) -> Chart:
    axis = Axis.around(fit.edges, 0)
    chart = Chart("Predicted against actual", axis, axis, "Actual", "Predicted")
    chart.caption = "A stronger shade is more rows. Above the diagonal, predictions are too high. "
    chart.caption += OVERFLOW
    fullest = max(map(max, fit.shares))
    cells: dict[int, list[list[tuple[float, float]]]] = {}
    for (left, right), column in zip(pairwise(fit.edges), fit.shares, strict=True):
        for (low, high), share in zip(pairwise(fit.edges), column, strict=True):
            if share > 0:  # on a log scale, so that a few stray rows still show
                shade = ceil(SHADES * log1p(50 * (share / fullest)) / log1p(50))
                corners = [(left, low), (right, low), (right, high), (left, high)]
                cells.setdefault(min(max(shade, 1), SHADES), []).append(corners)
    for shade, outlines in cells.items():
        chart.areas(f"cell shade{shade}", outlines)
    chart.line("limit", [(axis.low, axis.low), (axis.high, axis.high)], "ideal")
    return chart


def _residuals(residuals: Histogram) -> Chart:
    caption = "Narrow and centred on zero is better."
    chart = _histogram(residuals, "Residuals", "Predicted minus actual", caption)
    if chart.x.low <= 0 <= chart.x.high:
        chart.line("limit", [(0, 0), (0, chart.y.high)])
    return chart


def _histogram(histogram: Histogram, title: str, x_title: str, caption: str) -> Chart:
    top = max(map(max, histogram.shares.values())) or 1
    x = Axis.around(histogram.edges, 0)
    chart = Chart(title, x, Axis(0, 108 * top), x_title, "% of rows")
    chart.caption = f"{caption} {OVERFLOW}"
    if histogram.of_times:
        times = np.linspace(x.low, x.high, 5)
        chart.x_ticks = [Tick(x.at(time), _time(time, x.high - x.low)) for time in times]
    for name, shares in histogram.shares.items():
        bins = zip(pairwise(histogram.edges), shares, strict=True)
        steps = [(edge, 100 * share) for edges, share in bins for edge in edges]
        outline = [(x.low, 0.0), *steps, (x.high, 0.0)]
        if _style(name) == "main":
            chart.areas("main", [outline])
        chart.line(_style(name), outline, name)
    return chart


def _time(microseconds: float, span: float) -> str:
    time = np.datetime64(int(microseconds), "us")
    return str(np.datetime_as_string(time, "D" if span > WEEK else "m")).replace("T", " ")


def _bars(categories: Categories, title: str, caption: str) -> Bars:
    top = max((share for shares in categories.shares.values() for share in shares), default=0) or 1
    rows = [
        (
            slice_value(value),
            [
                (_style(name), _percent(shares[index]), round(100 * shares[index] / top))
                for name, shares in categories.shares.items()
            ],
        )
        for index, value in enumerate(categories.values)
    ]
    caption = f"Shares of rows, for the values that moved most. {caption}"
    return Bars(title, caption, {f"bar {_style(name)}": name for name in categories.shares}, rows)
