"""Intervals: their coverage, the influence values behind them, and the laws that they obey."""

import re
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from checking import cut_small, only, results
from scipy import stats

import modelcheck
from modelcheck.intervals import wilson
from modelcheck.metrics.plugins import catalogue
from modelcheck.metrics.registry import CATALOGUE

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
BASELINE = {"baseline": {"columns": {"prediction": "b_pred", "score": "b_score"}}}
WEIGHTED, CLUSTERED = {"columns": {"weight": "weight"}}, {"columns": {"cluster": "cluster"}}


@pytest.fixture(scope="module", autouse=True)
def sim():
    """The benchmark's simulation, and some plain functions that are forgotten afterwards."""
    before = dict(catalogue())

    @modelcheck.evaluator(better="lower")
    def worst_miss(target, prediction):
        return abs(target - prediction).max()

    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(BENCHMARKS)
        yield SimpleNamespace(**runpy.run_path(BENCHMARKS / "coverage.py"))
    del sys.modules["worlds"]  # importing it declares its evaluators
    CATALOGUE.clear()
    CATALOGUE.update(before)


def judged(check, data, keys=None, **options):
    return only(check, data, keys=keys, confidence=0.95, **options)


def interval(metric, data, keys=None, **options):
    return judged(f"{metric} >= 0.5", data, keys, **options).interval


def table(sim, world, rows, seed=0):
    """A table with uneven weights and clusters, two slices that cut across them, and its keys."""
    design = sim.Design(weighted=True, paired=True, cluster_rows=3)
    keys = sim.simulated(sim.WORLDS[world], design, rows, 1, seed)
    frame = pl.DataFrame(keys["data"])
    scores = {role: name for role, name in keys["columns"].items() if role == "score"}
    return frame.with_columns(half=pl.int_range(pl.len()) % 2), scores, keys["baseline"]


def repeated(**runs):
    """Each keyword is a column, but `times` says how often each row comes."""
    times = runs.pop("times")
    return {name: np.repeat(values, times) for name, values in runs.items()}


# Coverage


def test_the_simulation_has_every_metric_with_an_interval(sim):
    simulated = {text.split("(")[0] for world in sim.WORLDS.values() for text in world.metrics}
    built_in = [one for one in catalogue().values() if one.family != "Custom"]
    assert {one.name for one in built_in if one.interval} <= simulated


@pytest.mark.parametrize("design", ["plain", "weighted", "clustered", "paired"])
@pytest.mark.parametrize(
    "name",
    ["two classes", "AUC 0.97", "5% positives", "four classes", "amounts", "searches", "attempts"],
)
def test_closed_forms_hold_the_truth(sim, name, design):
    world, design = sim.WORLDS[name], sim.DESIGNS[design]
    metrics = [
        m
        for m in world.metrics
        if sim.method(m, design) == "closed form" and sim.applies(m, design)
    ]
    if not metrics:  # a ranking takes no weights, so try it on few clusters instead
        metrics, design = world.metrics, sim.DESIGNS["30 clusters"]
    shares = sim.held(metrics, sim.simulated(world, design, world.sizes[0], 500, 0), design.paired)
    assert [*shares] == metrics
    assert min(shares.values()) >= 0.91, shares  # 500 trials leave a noise of one point
    assert 0.935 <= np.mean([*shares.values()]) <= 0.975, shares


@pytest.mark.parametrize(
    ("name", "design", "metrics"),
    [
        ("two classes", "weighted", ["ks", "recall_at_fpr(0.1)"]),
        ("amounts", "paired", ["plain_mae", "median_absolute_error"]),
    ],
)
def test_the_bootstrap_holds_the_truth(sim, name, design, metrics):
    keys = sim.simulated(sim.WORLDS[name], sim.DESIGNS[design], 200, 80, 0)
    shares = sim.held(metrics, keys, design == "paired")
    assert [*shares] == metrics
    assert min(shares.values()) >= 0.9, shares


