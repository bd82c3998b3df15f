"""Which rows and columns a tally is to add up, and one batch of them as its terms see it."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from modelcheck.arrays import Array, Groups
from modelcheck.lazy import lazy
from modelcheck.rows import Batch, Input, Subset
from modelcheck.rows.confusion import holds
from modelcheck.tallies.terms import ABSENT, Term

Argument = float | int | str | bool | tuple[str, ...] | None
OVERALL_WEIGHT = "overall weight"  # a column of weights that hold when slices are counted together


class Binding(NamedTuple):
    """What a tally's inputs stand for, for one model on one subset."""

    subset: Subset
    inputs: tuple[tuple[str, Input], ...] = ()  # under the names by which terms ask for them
    arguments: tuple[tuple[str, Argument], ...] = ()  # those of the check that the terms take
    scores: tuple[Input | None, ...] = ()  # by label; with two labels, perhaps the positive's alone
    labels: tuple[int, ...] = ()  # those that are each taken against the rest
    micro: bool = False  # the rows of all those labels are counted together
    overall: bool = False  # the slices are counted together
    fitted: Any = None  # what `Tally.fit` made of the reference

    def column_key(self, term: Term) -> Hashable:
        """The key under which a batch holds a term's values. It can travel through Spark."""
        code = getattr(term, "__wrapped__", term)
        name = code.__module__, code.__qualname__, code.__code__.co_firstlineno
        return name, self.inputs, self.arguments, self.scores


@dataclass
class Rows:
    """A batch as a tally's terms see it. Calling it with a name gives that input.

    For an average over labels, each row comes once for each label.
    """

    binding: Binding
    batch: Batch
    centres: Mapping[str, Array] = field(default_factory=dict)  # of each slice, by input
    order_only: bool = False  # whether scores serve for nothing but to order the rows

    def __call__(self, name: str) -> Any:
        if name in (arguments := dict(self.binding.arguments)):
            return arguments[name]
        if name.startswith("centred_"):
            name = name.removeprefix("centred_")
            return self(name) - self.groups.each(self.centres[name])
        if name == "score":
            return self._score
        if name in ("error", "positive", "scores", "true_score"):
            return self._shared(name)
        return self._repeated(self._column(name)) if name in self._inputs else ABSENT

    @lazy
    def groups(self) -> Groups:
        """The rows that are added up together: those of one slice and, in an average, one label."""
        slices, labels = self.batch.slices, len(self.binding.labels)
        if self.binding.overall:
            blocks = self.batch.blocks
            codes = slices.indices // (slices.size // blocks) if blocks > 1 else None
            slices = Groups(blocks, slices.rows, codes)
        if labels < 2:
            return slices
        repeated = Groups(slices.size, slices.rows * labels, self._repeated(slices.codes))
        if self.binding.micro:
            return repeated
        return repeated.within(np.repeat(np.arange(labels), slices.rows), labels)

    @lazy
    def weight(self) -> Array | None:
        weight: Array | None = self._repeated(self.batch.weight)
        return self.batch.columns.get(OVERALL_WEIGHT, weight) if self.binding.overall else weight

    def by_batch_row(self, values: Array) -> Array:
        """For each row of the batch, the sum of the values that it has for each label."""
        labels = len(self.binding.labels)
        return values.reshape(labels, -1).sum(axis=0) if labels > 1 else values

    @lazy
    def _inputs(self) -> dict[str, Input]:
        return dict(self.binding.inputs)

    def _shared(self, name: str) -> Any:
        """Tallies of the same columns derive an input once."""
        binding, inputs = self.binding, self._inputs
        key = name, inputs.get("target"), inputs.get("prediction"), binding.scores, binding.labels
        return self.batch.once(key, lambda: getattr(self, f"_{name}"))

    def _column(self, name: str) -> Any:
        return self.batch.columns[self._inputs[name]]

    def _repeated(self, values: Any) -> Any:
        labels = len(self.binding.labels)
        return np.tile(values, labels) if labels > 1 and values is not None else values

    @lazy
    def _error(self) -> Any:
        with np.errstate(over="ignore"):
            return self("prediction") - self("target")

    @lazy
    def _positive(self) -> Array:
        each = [holds(self._column("target"), label) for label in self.binding.labels]
        return np.asarray(each[0] if len(each) == 1 else np.concatenate(each))

    @lazy
    def _score(self) -> Any:
        if not self.binding.labels:
            return self._scores[:, 0]
        each = [self._score_of(label) for label in self.binding.labels]
        return each[0] if len(each) == 1 else np.concatenate(each)

    def _score_of(self, label: int) -> Any:
        """With two labels and one score column, the other label's score is 1 less that one."""
        if input := self.binding.scores[label]:
            return self.batch.columns[input]
        # Scores near zero would tie if they were taken from 1, and an order needs only the sign.
        is_negated = self.order_only and not self.binding.micro
        return (0 if is_negated else 1) - self._scores[:, 0]

    @lazy
    def _scores(self) -> Array:
        columns = [self.batch.columns[input] for input in self.binding.scores if input]
        return np.asarray(columns[0][:, None] if len(columns) == 1 else np.stack(columns).T)

    @lazy
    def _true_score(self) -> Array:
        target = self._column("target")
        if self._scores.shape[1] > 1:
            return np.asarray(self._scores[np.arange(len(target)), target])
        negative = (target == self.binding.scores.index(None)).view(np.int8)
        true_score: Array = self._scores[:, 0] * (1 - 2 * negative)
        true_score += negative
        return true_score
