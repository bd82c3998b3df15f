"""The base of the tallies that need all the rows of a slice at once."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from modelcheck.tallies.base import Aggregation, Finished, Influence, Tally, Totals
from modelcheck.tallies.binding import Rows
from modelcheck.tallies.dataset import Dataset
from modelcheck.tallies.influence import Units


class Gathered(Tally):
    """Its columns are brought into this process, as one batch. `influence` gets that batch too."""

    @property
    @abstractmethod
    def purpose(self) -> str:
        """What needs the rows, for the message if Spark has too many."""

    @abstractmethod
    def add_up_all(self, rows: Rows) -> Totals:
        """The totals of all the rows."""

    def add_up(self, rows: Rows) -> Totals:
        return Totals()

    @classmethod
    def finish(
        cls, found: Mapping[Aggregation, Any], dataset: Dataset, requests: Sequence[Influence]
    ) -> Finished:
        tallies: dict[Aggregation, Any] = {key: key.tally for key in found}
        purpose = next(iter(tallies.values())).purpose
        batches = dataset.gather({binding.subset for _, binding in found}, purpose)
        rows = {key: Rows(key.binding, batches[key.binding.subset]) for key in found}
        totals = {key: tally.add_up_all(rows[key]) for key, tally in tallies.items()}
        moments = {}
        for request in requests:
            influences = [
                key.tally.influence(rows[key], totals[key], gradient(totals[key]))
                for key, gradient in zip(request.aggregations, request.gradients, strict=True)
            ]
            last = request.aggregations[-1].binding
            units = Units.of(last.subset, batches[last.subset])
            moments[request] = units.moments(request.contrasts, influences, last.overall)
        return Finished(totals, moments)