@pytest.mark.parametrize("design", ["plain", "weighted", "clustered"])
def test_quantiles_hold_the_truth(sim, design):
    metrics = ["median_absolute_error", "error_quantile(0.9)"]
    shares = sim.held(
        metrics, sim.simulated(sim.WORLDS["amounts"], sim.DESIGNS[design], 200, 1000, 0)
    )
    assert [*shares] == metrics
    assert all(0.93 <= share <= 0.975 for share in shares.values()), shares


def test_an_average_of_many_small_slices_holds_the_truth(sim):
    shares = sim.averages_held(["accuracy", "roc_auc"], sim.WORLDS["AUC 0.97"], 50, 40, 200, 0)
    assert min(shares) >= 0.93


def test_an_average_of_one_slice_has_its_interval():
    data = repeated(y_true=[1, 1], y_pred=[1, 0], g=[1, 1], times=[19, 1])
    assert interval("average(recall)", data, by="g") == pytest.approx(interval("recall", data))


def test_a_challenger_at_the_margin_seldom_passes(sim):
    metrics = ["accuracy", "f1", "roc_auc", "log_loss"]
    assert max(sim.false_passes(metrics, sim.WORLDS["two classes"], 200, 2000, 0)) <= 0.035


@pytest.mark.parametrize("anchor", ["reference", "overall"])
def test_an_equal_is_seldom_beaten(sim, anchor):
    metrics = ["accuracy", "f1", "roc_auc", "log_loss"]
    assert max(sim.false_wins(metrics, sim.WORLDS["two classes"], anchor, 200, 2000, 0)) <= 0.035


def test_healthy_slices_seldom_close_the_gate(sim):
    assert sim.false_alarms(["accuracy", "roc_auc"], sim.WORLDS["two classes"], 60, 0).max() <= 0.1


# Influence


@pytest.fixture
def spreads(monkeypatch):
    """Every spread that an interval is made from, in order."""
    seen, reach = [], wilson.half_widths
    monkeypatch.setattr(
        wilson, "half_widths", lambda *given: seen.append(given[0]) or reach(*given)
    )
    return seen


def derivatives(metric, frame, columns, anchor, baseline):
    """Of each half's value less its anchor's, by the logarithm of each row's weight."""
    rows, step = len(frame), 1e-5
    nudges = 1 + step * np.vstack([np.eye(rows), -np.eye(rows)])
    copies = pl.concat([frame] * len(nudges)).with_columns(
        weight=pl.col("weight") * nudges.ravel(), copy=np.arange(len(nudges)).repeat(rows)
    )

    def values(by, models=None):
        keys = {"columns": columns | {"weight": "weight"} | (models or {})}
        found = results(f"{metric} >= 0", copies, keys=keys, by=by)
        found = sorted(found, key=lambda one: [int(one.slice[name]) for name in by])
        return np.reshape([one.value for one in found], (2, rows, -1))

    both = values(["copy", "half"])
    if anchor:
        both -= values(["copy"]) if anchor == "overall" else values(["copy", "half"], baseline)
    return (both[0] - both[1]) / (2 * step)


@pytest.mark.parametrize("anchor", [None, "baseline", "overall"])
@pytest.mark.parametrize(
    ("world", "metric"),
    [
        *(("two classes", m) for m in ("f1", "mcc", "roc_auc", "average_precision", "log_loss")),
        *(("four classes", f"{m}(average=macro)") for m in ("precision", "roc_auc")),
        *(("four classes", f"{m}(average=weighted)") for m in ("f1", "average_precision")),
        *(("four classes", f"{m}(average=micro)") for m in ("jaccard", "roc_auc")),
        *(("amounts", m) for m in ("r2", "explained_variance", "wape")),
    ],
)
def test_influence_is_the_derivative(sim, spreads, monkeypatch, world, metric, anchor):
    frame, columns, baseline = table(sim, world, 60)
    frame = frame.with_columns(pl.col("^[yb](_score|\\d)$").round(1).clip(0.01, 0.99))  # ties
    check = sim.no_worse_than(metric, anchor or 0.5)
    keys = {"baseline": baseline if anchor == "baseline" else None}
    plain = frame.with_columns(weight=1.0)
    slopes = [
        derivatives(metric, one, columns, anchor, baseline["columns"]) for one in (plain, frame)
    ]
    clusters = frame["cluster"].to_numpy()
    by_cluster = (np.unique(clusters)[:, None] == clusters) @ slopes[1]
    designs = [(), ("weight",), ("weight", "cluster")]

    cut_small(monkeypatch, 16)
    for roles, expected in zip(designs, [*slopes, by_cluster], strict=True):
        keys["columns"] = columns | {role: role for role in roles} or None
        results(check, frame, keys=keys, by="half", confidence=0.95)
        found = spreads[-1].second, spreads[-1].third, spreads[-1].fourth
        for power, sums in enumerate(found, 2):
            terms = expected**power
            assert sums == pytest.approx(terms.sum(axis=0), abs=1e-4 * abs(terms).sum()), roles


