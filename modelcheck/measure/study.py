"""A study is one tally of one model on one sample. Metrics that share it share its sums."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from modelcheck.arrays import Array, Groups
from modelcheck.lazy import lazy
from modelcheck.measure.batch import Batch, Input
from modelcheck.metrics.declaration import Argument
from modelcheck.metrics.tallies import Steps, Tally, Term, parameters

ABSENT = object()  # an input that is not given, so that the function's own default holds
OVERALL_WEIGHT = "overall weight"  # in a batch of queries: 1 over the slices that each one spans


class Study(NamedTuple):
    sample: int  # its number
    tally: Tally
    inputs: tuple[tuple[str, Input], ...]  # under the names by which terms ask for them
    arguments: tuple[tuple[str, Argument], ...] = ()  # those that the terms take
    scores: tuple[Input | None, ...] = ()  # by label; with two labels, perhaps the positive's alone
    labels: tuple[int, ...] = ()  # those that are each taken against the rest
    micro: bool = False  # their rows are counted together
    overall: bool = False  # the slices are counted together


@dataclass(frozen=True)
class Totals:
    """What a tally has added up. Each array has an entry for each slice and label."""

    sums: Mapping[Hashable, Array] = field(default_factory=dict)
    largest: Mapping[Hashable, Array] = field(default_factory=dict)

    def __add__(self, other: "Totals") -> "Totals":
        sums, largest = {**self.sums, **other.sums}, {**self.largest, **other.largest}
        sums |= {key: own + other.sums[key] for key, own in self.sums.items() if key in other.sums}
        for key in self.largest.keys() & other.largest.keys():
            largest[key] = np.maximum(self.largest[key], other.largest[key])
        return Totals(sums, largest)


def call(function: Term, inputs: Any) -> Any:
    """Give a term or a formula what it names. What it cannot divide becomes NaN, in silence."""
    wanted = {}
    for name in parameters(function):
        if (value := inputs(name)) is not ABSENT:
            wanted[name] = value
    with np.errstate(all="ignore"):
        return function(**wanted)


@dataclass
class Rows:
    """A batch as a study's terms see it. For an average, each row comes once for each label."""

    study: Study
    batch: Batch
    centres: Mapping[Hashable, Array] = field(default_factory=dict)

    def __call__(self, name: str) -> Any:
        if name in (arguments := dict(self.study.arguments)):
            return arguments[name]
        if name.startswith("centred_"):
            name = name.removeprefix("centred_")
            return self(name) - self.groups.each(self.centres[name])
        if name == "score":  # not shared, since it depends on the tally too
            return self._score
        if name in ("error", "positive", "scores", "true_score"):
            return self._shared(name)
        return self._repeated(self._column(name)) if name in dict(self.study.inputs) else ABSENT

    @lazy
    def groups(self) -> Groups:
        slices, labels = self.batch.slices, len(self.study.labels)
        if self.study.overall:
            blocks = self.batch.blocks
            codes = slices.indices // (slices.size // blocks) if blocks > 1 else None
            slices = Groups(blocks, slices.rows, codes)
        if labels < 2:
            return slices
        repeated = Groups(slices.size, slices.rows * labels, self._repeated(slices.codes))
        if self.study.micro:
            return repeated
        return repeated.within(np.repeat(np.arange(labels), slices.rows), labels)

    @lazy
    def weight(self) -> Array | None:
        weight: Array | None = self._repeated(self.batch.weight)
        return self.batch.columns.get(OVERALL_WEIGHT, weight) if self.study.overall else weight

    def by_batch_row(self, values: Array) -> Array:
        """Add up what the copies of each row hold."""
        labels = len(self.study.labels)
        return values.reshape(labels, -1).sum(axis=0) if labels > 1 else values

    def _shared(self, name: str) -> Any:
        """Studies of the same columns derive an input once."""
        study, memo = self.study, self.batch.memo
        inputs = dict(study.inputs)
        key = name, inputs.get("target"), inputs.get("prediction"), study.scores, study.labels
        if key not in memo:
            memo[key] = getattr(self, f"_{name}")
        return memo[key]

    def _column(self, name: str) -> Any:
        return self.batch.columns[dict(self.study.inputs)[name]]

    def _repeated(self, values: Any) -> Any:
        labels = len(self.study.labels)
        return np.tile(values, labels) if labels > 1 and values is not None else values

    @lazy
    def _error(self) -> Any:
        return self("prediction") - self("target")

    @lazy
    def _positive(self) -> Array:
        each = [self._column("target") == label for label in self.study.labels]
        return np.asarray(each[0] if len(each) == 1 else np.concatenate(each))

    @lazy
    def _score(self) -> Any:
        if not self.study.labels:
            return self._scores[:, 0]
        each = [self._score_of(label) for label in self.study.labels]
        return each[0] if len(each) == 1 else np.concatenate(each)

    def _score_of(self, label: int) -> Any:
        if one := self.study.scores[label]:
            return self.batch.columns[one]
        # Scores near zero would tie if taken from 1, and an order needs no more than a sign.
        only_order = isinstance(self.study.tally, Steps) and not self.study.tally.largest
        return (not only_order or self.study.micro) - self._scores[:, 0]

    @lazy
    def _scores(self) -> Array:
        columns = [self.batch.columns[one] for one in self.study.scores if one]
        return np.asarray(columns[0][:, None] if len(columns) == 1 else np.stack(columns).T)

    @lazy
    def _true_score(self) -> Array:
        target = self._column("target")
        if self._scores.shape[1] > 1:
            return np.asarray(self._scores[np.arange(len(target)), target])
        negative = (target == self.study.scores.index(None)).view(np.int8)
        return np.asarray(self._scores[:, 0] * (1 - 2 * negative) + negative)
