"""What a metric is. Its docs, and the checks of its parameters and limits, all come from here."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Annotated, Any, Literal, TypeAlias

from modelcheck.metrics.tallies import Sums, Tally

Values = Any  # a NumPy array: real, or complex while a formula is being differentiated
Argument = float | int | str | bool | tuple[str, ...] | None
Column: TypeAlias = Annotated[Any, "the name of a column"]
"""Marks an evaluator's parameter that names a column. The function gets that column's values."""
Family = Literal[
    "Labels", "Scores", "Regression", "Forecasts", "Ranking", "Data", "Drift", "Custom"
]
Unit = Literal["share", "relative", "units", "seconds", "any"]
"""How a limit may be written.

share     as a fraction or with %
relative  likewise, but a limit above 1 needs %: `mape <= 5` is a slip
units     never with %
seconds   a number, or a duration such as 24h
any       with % or without, since the column may hold shares
"""
Count = Literal[
    "rows",
    "positives",
    "negatives",
    "predicted positives",
    "predicted negatives",
    "positives either way",
    "more positives",  # the larger of positives and predicted positives
    "more negatives",
    "rarer class",
]


@dataclass(frozen=True)
class Param:
    """A parameter of a check, such as the 2 in `fbeta(2)`."""

    name: str
    kind: Literal["number", "whole", "column", "columns", "condition", "choice", "flag", "any"] = (
        "number"
    )
    bounds: tuple[float, float] = (-inf, inf)
    exclusive: bool = False  # the bounds themselves are refused
    required: bool = True
    default: Argument = None
    # How a column is read. Only a number or a time can be used in arithmetic.
    reads: Literal["number", "time", "presence", "key", "bins"] = "number"
    shared: bool = False  # a column that describes the row, and so is the same for a baseline
    choices: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Metric:
    name: str
    meaning: str  # one line
    definition: str  # the formula, in words or symbols
    tally: Tally
    formula: Callable[..., Any]
    better: Literal["higher", "lower"] | None
    family: Family = "Custom"
    bounds: tuple[float, float] = (-inf, inf)
    unit: Unit = "units"
    aliases: tuple[str, ...] = ()
    params: tuple[Param, ...] = ()
    per_label: bool = False  # needs a positive label; takes `label=` and `average=`
    support: Count = "rows"  # what it rests on, for `skip_below`
    trials: Count | None = None  # for a plain proportion, what it is a share of
    undefined: str | None = None  # when the formula has no value
    interval: bool = True
    describes_data: bool = False  # it is about the table itself, and not about a model
    needs_reference: bool = False
    compares_with_baseline: bool = False  # its value is made from both models' outputs
    watches_slices: bool = False  # it judges every slice that there has ever been
    estimable: bool = False  # `estimated` can predict it from the scores

    @property
    def undefined_when(self) -> list[str]:
        faults = self.tally.faults if isinstance(self.tally, Sums) else ()
        return [*faults, *filter(None, [self.undefined])]

    @property
    def roles(self) -> tuple[str, ...]:
        """The roles of the columns that it reads: target, prediction, score, query."""
        return self.tally.roles