def test_two_aucs_differ_as_delong_says(sim):
    frame, _, _ = table(sim, "two classes", 2000)
    positive, moves = frame["y_true"].to_numpy(), 0
    for name, sign in (("y_score", 1), ("b_score", -1)):
        score = frame[name].to_numpy()
        moves = moves + sign * np.sign(score[positive, None] - score[~positive]) / 2
    variance = sum(moves.mean(axis).var(ddof=1) / moves.shape[1 - axis] for axis in (0, 1))
    expected = moves.mean() + 1.96 * np.sqrt(variance) * np.array([-1, 1])
    found = judged("roc_auc >= baseline", frame, BASELINE).difference_interval
    assert found == pytest.approx(expected, abs=0.02 * np.sqrt(variance))


@pytest.mark.parametrize("level", [0.8, 0.95, 0.9975])
def test_the_t_quantile_is_close_and_never_too_small(level):
    freedom = np.array([1, 2, 3, 5, 10, 30, 1e3, 1e9])
    tail = (1 - level) / 2
    ratio = wilson._student(stats.norm.isf(tail), freedom) / stats.t.isf(tail, freedom)
    assert ratio.min() > 0.999
    assert ratio[freedom >= 5].max() < 1.03


# Laws


@pytest.mark.parametrize(("hits", "trials"), [(0, 1), (3, 3), (0, 8), (9, 10), (139, 176)])
@pytest.mark.parametrize("weight", [None, 0.25])
def test_a_proportion_gets_wilsons_interval(hits, trials, weight):
    data = repeated(y_true=[1, 0, 0, 1], y_pred=[1, 1, 0, 0], times=[hits, trials - hits, 40, 7])
    data["weight"] = np.full(trials + 47, weight or 1)
    expected = stats.binomtest(hits, trials).proportion_ci(method="wilson")
    assert interval("precision", data, weight and WEIGHTED) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("metric", ["precision", "recall", "f1"])
def test_so_does_a_micro_average_that_is_one(metric):
    data = repeated(y_true=[*"abca"], y_pred=[*"abcb"], times=[9, 5, 3, 3])
    expected = stats.binomtest(17, 20).proportion_ci(method="wilson")
    assert interval(f"{metric}(average=micro)", data) == pytest.approx(expected, abs=1e-12)


def test_nearly_equal_weights_give_nearly_wilsons_interval():
    data = repeated(y_true=[1, 1], y_pred=[1, 0], times=[180, 20])
    data["weight"] = np.random.default_rng(0).uniform(0.99, 1.01, 200)
    assert interval("recall", data, WEIGHTED) == pytest.approx(interval("recall", data), abs=1e-3)


SOME = [
    ("two classes", ["recall", "mcc", "roc_auc", "log_loss", "ks"]),
    ("amounts", ["mse", "r2", "error_quantile(0.8)", "plain_mae"]),
]


