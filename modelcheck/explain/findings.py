"""What a search found. Plain data: every view is a function of it."""

from collections.abc import Mapping
from dataclasses import dataclass

from modelcheck.results import Result, SuiteReport
from modelcheck.rules.suite import Rule


@dataclass(frozen=True)
class Slice:
    """Some of a result's rows. Its values are exact, and None where they are undefined."""

    where: str
    rows: int
    value: float | None
    value_without: float | None
    baseline: float | None = None
    baseline_without: float | None = None
    meets_limit_without: bool | None = None


@dataclass(frozen=True)
class WorstRow:
    id: str | None
    values: Mapping[str, str | None]  # what the metric read, by column


@dataclass(frozen=True)
class Miss:
    rule: Rule
    result: Result
    note: str | None = None  # what was searched, unless it is the plain case; or why nothing was
    measured: str | None = None  # what the slices' values are of; None if nothing was searched
    rows: int = 0  # that were searched
    columns: tuple[str, ...] = ()  # likewise
    slices: tuple[Slice, ...] = ()  # the one that accounts for the most comes first
    id_column: str | None = None
    worst_rows: tuple[WorstRow, ...] = ()


@dataclass(frozen=True)
class SuiteFindings:
    report: SuiteReport
    misses: tuple[Miss, ...] = ()
    left_out: int = 0  # misses beyond the cap
