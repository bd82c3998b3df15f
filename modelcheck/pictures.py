"""What the rows look like, as plain data whose size does not depend on how many there are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from modelcheck.rules.suite import Rule

Point = tuple[float, float]


@dataclass(frozen=True)
class Curve:
    points: Sequence[Point]
    marks: Mapping[float, Point] = field(default_factory=dict)  # where each cutoff lies on it


@dataclass(frozen=True)
class ScoreCurves:
    """How scores separate one label from the rest. Each curve is by model: model, baseline."""

    rule: Rule  # whose rows these are
    rows: int
    label: str
    positive_share: float
    roc: Mapping[str, Curve]  # false positive rate, true positive rate
    precision_recall: Mapping[str, Curve]  # recall, precision
    calibration: Mapping[str, Curve]  # mean score, positive share; only for probabilities


@dataclass(frozen=True)
class Histogram:
    """Equal bins. The first and the last also hold the few values that lie beyond them."""

    edges: Sequence[float]
    shares: Mapping[str, Sequence[float]]  # by model, or by table: current, reference
    of_times: bool = False  # then edges are microseconds since 1970


@dataclass(frozen=True)
class Fit:
    """Predicted against actual on a square grid, and the residuals: prediction minus target."""

    rule: Rule  # whose rows these are
    rows: int
    edges: Sequence[float]
    shares: Sequence[Sequence[float]]  # by the target's bin, then by the prediction's
    residuals: Histogram


@dataclass(frozen=True)
class Categories:
    values: Sequence[str]  # those that matter most; the rest are not listed
    shares: Mapping[str, Sequence[float]]  # by table: current, reference


@dataclass(frozen=True)
class Drift:
    """One drift rule's column, in the reference and in the rule's rows."""

    rule: Rule
    column: str
    spread: Histogram | Categories
    missing: Mapping[str, float]  # by table


Picture = ScoreCurves | Fit | Drift