@pytest.mark.parametrize("roles", [("weight",), ("weight", "cluster")])
@pytest.mark.parametrize(("world", "metrics"), SOME)
def test_only_a_slices_values_matter(sim, tmp_path, world, metrics, roles):
    frame, _, _ = table(sim, world, 120)
    rules = [{"check": f"{metric} >= 0.5", "by": "half"} for metric in metrics]

    def first_half(data):
        found = modelcheck.evaluate(rules, data, confidence=0.95, columns={r: r for r in roles})
        return [one.interval for one in found.results if one.slice["half"] == "0"]

    frame.write_csv(tmp_path / "t.csv", float_precision=15)
    variants = {
        "row order": frame.sample(fraction=1, shuffle=True, seed=1),
        "scale of weights": frame.with_columns(pl.col("weight") * 1234.5),
        "names of clusters": frame.with_columns(cluster=pl.format("c{}", "cluster")),
        "other slices": frame.filter(half=0),
        "format": str(tmp_path / "t.csv"),
    }
    expected = first_half(frame)
    for what, data in variants.items():
        np.testing.assert_allclose(first_half(data), expected, rtol=1e-6, err_msg=what)


def perfect(rows, error=0.0):
    """Two models that are right, or else off by a constant, on every row."""
    target = np.arange(rows) % 2
    guess = target + error if error else target
    return {"y_true": target} | {f"{m}_{c}": guess for m in "yb" for c in ("pred", "score")}


PERFECT = [
    *(f"{metric} >= 0.95" for metric in ("f1", "mcc", "kappa", "balanced_accuracy", "roc_auc")),
    *(f"{metric} >= 0.95" for metric in ("average_precision", "ks", "recall_at_fpr(0.1)", "r2")),
    *(f"{metric} <= 0.05" for metric in ("brier", "log_loss", "mse", "smape", "cost(fp=1, fn=1)")),
    *(f"{metric} <= 0.05" for metric in ("median_absolute_error", "bias", "worst_miss")),
    "f1(average=macro) >= 0.95",
    "f1 >= baseline - 0.02",
    "roc_auc >= baseline * 0.98",
    "mae <= baseline + 0.1",
    "ks >= baseline - 0.02",
]


@pytest.mark.parametrize("check", PERFECT)
def test_few_perfect_rows_prove_little_and_thousands_do(check):
    few, many = (judged(check, perfect(rows), BASELINE) for rows in (20, 2000))
    assert (few.status, many.status) == ("inconclusive", "pass")
    assert many.interval[0] < many.interval[1]


@pytest.mark.parametrize("check", ["mae <= 0.2", "worst_miss <= 0.2", "mse <= baseline * 1.05"])
def test_so_it_is_with_constant_errors(check):
    found = [judged(check, perfect(rows, 0.1), BASELINE).status for rows in (20, 2000)]
    assert found == ["inconclusive", "pass"]


def test_agreement_proves_little_under_a_factor_too():
    data = repeated(y_true=[1, 1], y_pred=[1, 0], b_pred=[1, 0], times=[18, 12])
    assert judged("recall >= baseline * 0.97", data, BASELINE).status == "inconclusive"


def test_a_few_perfect_rows_do_not_match_the_overall_value():
    data = repeated(y_true=[1, 1, 1], y_pred=[1, 1, 0], g=[*"abb"], times=[3, 900, 100])
    few, many = results("recall >= overall - 0.05", data, by="g", confidence=0.95)
    assert (few.status, many.status) == ("inconclusive", "pass")


def test_a_baseline_that_predicts_one_positive_is_not_surely_beaten():
    data = repeated(y_true=[1, 0, 0], y_pred=[1, 1, 0], b_pred=[0, 0, 1], times=[100, 100, 1])
    assert judged("precision > baseline", data, BASELINE).status == "inconclusive"


@pytest.mark.parametrize(
    "metric", ["recall(average=macro)", "f1(average=macro)", "balanced_accuracy"]
)
def test_a_rare_label_that_is_always_right_proves_little(metric):
    def status(rare):
        data = repeated(y_true=[*"aabbc"], y_pred=[*"abbac"], times=[900, 100, 900, 100, rare])
        return judged(f"{metric} >= 0.85", data).status

    assert (status(2), status(200)) == ("inconclusive", "pass")


