"""What unjudged items, failed scores and clusters do to a ranking."""

import polars as pl
import pytest
from checking import only, refused, value
from pytest import approx

import modelcheck

ROLES = {"query": "q", "item": "doc"}


def ranked(judgements, scores):
    rows = len(scores)
    return pl.DataFrame(
        {"q": ["q"] * rows, "doc": [*"abcdef"[:rows]], "y_true": judgements, "y_score": scores},
        strict=False,
    )


def test_a_nan_score_is_missing_and_an_empty_one_was_not_retrieved():
    def status(score):
        data = ranked([0, 1], [score, 0.5])
        return only("mrr >= 1", data, keys={"columns": ROLES}).status

    assert [*map(status, (0.9, float("nan"), None))] == ["fail", "inconclusive", "pass"]


@pytest.mark.parametrize("metric", ["mrr", "map", "ndcg", "precision_at(2)", "hit_rate(2)"])
@pytest.mark.parametrize("judgement", [None, -1, -2])
def test_an_unjudged_or_junk_item_keeps_its_rank_and_is_not_relevant(metric, judgement):
    def of(top):
        return value(metric, ranked([top, top, 2], [3.0, 2.0, 1.0]), keys={"columns": ROLES})

    assert of(judgement) == approx(of(0))
    assert of(judgement) <= 0.5


def test_the_report_counts_the_items_that_a_table_of_judgements_lacks():
    run = ranked([None, None, 1], [3.0, 2.0, 1.0])
    report = modelcheck.evaluate(
        "mrr >= 0.5",
        run.drop("y_true"),
        targets=run.drop("y_score").drop_nulls(),
        columns=ROLES | {"id": ["q", "doc"]},
    )
    (result,) = report.results
    assert (result.status, result.value) == ("fail", approx(1 / 3))
    assert "2 " in result.note
    assert "judge" in result.note


def test_a_query_that_spans_clusters_is_refused():
    data = ranked([0, 1], [0.9, 0.5]).with_columns(user=pl.Series(["ann", "bob"]))
    with refused("query", "cluster"):
        only("mrr >= 0.1", data, confidence=0.9, keys={"columns": ROLES | {"cluster": "user"}})
