"""The tally of everything that needs scores in order, such as ROC curves and quantiles.

`dealing` cuts the rows into ranges of the score, `sorted_range` sorts and adds up one range, and
`passes` runs both over a table.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from modelcheck.arrays import Array
from modelcheck.tallies.base import (
    Aggregation,
    Finished,
    Influence,
    Notes,
    Tally,
    Totals,
    Traits,
)
from modelcheck.tallies.binding import Argument, Binding, Rows
from modelcheck.tallies.dataset import Dataset
from modelcheck.tallies.terms import Term, parameters, roles_of
from modelcheck.tallies.thresholds.dealing import Sort, sampled_scores
from modelcheck.tallies.thresholds.passes import sort_and_add_up
from modelcheck.tallies.thresholds.sorted_range import COUNTS, StepTerms


@dataclass(frozen=True, eq=False)
class Thresholds(Tally):
    """Terms with a value for each step of a cutoff that falls through the distinct scores.

    tp, fp                  the weight of the positives and negatives at or above the cutoff
    tp_above, fp_above      the same, strictly above it
    cutoff                  its value
    positives, negatives    their whole weight; the formula gets these too
    unit                    the weight of one row: 1, or next to nothing if weights are fractions
    reference               the Distribution of the same column in the reference table

    Steps that gain no positive are left out. `score` and `positive` are terms over rows.
    """

    score: Term
    positive: Term | None = None  # without it, every row is a positive
    terms: Mapping[str, Term] = field(default_factory=dict)
    largest: Mapping[str, Term] = field(default_factory=dict)
    is_quantile: bool = False  # at the parameter `q`, or else the median

    def declare(self) -> Traits:
        names = parameters(*self.terms.values(), *self.largest.values())
        # Terms that rest on the counts alone can be differentiated.
        is_smooth = not self.largest and {*names} <= {*COUNTS}
        return Traits(
            roles=roles_of(parameters(self.positive, self.score)),
            parameters=names,
            influence="own passes" if is_smooth else None,
            rests_on_classes=True,
        )

    def add_up(self, rows: Rows) -> list[Array]:
        sort = self.sort(rows.binding)
        own = replace(rows, order_only=sort.order_only)
        return rows.batch.once(sort, lambda: sampled_scores(self.score, own))

    @classmethod
    def finish(
        cls, found: Mapping[Aggregation, Any], dataset: Dataset, requests: Sequence[Influence]
    ) -> Finished:
        work, samples = {}, {}
        for number, (aggregation, scores) in enumerate(found.items()):
            tally, binding = aggregation
            assert isinstance(tally, Thresholds)
            reference = binding.fitted
            references = reference and [reference.distributions[n] for n in reference.partner]
            terms = StepTerms(
                number, tally.terms, tally.largest, dict(binding.arguments), references
            )
            work[aggregation] = tally.sort(binding), terms
            samples[tally.sort(binding)] = scores
        return sort_and_add_up(work, samples, dataset, requests)

    def sort(self, binding: Binding) -> Sort:
        # A best cutoff is reported, so the other label's scores must then be its true ones.
        order_only = not (self.largest and None in binding.scores)
        rows = binding._replace(arguments=(), fitted=None)
        return Sort(rows, self.score, self.positive, order_only)

    def notes(self, binding: Binding, totals: Totals) -> Notes | None:
        if not self.largest or len(binding.labels) != 1:
            return None
        (best,) = (maxima.tolist() for maxima in totals.largest.values())
        return lambda n, missed: f"at the cutoff {best[n].imag!r}" if best[n].real > 0 else None

    def tail(self, arguments: Mapping[str, Argument]) -> float | None:
        q: Any = arguments.get("q", 0.5)
        return min(q, 1 - q) if self.is_quantile else None
