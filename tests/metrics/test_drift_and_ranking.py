"""The edges of the Data, Drift and Ranking families."""

from datetime import datetime, timedelta
from math import log, log2, nan

import numpy as np
import polars as pl
import pytest
from checking import only, refused, results, statuses, value
from pytest import approx

DISTANCES = ["psi", "js_distance", "ks_distance", "wasserstein"]


def drift(metric, current, reference):
    return value(
        f"{metric}(x)",
        {"x": current, "n": range(len(current))},
        keys={"reference": {"x": reference, "n": range(len(reference))}},
    )


@pytest.mark.parametrize("metric", DISTANCES)
@pytest.mark.parametrize("values", [[3] * 20, [0] * 19 + [1], list(range(20))])
def test_the_same_shares_are_no_distance_apart(metric, values):
    assert drift(metric, values * 3, values) == approx(0, abs=1e-7)


@pytest.mark.parametrize(
    ("current", "reference"),
    [
        ([99.001] * 9, list(range(100))),
        ([-0.001] * 9, list(range(100))),
        ([3.5] * 9, [3] * 9),
        ([nan] * 9, list(range(100))),
        (list(range(9)), [nan] * 9),
        (["new"] * 9, ["old"] * 9),
        ([True] * 9, [False] * 9),
    ],
)
def test_values_outside_the_reference_have_a_bin_of_their_own(current, reference):
    assert drift("js_distance", current, reference) == approx(1)
    assert drift("psi", current, reference) > 9


def test_in_psi_an_empty_bin_has_a_small_share():
    assert drift("psi", ["a", "b"], ["a", "a"]) == approx(0.5 * log(2) + 0.4999 * log(5000))


def test_a_column_of_mostly_zeros_still_shows_a_shift():
    assert drift("psi", [0] * 50 + [1] * 50, [0] * 95 + [1] * 5) > 1


def test_numbers_that_turned_into_text_are_an_error():
    with refused("'x'", "'low'"):
        drift("psi", ["low", "high", "low"], [1, 2, 3])


def test_wasserstein_does_not_cancel_far_from_zero():
    values = 1e12 + np.arange(1000)
    assert drift("wasserstein", values + 0.5, values) == approx(0.5)


@pytest.mark.parametrize("check", [*(f"{name}(x) <= 1" for name in DISTANCES), "rows >= reference"])
def test_a_slice_that_the_reference_lacks_is_inconclusive(check):
    keys = {"reference": {"x": [1, 1], "shop": ["a", "gone"]}}
    found = statuses(check, {"x": [1, 1], "shop": ["new", "a"]}, keys=keys, by="shop")
    assert (found["a"], found["new"]) == ("pass", "inconclusive")


@pytest.mark.parametrize("metric", DISTANCES)
def test_an_infinite_reference_is_inconclusive(metric):
    result = only(
        f"{metric}(x) <= 1",
        {"x": [1, 2]},
        keys={"reference": {"x": [1, 2, float("inf")]}},
        allow_missing=0.5,
    )
    assert result.status == "inconclusive"


def test_a_miss_says_what_moved_most():
    result = only("psi(x) <= 0.1", {"x": list("aaab")}, keys={"reference": {"x": list("abbb")}})
    assert "'a', 25.0% to 75.0%" in result.note


def codes(prefix, values, rows, seed=0):
    return [f"{prefix}{n}" for n in np.random.default_rng(seed).integers(0, values, rows)]


@pytest.mark.parametrize("rows", [10_000, 100_000])
def test_columns_that_share_none_of_many_values_are_far_apart(rows):
    assert drift("psi", codes("new", 10_000, rows), codes("old", 10_000, rows)) > 0.5


@pytest.mark.parametrize("rows", [1000, 20_000])
@pytest.mark.parametrize("seed", range(3))
def test_many_shops_that_have_not_moved_show_no_drift(rows, seed):
    assert drift("psi", codes("shop", 500, rows, seed), codes("shop", 500, rows, seed + 9)) < 0.05


def test_many_shops_that_have_moved_do():
    assert drift("psi", codes("shop", 250, 20_000), codes("shop", 500, 20_000)) > 0.25


def test_one_stray_cell_in_the_reference_does_not_turn_its_numbers_into_text():
    reference = [*map(str, np.linspace(0, 1, 200)), "?"]
    with refused("'?'", "'x'"):
        drift("psi", np.linspace(5, 6, 200), reference)


def test_a_rare_code_that_vanishes_is_seen():
    reference = [1] * 480 + [2] * 40 + [3] * 480
    expected = 2 * 0.02 * log(0.5 / 0.48) + (0.0001 - 0.04) * log(0.0001 / 0.04)
    assert drift("psi", [1, 3] * 500, reference) == approx(expected)


@pytest.mark.parametrize("metric", DISTANCES)
def test_a_float32_column_has_not_moved_from_its_own_csv(metric, tmp_path):
    table = pl.DataFrame({"x": np.random.default_rng(0).integers(1, 9, 500) / 10}).cast(pl.Float32)
    table.write_csv(path := tmp_path / "reference.csv")
    assert value(f"{metric}(x)", table, keys={"reference": path}) == approx(0, abs=1e-7)


def test_the_bins_of_a_flag_are_named_by_its_values():
    result = only("psi(x) <= 0.1", {"x": [0, 1, 1, 1]}, keys={"reference": {"x": [0, 0, 0, 1]}})
    assert "0, 75.0% to 25.0%" in result.note
    assert "1, 25.0% to 75.0%" in result.note


