"""What a metric is. Its docs, and the checks of its parameters and limits, all come from here."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Any, Literal

Argument = float | int | str | bool | None
Family = Literal["Labels", "Scores", "Regression", "Forecasts", "Ranking", "Data", "Drift", "Custom"]
Unit = Literal["share", "relative", "units", "seconds"]
"""How a limit may be written.

share     as a fraction or with %
relative  likewise, but a limit above 1 needs %: `mape <= 5` is a slip
units     never with %
seconds   a number, or a duration such as 24h
"""
Support = Literal["rows", "positives", "negatives", "either positive", "either negative", "rarer"]


@dataclass(frozen=True)
class Param:
    """A parameter of a check, such as the 2 in `fbeta(2)`."""

    name: str
    kind: Literal["number", "whole", "column", "any"] = "number"
    bounds: tuple[float, float] = (-inf, inf)
    exclusive: bool = False  # the bounds themselves are refused
    required: bool = True
    default: Argument = None


@dataclass(frozen=True, eq=False)
class Metric:
    name: str
    meaning: str  # one line
    definition: str  # the formula, in words or symbols
    tally: Any
    formula: Callable[..., Any]
    better: Literal["higher", "lower"] | None
    family: Family = "Custom"
    bounds: tuple[float, float] = (-inf, inf)
    unit: Unit = "units"
    aliases: tuple[str, ...] = ()
    params: tuple[Param, ...] = ()
    per_label: bool = False  # needs a positive label; takes `label=` and `average=`
    support: Support = "rows"
    undefined: str | None = None  # when the formula has no value
    interval: bool = True

    @property
    def roles(self) -> tuple[str, ...]:
        """The roles of the columns that it reads: target, prediction, score, query."""
        return tuple(self.tally.roles)
