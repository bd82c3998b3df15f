"""Metrics of repeated tries at the same queries. Each is a mean over the queries."""

from functools import partial
from math import comb, inf

import numpy as np

from modelcheck.arrays import Groups
from modelcheck.metrics.declaration import Param, Values
from modelcheck.metrics.registry import mean
from modelcheck.tallies import PerQuery


def _has_too_few(queries: Groups, k: int) -> Values:
    return queries.sum() < k


def _has_other_outcomes(queries: Groups, column: Values) -> Values:
    return queries.sum((column != 0) & (column != 1)) > 0


over_tries = partial(
    mean,
    {
        "a query has fewer than k tries": _has_too_few,
        "a try is neither a pass (1 or true) nor a fail (0 or false)": _has_other_outcomes,
    },
    tally=PerQuery,
    family="Tries",
    better="higher",
    bounds=(0, 1),
    params=[Param("column", "column"), Param("k", "whole", (1, inf))],
)


@over_tries()
def pass_at(queries: Groups, column: Values, k: int) -> Values:
    """The chance that at least one of `k` tries at a query passes: pass@k.

    the mean over the queries of 1 - C(fails, k) / C(tries, k)
    """
    return 1 - _chance_of_only(column != 1, queries, k)


@over_tries()
def pass_all(queries: Groups, column: Values, k: int) -> Values:
    """The chance that all of `k` tries at a query pass: pass^k.

    the mean over the queries of C(passes, k) / C(tries, k)
    """
    return _chance_of_only(column == 1, queries, k)


def _chance_of_only(marked: Values, queries: Groups, k: int) -> Values:
    """For each query, the chance that `k` tries drawn without replacement are all marked."""
    tries, marks = queries.sum().astype(np.int64), queries.sum(marked).astype(np.int64)
    # Whole numbers keep the ratio exact, and queries share few distinct pairs of counts.
    base = int(tries.max(initial=0)) + 1
    pairs, places = np.unique(tries * base + marks, return_inverse=True)
    chances = [comb(pair % base, k) / (comb(pair // base, k) or 1) for pair in pairs.tolist()]
    return np.array(chances, float)[places]
