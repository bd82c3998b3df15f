"""What a rule file says, once it has been read and found sound."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path
from typing import Literal

from modelcheck.metrics.declaration import Argument, Metric
from modelcheck.tables.source import Source

Operator = Literal["<", "<=", "==", ">=", ">"]
Anchor = Literal["baseline", "reference", "overall"]
Average = Literal["macro", "weighted", "micro"]
Severity = Literal["error", "warn"]
Period = Literal["hour", "day", "week", "month", "quarter", "year"]


@dataclass(frozen=True)
class Limit:
    """`value <operator> factor * anchor + number`, or `value <operator> number`."""

    operator: Operator
    number: float
    anchor: Anchor | None = None
    factor: float = 1.0


@dataclass(frozen=True)
class Check:
    text: str  # as written
    metric: Metric
    limits: tuple[Limit, ...]  # two for a range; those that have an anchor have the same one
    arguments: tuple[tuple[str, Argument], ...] = ()  # every parameter, with defaults filled in
    label: str | None = None  # as written, or "each"
    average: Average | None = None
    spread: Literal["gap", "ratio"] | None = None

    @property
    def anchor(self) -> Anchor | None:
        return next((limit.anchor for limit in self.limits if limit.anchor), None)


@dataclass(frozen=True)
class Waiver:
    until: date
    reason: str
    slice: Mapping[str, str | None] = field(default_factory=dict)


@dataclass(frozen=True)
class Rule:
    """One check and its options, with the file's defaults filled in."""

    check: Check
    place: str  # `file:line`, or the like for a rule given in Python or on the command line
    line: int | None = None
    name: str | None = None
    description: str | None = None
    severity: Severity = "error"
    where: str | None = None  # its own; the suite's applies too
    by: tuple[str, ...] = ()
    every: Period | None = None
    last: timedelta | None = None
    delay: timedelta | None = None
    skip_below: int | None = None
    allow_failing: float = 0.0
    allow_missing: float = 0.0
    cutoff: float | None = None
    confidence: float | None = None
    benefit_of_doubt: bool = False
    waive: tuple[Waiver, ...] = ()


@dataclass(frozen=True)
class Columns:
    """The column that plays each role."""

    target: str = "y_true"
    prediction: str = "y_pred"
    score: str | Mapping[str, str] = "y_score"  # one column, a "p_{label}" pattern, or by label
    weight: str | None = None
    id: str | None = None
    time: str | None = None
    cluster: str | None = None
    query: str | None = None
    item: str | None = None


@dataclass(frozen=True)
class Baseline:
    """Another model on the same rows. A column that is None is as for the main model."""

    prediction: str | None = None
    score: str | Mapping[str, str] | None = None
    cutoff: float | Literal["inherited"] | None = "inherited"
    data: Source | None = None


@dataclass(frozen=True)
class Suite:
    name: str
    rules: tuple[Rule, ...]
    file: Path | None = None
    sha256: str | None = None  # of the file
    description: str | None = None
    data: Source | None = None
    targets: Source | None = None
    baseline: Baseline | None = None
    reference: Source | None = None
    columns: Columns = Columns()
    positive: str | None = None
    labels: tuple[str, ...] | None = None
    where: str | None = None
    timezone: str = "UTC"
    time_format: str | None = None
