"""Means over queries: a batch of rows, which holds whole queries, becomes a batch of queries."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
import polars as pl

from modelcheck.arrays import Array, Groups, dense, descending, one_row_of_each, repeats
from modelcheck.errors import ModelcheckError, counted
from modelcheck.rows import Batch, InputKind, factorise, fingerprints, paired
from modelcheck.tables.cells.text import as_text
from modelcheck.tallies.base import Aggregation, Gradient, Notes, Totals, Traits
from modelcheck.tallies.binding import OVERALL_WEIGHT, Binding, Rows
from modelcheck.tallies.sums import Sums
from modelcheck.tallies.terms import Term, call

_RANKING: Mapping[str, InputKind] = {"target": "relevance", "score": "rank score", "item": "key"}


@dataclass(frozen=True)
class Ranking:
    """The relevant items of some queries: those whose target is above 0."""

    queries: Groups
    gain: Array  # the target
    rank: Array  # from 1, and infinite if it was not retrieved
    hits: Array  # how many relevant items rank this high or higher
    ideal_rank: Array  # its rank in a perfect ranking
    unjudged: Array  # for each query, how many of its retrieved items have no target

    def found(self, k: float | None, values: Array | None = None) -> Array:
        """For each query, the sum of the values of the relevant items among the first `k`."""
        return self.queries.sum(self.rank <= (k or np.finfo(float).max), values)

    def share(self, part: Array, whole: Array | None = None) -> Array:
        """Over `whole`, or else the number of relevant items. Nothing relevant scores 0."""
        whole = self.queries.sum() if whole is None else whole
        return np.asarray(part / (whole + (whole == 0)))


class PerQuery(Sums):
    """Sums of terms that have a value for each query.

    A term may name the `ranking`, or else `queries`, the Groups of the rows, and any input of rows.
    """

    def declare(self) -> Traits:
        traits = super().declare()
        ranked = _RANKING if "ranking" in traits.parameters else {}
        return traits._replace(
            roles={**ranked, **traits.roles, "query": "fingerprint"},
            per_query=True,
            weights_remedy="this metric counts every query once, so it would ignore the weights. "
            "Put it in a rule file that names no `weight`.",
        )

    @classmethod
    def as_units(cls, aggregations: Sequence[Aggregation], batch: Batch) -> Batch:
        """One row for each query in each slice, with the value of every term."""
        subset = aggregations[0].binding.subset
        whole = queries = dense(batch.columns[subset.together])
        if batch.slices.codes is not None:
            queries = dense(whole.within(batch.slices.codes, batch.slices.size).indices)
        first = one_row_of_each(queries)
        # A query that spans several slices still counts once overall.
        of_whole = whole.take(first)
        columns: dict[Hashable, Any] = {OVERALL_WEIGHT: 1 / of_whole.each(of_whole.sum())}
        if subset.cluster:
            columns[subset.cluster] = _one_cluster_each(aggregations[0].binding, batch, whole)[
                first
            ]

        @cache
        def ranked(binding: Binding) -> Ranking:
            return _ranked(Rows(binding, batch), whole if binding.overall else queries)

        def given(binding: Binding, name: str) -> Any:
            if name == "queries":
                return whole if binding.overall else queries
            return (
                ranked(binding._replace(arguments=()))
                if name == "ranking"
                else Rows(binding, batch)(name)
            )

        for tally, binding in aggregations:
            assert isinstance(tally, PerQuery)
            for term in [*tally.terms.values(), *tally.faults.values()]:
                values = call(term, partial(given, binding))
                values = of_whole.each(values) if binding.overall else values
                columns[_key(binding, term)] = values
        return Batch(batch.slices.take(first), columns)

    def values(self, term: Term, rows: Rows) -> Any:
        return rows.batch.columns[_key(rows.binding, term)]

    def influence(self, rows: Rows, totals: Totals, gradient: Gradient) -> Array:
        influence = super().influence(rows, totals, gradient)
        return influence * rows.batch.columns[OVERALL_WEIGHT] if rows.binding.overall else influence

    def notes(self, binding: Binding, totals: Totals) -> Notes | None:
        if (unjudged := totals.sums.get("unjudged")) is None or not unjudged.any():
            return None

        def note(number: int, missed: bool) -> str | None:
            items = counted(int(unjudged[number]), "unjudged item")
            return f"{items} counted as not relevant" if unjudged[number] else None

        return note


def _key(binding: Binding, term: Term) -> Hashable:
    """Where a batch of queries holds a term's values."""
    return binding.column_key(term), binding.overall


def _one_cluster_each(binding: Binding, batch: Batch, queries: Groups) -> Array:
    subset = binding.subset
    assert subset.cluster and subset.together
    clusters: Array = batch.columns[subset.cluster]
    if (queries.each(clusters[one_row_of_each(queries)]) != clusters).any():
        raise ModelcheckError(
            f"a query of {subset.together.need.name!r} has rows in several clusters of "
            f"{subset.cluster.need.name!r}, so it belongs to none. Name a `cluster` that holds "
            "whole queries."
        )
    return clusters


def _ranked(rows: Rows, queries: Groups) -> Ranking:
    target, score = rows("target"), rows("score")
    relevance = np.fmax(target, 0)  # neither an unjudged item nor a negative one is relevant
    item = rows("item") if "item" in dict(rows.binding.inputs) else None
    if item is not None:
        _refuse_repeats(rows, item)
    order, runs = descending(np.fmax(score, -np.inf), queries)  # no score comes last
    sizes = queries.sum().astype(np.intp)
    _break_ties(order, runs, relevance, item)

    places = np.flatnonzero((relevance > 0).take(order))
    relevant = Groups(queries.size, len(places), queries.indices[order[places]])
    counts = relevant.sum().astype(np.intp)
    gain = relevance[order[places]]
    hits = np.arange(1, len(places) + 1) - relevant.each(counts.cumsum() - counts)
    ideal_rank = np.empty(len(places))
    ideal_rank[descending(gain, relevant)[0]] = hits
    rank = places + 1.0 - relevant.each(sizes.cumsum() - sizes)
    rank[np.isnan(score[order[places]])] = np.inf
    unjudged = np.flatnonzero(np.isnan(target))
    unjudged = unjudged[~np.isnan(score[unjudged])]
    return Ranking(relevant, gain, rank, hits, ideal_rank, queries.take(unjudged).sum())


def _break_ties(order: Array, runs: Array, relevance: Array, item: pl.Series | None) -> None:
    """By item, descending as text, or else with the less relevant first."""
    if len(runs) > len(order):
        return
    lengths = np.diff(runs)
    tied = np.flatnonzero(np.repeat(lengths > 1, lengths))
    ties = lengths[lengths > 1]
    groups = Groups(len(ties), len(tied), np.repeat(np.arange(len(ties)), ties))
    rows = order[tied]
    if item is None:
        precedence = -relevance[rows]
    else:
        codes, texts = factorise(item.gather(rows))
        precedence = texts.rank("dense").cast(float).to_numpy().take(codes)
    order[tied] = rows[descending(precedence, groups)[0]]


def _refuse_repeats(rows: Rows, item: pl.Series) -> None:
    pairs = paired(rows("query"), fingerprints(item))
    if (repeated := repeats([pairs])).size:
        name = as_text(item.gather(np.flatnonzero(pairs == repeated[0])))[0]
        inputs = dict(rows.binding.inputs)
        raise ModelcheckError(
            f"the item {name!r} is repeated within one query, so it has no single rank. Keep one "
            f"row for each {inputs['query'].need.name} and {inputs['item'].need.name}."
        )
