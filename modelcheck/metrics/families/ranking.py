"""Metrics of rankings, as trec_eval defines them. Each is a mean over the queries."""

from collections.abc import Mapping
from functools import partial
from math import inf

import numpy as np

from modelcheck.metrics.declaration import Param, Values
from modelcheck.metrics.registry import mean
from modelcheck.tallies import PerQuery, Ranking, Term


def _unjudged(ranking: Ranking) -> Values:
    return ranking.unjudged


def _with_unjudged(terms: Mapping[str, Term], faults: Mapping[str, Term]) -> PerQuery:
    return PerQuery({**terms, "unjudged": _unjudged}, faults=faults)


K = Param("k", "whole", (1, inf))
OPTIONAL_K = Param("k", "whole", (1, inf), required=False)
over_queries = partial(
    mean,
    tally=_with_unjudged,
    family="Ranking",
    better="higher",
    bounds=(0, 1),
)


@over_queries(params=[OPTIONAL_K], aliases=["ndcg_score"])
def ndcg(ranking: Ranking, k: int | None) -> Values:
    """The relevance near the top, as a share of what a perfect ranking would put there.

    Σ relevance / log2(rank + 1) over the first k, over the same sum for the perfect order
    """
    ideal = ranking.gain / np.log2(ranking.ideal_rank + 1) * (ranking.ideal_rank <= (k or inf))
    gained = ranking.found(k, ranking.gain / np.log2(ranking.rank + 1))
    return ranking.share(gained, ranking.queries.sum(ideal))


@over_queries(name="map", params=[OPTIONAL_K])
def mean_average_precision(ranking: Ranking, k: int | None) -> Values:
    """Mean average precision: how early all the relevant items come.

    Σ the precision at each relevant item among the first k, over the number of relevant items
    """
    return ranking.share(ranking.found(k, ranking.hits / ranking.rank))


@over_queries(params=[OPTIONAL_K])
def mrr(ranking: Ranking, k: int | None) -> Values:
    """Mean reciprocal rank: how early the first relevant item comes.

    1 / the rank of the first relevant item, or 0 if it is not among the first k
    """
    return ranking.found(k, (ranking.hits == 1) / ranking.rank)


@over_queries(params=[K])
def precision_at(ranking: Ranking, k: int) -> Values:
    """The share of the first `k` places that hold a relevant item.

    relevant items among the first k / k
    """
    return ranking.found(k) / k


@over_queries(params=[K])
def recall_at(ranking: Ranking, k: int) -> Values:
    """The share of the relevant items that are among the first `k`.

    relevant items among the first k / all relevant items
    """
    return ranking.share(ranking.found(k))


@over_queries(params=[K], trials="rows")
def hit_rate(ranking: Ranking, k: int) -> Values:
    """The share of queries with a relevant item among the first `k`.

    1 for such a query, and 0 for any other
    """
    return ranking.found(k) > 0
