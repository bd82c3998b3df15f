"""What a metric adds up. Nothing here mentions weights, slices, baselines, intervals or engines.

A term is a NumPy function. It names what it wants: any of the inputs that its tally lists, and the
parameters of the check.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from inspect import signature
from typing import Any

Term = Callable[..., Any]

ROLES = {
    "target": ("target",),
    "prediction": ("prediction",),
    "error": ("target", "prediction"),
    "centred_target": ("target",),
    "centred_error": ("target", "prediction"),
    "positive": ("target",),
    "score": ("score",),
    "scores": ("target", "score"),
    "true_score": ("target", "score"),
    "ranking": ("target", "score", "query"),
}
"""The inputs of terms over rows, and the roles of the columns that each is made from."""
COUNTS = ("tp", "tp_above", "fp", "fp_above")


def parameters(function: Term) -> tuple[str, ...]:
    code = getattr(function, "__code__", None)
    if code is None or hasattr(function, "__wrapped__"):
        return tuple(signature(function).parameters)
    return tuple(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount])


def _roles(*terms: Term | None) -> tuple[str, ...]:
    names = (name for term in terms if term for name in parameters(term))
    return tuple(dict.fromkeys(role for name in names for role in ROLES.get(name, ())))


@dataclass(frozen=True, eq=False)
class Sums:
    """Terms with a value for each row. The formula gets their sums by name, and `weight`.

    target, prediction, error   numbers; the error is the prediction minus the target
    centred_target, ..._error   the same, less their mean in the slice
    positive, score             whether the target is the positive label, and that label's score
    scores, true_score          every label's score (a column each), and that of the row's target
    ranking                     the queries, which then stand in for the rows
    """

    terms: Mapping[str, Term] = field(default_factory=dict)
    largest: Mapping[str, Term] = field(default_factory=dict)  # the maximum instead of the sum
    # Rows that leave the metric undefined, under the reason.
    faults: Mapping[str, Term] = field(default_factory=dict)
    bins: Term | None = None  # gives each row's bin, and their number; sums get a column a bin

    @property
    def functions(self) -> list[Term]:
        every = [*self.terms.values(), *self.largest.values(), *self.faults.values(), self.bins]
        return [function for function in every if function]

    @property
    def inputs(self) -> set[str]:
        return {name for function in self.functions for name in parameters(function)}

    @property
    def roles(self) -> tuple[str, ...]:
        return _roles(*self.functions)


@dataclass(frozen=True)
class Confusion:
    """`tp`, `fp`, `fn` and `tn`, with a column for each label against the rest.

    Without a target among the roles, each prediction stands in for it.
    """

    roles: tuple[str, ...] = ("target", "prediction")


@dataclass(frozen=True, eq=False)
class Steps:
    """Terms with a value for each step of a cutoff that falls through the distinct scores.

    tp, fp                  the weight of the positives and negatives at or above the cutoff
    tp_above, fp_above      the same, strictly above it
    cutoff                  its value
    positives, negatives    their whole weight; the formula gets these too
    unit                    the weight of one row: 1, or next to nothing if weights are fractions
    reference               the distribution of the same column in the reference table

    Steps that gain no positive are left out.
    """

    score: Term
    positive: Term | None = None  # without it, every row is a positive
    terms: Mapping[str, Term] = field(default_factory=dict)
    largest: Mapping[str, Term] = field(default_factory=dict)

    @property
    def roles(self) -> tuple[str, ...]:
        return _roles(self.positive, self.score)

    @property
    def is_smooth(self) -> bool:
        """Whether the terms rest on the counts alone, so that they can be differentiated."""
        inputs = {name for term in self.terms.values() for name in parameters(term)}
        return not self.largest and inputs <= {*COUNTS}


@dataclass(frozen=True)
class Distinct:
    """`distinct`, the number of values in a column, and `weight`, the number of rows."""

    roles = ()


@dataclass(frozen=True)
class Shares:
    """A term for each bin of a column, from its shares of the `current` and `reference` rows."""

    term: Term
    roles = ()


@dataclass(frozen=True, eq=False)
class Function:
    """No sums: the formula is given all the rows of a slice."""

    roles: tuple[str, ...]
    weighted: bool


Tally = Sums | Confusion | Steps | Distinct | Shares | Function