def test_times_have_a_distance():
    days = [datetime(2027, 1, 1) + timedelta(days=n) for n in range(11)]
    assert drift("ks_distance", days[1:], days[:-1]) == approx(0.1)
    assert drift("wasserstein", days[1:], days[:-1]) == approx(24 * 3600)


def test_missing_rate_knows_the_words_for_nothing_whatever_else_the_column_holds():
    assert value("missing_rate(x)", {"x": ["1", "NA", " ", "2"]}) == 0.5
    regions = {"x": ["EU", "NA", " ", "US"]}
    assert value("missing_rate(x)", regions) == 0.5
    assert value("missing_rate(x)", regions, keys={"missing": ["?"]}) == 0.25


def test_distinct_values_are_told_apart_as_slices_are():
    assert value("distinct(x)", {"x": ["a", " a ", "A", "007", "7"]}) == 4
    assert value("distinct(x)", {"x": [0.0, -0.0, 1.0]}) == 2
    assert value("duplicate_rate(x)", {"x": [2**62, 2**62 + 1, 2**62, 5]}) == 0.25


def ranked(metric, relevance, scores, queries=None, items=None, **options):
    data = {"y_true": relevance, "y_score": scores, "q": queries or [1] * len(scores)}
    columns = {"query": "q", **({"item": "item"} if items else {})}
    return only(
        f"{metric} >= 0",
        data | ({"item": items} if items else {}),
        keys={"columns": columns},
        **options,
    )


def test_ties_go_by_item_descending_and_else_against_the_model():
    assert ranked("mrr", [1, 0], [5, 5], items=["b", "a"]).value == 1
    assert ranked("mrr", [1, 0], [5, 5], items=["a", "b"]).value == 0.5
    for relevance in ([2, 1, 0], [0, 1, 2]):
        assert ranked("ndcg", relevance, [5] * 3).value == approx(
            (1 / log2(3) + 1) / (2 + 1 / log2(3))
        )


def test_numbered_items_tie_the_same_way_as_numbers_and_as_text():
    assert (
        ranked("mrr", [1, 0], [5, 5], items=[9, 10]).value
        == ranked("mrr", [1, 0], [5, 5], items=["9", "10"]).value
        == 1
    )


@pytest.mark.parametrize(
    "metric", ["ndcg", "map", "mrr", "precision_at(1)", "recall_at(5)", "hit_rate(5)"]
)
def test_a_query_with_nothing_retrieved_or_nothing_relevant_scores_zero(metric):
    result = ranked(metric, [1, 1, 0], [0.5, None, 0.5], queries=["hit", "lost", "void"])
    assert (result.status, result.value) == ("pass", approx(1 / 3))


@pytest.mark.parametrize("relevance", [-1, None])
def test_a_negative_or_unjudged_item_is_not_relevant_and_keeps_its_place(relevance):
    assert ranked("ndcg", [1, relevance], [1, 2]).value == approx(1 / log2(3))
    assert ranked("precision_at(1)", [1, relevance], [1, 2]).value == 0


def test_the_unjudged_items_are_counted():
    assert "2 unjudged items" in ranked("ndcg", [None, 1, None, None], [3, 2, 1, None]).note


def test_a_nan_score_is_missing_and_an_empty_one_was_not_retrieved():
    assert ranked("mrr", [0, 1], [None, 1.0]).value == 1
    assert ranked("mrr", [0, 1], pl.Series([nan, 1.0])).status == "inconclusive"


def test_a_repeated_item_in_a_query_is_an_error():
    with refused("'a'"):
        ranked("ndcg", [1, 1], [2, 1], items=["a", " a"])
    assert ranked("ndcg", [1, 1], [2, 1], queries=[1, 2], items=["a", "a"]).value == 1


def test_k_starts_at_one():
    with refused("k"):
        ranked("ndcg(0)", [1], [1])


def test_for_an_interval_the_unit_is_the_query():
    result = ranked("ndcg", [1, 0] * 250, list(range(500)), confidence=0.95)
    assert (result.status, result.interval) == ("inconclusive", None)


def test_an_item_that_a_ranker_left_out_never_raises_its_score():
    keys = {
        "columns": {"query": "q", "id": "id"},
        "targets": {"id": [1, 2], "q": [1, 1], "y_true": [1, 1]},
    }
    found = results("recall_at(5) >= 1", {"id": [1], "q": [1], "y_score": [0.5]}, keys=keys)
    assert found[0].closes_gate


def test_a_baseline_table_that_lacks_a_query_never_passes():
    data = {"id": [1, 2, 3, 4], "q": [1, 1, 2, 2], "y_true": [1, 0, 1, 0], "y_score": [1, 0, 0, 1]}
    keys = {
        "columns": {"query": "q", "id": "id"},
        "baseline": {"data": {"id": [1, 2], "y_score": [2, 1]}},
    }
    assert only("ndcg >= baseline", data, keys=keys).status == "inconclusive"
    assert only("ndcg >= baseline", data, keys=keys, allow_missing="50%").value == 1
    keys["baseline"] = {"data": {"id": [1, 2, 3, 4], "y_score": [2, 1, None, 1]}}
    assert only("ndcg >= baseline", data, keys=keys).status == "pass"


def test_a_query_that_spans_clusters_is_an_error():
    data = {"y_true": [1, 0, 1, 0], "y_score": [1, 0, 0, 1], "q": [1, 1, 2, 2], "c": [1, 2, 2, 2]}
    keys = {"columns": {"query": "q", "cluster": "c"}}
    with refused("'q'", "several clusters", "'c'"):
        only("ndcg >= 0.5", data, keys=keys, confidence=0.9)
