"""Rankings: a batch of items, which holds whole queries, becomes a batch of queries."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import polars as pl

from modelcheck.arrays import Array, Groups, dense, descending
from modelcheck.errors import ModelcheckError
from modelcheck.measure.batch import Batch, Sample
from modelcheck.measure.part import examples, factorise, fingerprints
from modelcheck.measure.study import OVERALL_WEIGHT, Rows, Study, call
from modelcheck.measure.sums import computed
from modelcheck.metrics.ranking import Ranking
from modelcheck.metrics.tallies import Sums
from modelcheck.tables.cells.text import as_text

ODD = np.uint64(0x9E3779B97F4A7C15)  # multiplying by it mixes bits and loses none


def by_query(sample: Sample, batch: Batch, studies: Sequence[Study]) -> Batch:
    """One row for each query in each slice, with the value of every term."""
    whole = queries = dense(batch.columns[sample.together])
    if batch.slices.codes is not None:
        queries = dense(whole.within(batch.slices.codes, batch.slices.size).indices)
    first = examples(queries)
    # A query that spans several slices still counts once overall.
    of_whole = whole.take(first)
    columns: dict[Hashable, Any] = {OVERALL_WEIGHT: 1 / of_whole.each(of_whole.sum())}
    if sample.cluster:
        columns[sample.cluster] = batch.columns[sample.cluster][first]
    rankings: dict[Hashable, Ranking] = {}
    for study in studies:
        assert isinstance(study.tally, Sums)
        rows, key = Rows(study, batch), (study.scores, study.overall)
        if key not in rankings:
            rankings[key] = _ranked(rows, whole if study.overall else queries)
        inputs = {"ranking": rankings[key], **dict(study.arguments)}
        for term in study.tally.functions:
            values = call(term, inputs.get)
            columns[computed(rows, term)] = of_whole.each(values) if study.overall else values
    return Batch(batch.slices.take(first), columns)


def _ranked(rows: Rows, queries: Groups) -> Ranking:
    relevance, score = rows("target"), rows("score")
    item = rows("item") if "item" in dict(rows.study.inputs) else None
    if item is not None:
        _refuse_repeats(rows, item)
    order, bounds = descending(np.fmax(score, -np.inf), queries)  # no score comes last
    sizes = queries.sum().astype(np.intp)
    _break_ties(order, bounds, relevance, item)

    places = np.flatnonzero((relevance > 0).take(order))
    relevant = Groups(queries.size, len(places), queries.indices[order[places]])
    counts = relevant.sum().astype(np.intp)
    gain = relevance[order[places]]
    hits = np.arange(1, len(places) + 1) - relevant.each(counts.cumsum() - counts)
    ideal_rank = np.empty(len(places))
    ideal_rank[descending(gain, relevant)[0]] = hits
    rank = places + 1.0 - relevant.each(sizes.cumsum() - sizes)
    rank[np.isnan(score[order[places]])] = np.inf
    return Ranking(relevant, gain, rank, hits, ideal_rank, queries.sum(relevance < 0) > 0)


def _break_ties(order: Array, bounds: Array, relevance: Array, item: pl.Series | None) -> None:
    """By item, descending as text, or else with the less relevant first."""
    if len(bounds) > len(order):
        return
    lengths = np.diff(bounds)
    tied = np.flatnonzero(np.repeat(lengths > 1, lengths))
    ties = lengths[lengths > 1]
    runs = Groups(len(ties), len(tied), np.repeat(np.arange(len(ties)), ties))
    rows = order[tied]
    if item is None:
        precedence = -relevance[rows]
    else:
        codes, texts = factorise(item.gather(rows))
        precedence = texts.rank("dense").cast(float).to_numpy().take(codes)
    order[tied] = rows[descending(precedence, runs)[0]]


def _refuse_repeats(rows: Rows, item: pl.Series) -> None:
    pairs = rows("query") * ODD + fingerprints(item)
    ordered = np.sort(pairs)
    if (repeats := ordered[1:][ordered[1:] == ordered[:-1]]).size:
        name = as_text(item.gather(np.flatnonzero(pairs == repeats[0])))[0]
        inputs = dict(rows.study.inputs)
        raise ModelcheckError(
            f"the item {name!r} is repeated within one query, so it has no single rank. Keep one "
            f"row for each {inputs['query'].need.name} and {inputs['item'].need.name}."
        )
