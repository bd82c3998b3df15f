"""What a metric is. Its docs, and the checks of its parameters and limits, all come from here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

from modelcheck.rows import Count, InputKind
from modelcheck.tallies import Argument, Tally

__all__ = ["Argument", "Column", "Family", "Metric", "Param", "Unit", "Values"]

Values = Any  # a NumPy array: real, or complex while a formula is being differentiated
Column: TypeAlias = Annotated[Any, "the name of a column"]
"""Marks an evaluator's parameter that names a column. The function gets that column's values."""
Family = Literal[
    "Labels",
    "Scores",
    "Regression",
    "Agreement",
    "Forecasts",
    "Ranking",
    "Text",
    "Tries",
    "Survival",
    "Data",
    "Drift",
    "Custom",
]
"""A heading in the catalogue, and no more."""
Unit = Literal["share", "relative", "units", "seconds", "any"]
"""How a limit may be written.

share     as a fraction or with %
relative  likewise, but a limit above 1 needs %: `mape <= 5` is a slip
units     never with %
seconds   a number, or a duration such as 24h
any       with % or without, since the column may hold shares
"""


@dataclass(frozen=True)
class Param:
    """A parameter of a check, such as the 2 in `fbeta(2)`.

    >>> Param("delta", bounds=(0, 10), exclusive=True).required
    True
    """

    name: str
    kind: Literal["number", "whole", "column", "columns", "condition", "choice", "flag", "any"] = (
        "number"
    )
    bounds: tuple[float, float] = (-inf, inf)
    exclusive: bool = False  # the bounds themselves are refused
    required: bool = True
    default: Argument = None
    reads: InputKind = "number"  # how a column is read
    shared: bool = False  # a column that describes the row, and so is the same for a baseline
    choices: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Metric:
    """A tally, a formula over its sums, and the traits that all other code goes by."""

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
    describes_data: bool = False  # it is about the table itself, and counts each row once
    needs_reference: bool = False  # its tally is fitted on the reference's rows
    compares_with_baseline: bool = False  # it has the baseline's prediction as the input `baseline`
    watches_slices: bool = False  # it judges every slice that there has ever been
    counts_rows: bool = False  # where there are no rows it is 0, and not undefined
    looks_at_all_times: bool = False  # `last` and `delay` do not apply
    estimable: bool = False  # `estimated` can predict it from the scores
    averages_labels: bool = False  # each label counts alike in it, however rare
    chance: float | None = None  # the value of any constant prediction, if that is always the same
    is_of_the_whole: bool = False  # no row can be blamed for its value
    explained_by: Tally | None = None  # on the same inputs, its notes tell what is behind a miss
    of_label_sets: Callable[..., Any] | None = None  # a row's value, from its own tp, fp, fn and tn
    # The metric that takes its place for certain arguments, as `kappa(weights=linear)` needs.
    variant: Callable[[Mapping[str, Argument]], "Metric | None"] | None = None
    plugin: Path | None = None  # the file that defines it, unless it is built in

    @property
    def undefined_when(self) -> list[str]:
        return [*self.tally.traits.faults, *filter(None, [self.undefined])]

    @property
    def roles(self) -> tuple[str, ...]:
        """The roles of the columns that it reads: target, prediction, score, query."""
        return tuple(role for role in self.tally.traits.roles if role != "item")

    @property
    def reads_predicted_labels(self) -> bool:
        """Whether its prediction is sure to be a label, so that a cutoff makes it."""
        return bool(self.tally) and self.tally.traits.roles.get("prediction") == "label"