@pytest.mark.parametrize("check", ["accuracy >= 0.9", "roc_auc >= 0.9", "ks >= 0.9", "mse <= 0.1"])
def test_perfect_clusters_count_once_each(check):
    def status(clusters):
        data = perfect(2000) | {"cluster": np.arange(2000) // (2000 // clusters)}
        return judged(check, data, CLUSTERED).status

    assert (status(4), status(200)) == ("inconclusive", "pass")


def test_recall_rests_on_the_clusters_that_hold_positives():
    target = np.arange(10_000) < 300
    data = {"y_true": target, "y_pred": target, "cluster": np.arange(10_000) // 100}
    assert judged("recall >= 0.8", data, CLUSTERED).status == "inconclusive"
    assert judged("specificity >= 0.8", data, CLUSTERED).status == "pass"


@pytest.mark.parametrize("metric", ["accuracy", "f1", "roc_auc", "ks", "mse", "worst_miss"])
def test_one_cluster_gives_no_interval(metric):
    found = judged(f"{metric} >= 0", perfect(100) | {"cluster": [7] * 100}, CLUSTERED)
    assert (found.status, found.interval) == ("inconclusive", None)


@pytest.mark.parametrize("metric", ["f1", "mse", "median_absolute_error", "worst_miss"])
def test_one_row_gives_no_interval(metric):
    found = judged(f"{metric} >= 0", {"y_true": [1], "y_pred": [1]})
    assert (found.status, found.interval) == ("inconclusive", None)


@pytest.mark.parametrize("rows", [2, 3, 5, 12])
@pytest.mark.parametrize("design", ["plain", "weighted", "paired"])
@pytest.mark.parametrize("name", ["two classes", "amounts"])
def test_an_interval_has_width_and_holds_its_value(sim, name, design, rows):
    world, design = sim.WORLDS[name], sim.DESIGNS[design]
    limit = "baseline" if design.paired else 0.5
    metrics = [metric for metric in world.metrics if sim.applies(metric, design)]
    rules = [{"check": sim.no_worse_than(metric, limit), "by": "trial"} for metric in metrics]
    report = modelcheck.evaluate(
        rules, confidence=0.95, **sim.simulated(world, design, rows, 20, 0)
    )
    formed = [one for one in report.results if one.interval]
    assert len(formed) > len(report.results) / 2
    for one in formed:
        low, high = one.interval
        assert low <= one.value <= high and low < high, one
        if one.difference_interval:
            low, high = one.difference_interval
            assert low <= one.value - one.compared_to <= high and low < high, one


@pytest.mark.parametrize("limit", ["2", "baseline"])
def test_no_sample_bounds_a_maximum(limit):
    errors = np.random.default_rng(0).random(60 * 100)
    data = {"y_true": 0 * errors, "y_pred": errors, "b_pred": 9 * errors}
    data["trial"] = np.arange(6000) // 100
    found = results(f"worst_miss <= {limit}", data, keys=BASELINE, by="trial", confidence=0.95)
    assert {(result.status, result.interval) for result in found} == {("inconclusive", None)}


def test_a_mean_of_zeros_and_ones_gets_wilsons_interval():
    expected = stats.binomtest(37, 40).proportion_ci(method="wilson")
    assert interval("mean(x)", {"x": [1] * 37 + [0] * 3}) == pytest.approx(expected, abs=1e-12)
    assert judged("mean(x) >= 0.95", {"x": [1] * 30}).status == "inconclusive"


@pytest.mark.parametrize(
    ("check", "times"),
    [
        ("accuracy >= 0.75", [16, 16, 4, 4]),
        ("accuracy >= 0.99", [15, 15, 0, 0]),
        ("f1 >= 0.85", [16, 16, 4, 4]),
        ("mae <= 0.25", [16, 16, 4, 4]),
        ("accuracy >= baseline + 0.05", [16, 16, 4, 4]),
    ],
)
def test_the_rows_that_would_settle_it_roughly_do(check, times):
    def result(factor):
        columns = {"y_true": [1, 0, 1, 0], "y_pred": [1, 0, 0, 1], "b_pred": [1, 1, 1, 0]}
        return judged(check, repeated(**columns, times=np.multiply(times, factor)), BASELINE)

    first = result(1)
    factor = int(re.search(r"about ([\d,]+) rows", first.reason)[1].replace(",", "")) / first.rows
    assert result(max(int(factor / 2), 1)).status == "inconclusive"
    assert result(int(factor * 1.5) + 1).status in ("pass", "fail")
