"""What a run found. Plain data: every report format is a function of it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

from modelcheck.pictures import Picture
from modelcheck.rules.suite import Rule, Severity, Suite
from modelcheck.tables.table import Origin

if TYPE_CHECKING:
    import polars as pl

Status = Literal["pass", "fail", "inconclusive", "skipped"]
Interval = tuple[float, float]


class Result(NamedTuple):
    """The verdict on one rule in one slice. Every number is finite, or None.

    >>> import modelcheck
    >>> [result] = modelcheck.evaluate("mae <= 1", {"y_true": [1, 2], "y_pred": [1, 6]}).results
    >>> result.status, result.value, result.closes_gate
    ('fail', 2.0, True)
    """

    rule: str  # the check as written
    line: int | None
    slice: Mapping[str, str | None]
    severity: Severity
    status: Status
    value: float | None
    rows: int
    support: int
    reason: str | None = None  # why it is inconclusive or skipped
    interval: Interval | None = None
    compared_to: float | None = None
    difference_interval: Interval | None = None
    limits: tuple[float | None, ...] = ()  # what each of the check's limits came to here
    note: str | None = None  # what else helps: a waiver, the worst slice, the cutoff, moved bins
    measured: float | None = None  # beside an estimate, the value on the rows that have a target

    @property
    def missed(self) -> bool:
        return self.status in ("fail", "inconclusive")

    @property
    def closes_gate(self) -> bool:
        return self.missed and self.severity == "error"


@dataclass(frozen=True)
class RowSample:
    """The first few rows that break a rule, with their cells as text."""

    columns: tuple[str, ...]
    rows: tuple[tuple[str | None, ...], ...]


@dataclass(frozen=True)
class RuleReport:
    rule: Rule
    results: Sequence[Result]  # never empty
    notes: tuple[str, ...] = ()  # about the rule as a whole, such as a waiver that has run out
    error: str | None = None  # why it could not be checked; then it has one inconclusive result
    failing_rows: RowSample | None = None

    @property
    def passed(self) -> bool:
        return self.error is None and not any(result.closes_gate for result in self.results)


@dataclass(frozen=True)
class Confusion:
    """Unweighted counts of rows: the true label down, the predicted one across."""

    labels: tuple[str, ...]
    counts: Sequence[Sequence[int]]
    caption: str | None = None  # its cutoff and rows, unless they are the plain ones


@dataclass(frozen=True)
class SuiteReport:
    name: str
    suite: Suite | None = None  # None if the rule file could not be read
    error: str | None = None  # why the file, or some of its rules, could not be checked
    rules: tuple[RuleReport, ...] = ()
    origins: tuple[Origin, ...] = ()
    positive: str | None = None
    confusion: Confusion | None = None
    # Pictures take another look at the rows, so they are computed only when a report asks.
    pictures: Callable[[], Sequence[Picture]] = field(default=tuple, repr=False, compare=False)
    # Every row that breaks a rule on the data, in frames of one schema. It reads the table again.
    failing_rows: Callable[[], Iterable["pl.DataFrame"]] = field(
        default=tuple, repr=False, compare=False
    )

    @property
    def results(self) -> list[Result]:
        return [result for rule in self.rules for result in rule.results]

    @property
    def passed(self) -> bool:
        return self.error is None and bool(self.rules) and all(rule.passed for rule in self.rules)
