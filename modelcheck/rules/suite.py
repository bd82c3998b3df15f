"""What a rule file says, once it has been read and found sound."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path
from typing import Literal

from modelcheck.metrics.declaration import Argument, Metric
from modelcheck.metrics.plugins import Plugin
from modelcheck.tables.contract import ColumnContract, ContractKey
from modelcheck.tables.sources import Source
from modelcheck.tables.table import MISSING_WORDS

Operator = Literal["<", "<=", "==", ">=", ">"]
Anchor = Literal["baseline", "reference", "overall", "usual"]
Average = Literal["macro", "weighted", "micro", "samples"]
Severity = Literal["error", "warn"]
Aggregate = Literal["gap", "ratio", "average"]
Cutoff = float | Literal["top"]
SliceKey = Mapping[str, str | None]
Period = Literal["hour", "day", "week", "month", "quarter", "year"]


class Opaque(Metric):
    """A plugin's metric that is known by its name alone, since its code was not run."""


@dataclass(frozen=True)
class Limit:
    """`value <operator> factor * anchor + number`, or `value <operator> number`."""

    operator: Operator
    number: float
    anchor: Anchor | None = None
    factor: float = 1.0
    share_of_rows: float = 0.0  # a contract allows this share of the rows on top of `number`


@dataclass(frozen=True)
class Check:
    text: str  # as written
    metric: Metric
    limits: tuple[Limit, ...]  # two for a range; those that have an anchor have the same one
    arguments: tuple[tuple[str, Argument], ...] = ()  # every parameter, with defaults filled in
    label: str | None = None  # as written, or "each"
    average: Average | None = None
    aggregate: Aggregate | None = None  # what makes one value of all the slices
    estimated: bool = False

    @property
    def anchor(self) -> Anchor | None:
        return next((limit.anchor for limit in self.limits if limit.anchor), None)

    @property
    def is_spread(self) -> bool:
        """Whether the check is about how far apart its slices lie."""
        return self.aggregate in ("gap", "ratio")


@dataclass(frozen=True)
class Waiver:
    until: date
    reason: str
    slice: SliceKey = field(default_factory=dict)
    start: date | None = None  # the key `from`


@dataclass(frozen=True)
class SliceLimit:
    """Another number for the check's one plain limit, in the slices that match."""

    slice: SliceKey
    limit: float


@dataclass(frozen=True)
class ForEach:
    """The columns that `each` stands for, as names and glob patterns."""

    patterns: tuple[str, ...]
    excluded: tuple[str, ...] = ()


@dataclass(frozen=True)
class Clause:
    """The part of a contract that a rule comes from. `extra_columns` has no column."""

    column: ColumnContract | None
    key: ContractKey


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
    reads_all_rows: bool = False  # it says `where: none`, which turns the suite's off
    by: tuple[str, ...] = ()
    every: Period | None = None
    last: timedelta | None = None
    delay: timedelta | None = None
    skip_below: int | None = None
    allow_failing: float = 0.0
    allow_missing: float = 0.0
    cutoff: Cutoff | None = None
    confidence: float | None = None
    benefit_of_doubt: bool = False
    waive: tuple[Waiver, ...] = ()
    owner: str | None = None
    columns: "Columns | None" = None  # if it has its own: the suite's, with those laid over them
    slices: tuple[SliceKey, ...] = ()  # those that must be there; each names every `by` column
    slice_limits: tuple[SliceLimit, ...] = ()  # the key `limits`
    for_each: ForEach | None = None
    against: Literal["usual"] | None = None
    sequential: bool = False
    clause: Clause | None = None
    # The options that are written on the rule itself. The others are the top level's.
    own_options: frozenset[str] = field(default=frozenset(), compare=False)


@dataclass(frozen=True)
class Columns:
    """The column that plays each role."""

    target: str = "y_true"
    prediction: str = "y_pred"
    score: str | Mapping[str, str] = "y_score"  # one column, a "p_{label}" pattern, or by label
    weight: str | None = None
    id: str | tuple[str, ...] | None = None
    time: str | None = None
    cluster: str | None = None
    query: str | None = None
    item: str | None = None

    @property
    def ids(self) -> tuple[str, ...]:
        return (self.id,) if isinstance(self.id, str) else self.id or ()


@dataclass(frozen=True)
class Baseline:
    """Another model on the same rows. A column that is None is as for the main model."""

    prediction: str | None = None
    score: str | Mapping[str, str] | None = None
    cutoff: Cutoff | Literal["inherited"] | None = "inherited"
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
    missing: frozenset[str] | None = None  # the words for no value, if the file lists its own
    derive: tuple[tuple[str, str], ...] = ()  # each column's name and its expression, in order
    derived_at: tuple[str, ...] = ()  # where each of them is written
    contract: tuple[ColumnContract, ...] = ()
    owner: str | None = None
    extended: tuple[tuple[Path, str], ...] = ()  # each file that it extends, with its SHA-256
    plugins: tuple[Plugin, ...] = ()

    @property
    def missing_words(self) -> frozenset[str]:
        """The texts that stand for no value: the file's own, or else the usual ones."""
        return MISSING_WORDS if self.missing is None else self.missing
