"""What must hold for every metric of the catalogue."""

import re

import numpy as np
import polars as pl
import pytest
from catalogue import ANIMALS, KIND, KINDS, metric_name
from checking import cut_small, only, scratch_catalogue  # noqa: F401
from pytest import approx

import modelcheck


def over(kinds):
    return pytest.mark.parametrize("kind", kinds, ids=lambda kind: kind.name)


WEIGHTED = [kind for kind in KINDS if kind.weighted]
OF_MODELS = [kind for kind in KINDS if kind.name not in ("data", "drift")]
OF_ONE_MODEL = [kind for kind in OF_MODELS if not kind.baseline]


COUNT = re.compile(r"[tf][pn]\b")
RESAMPLED = re.compile(r"ks\b|recall_at_|precision_at_|median_|(error_)?quantile|capture|lift")


def run(kind, table, weight=None, limit=">= 0", keys=None, **options):
    rules = kind.rules(limit, **options)
    for rule in rules:
        if RESAMPLED.match(rule["check"]):  # too slow for every law, so they have their own test
            rule.pop("confidence", None)
    return modelcheck.evaluate(rules, table, **kind.keys(weight=weight) | (keys or {})).results


def values(*arguments, **options):
    return {(one.rule, *one.slice.values()): one.value for one in run(*arguments, **options)}


def figures(*arguments, **options):
    """All that a run says, flat, so that `approx` can compare it."""
    return {
        (one.rule, *one.slice.values(), place): figure
        for one in run(*arguments, **options)
        for place, figure in enumerate(
            [
                *(one.status, one.value, one.rows, one.support, one.compared_to),
                *(one.interval or ()),
                *(one.difference_interval or ()),
            ]
        )
    }


def rival(kind, table):
    """The same rows, with the outputs of another model on a third of them."""
    other = kind.table(seed=99)
    outputs = [
        c for c in table.columns if c in ("y_pred", "y_score", "passed") or c.startswith("p_")
    ]
    changed = pl.col("id") % 3 == 0
    return table.with_columns(
        pl.when(changed).then(other[name]).otherwise(name).alias(name) for name in outputs
    )


@over(KINDS)
def test_row_order_changes_nothing(kind):
    table = kind.table()
    shuffled = table.sample(fraction=1, shuffle=True, seed=1)
    options = {"by": "group", "confidence": 0.9}
    assert figures(kind, shuffled, **options) == approx(figures(kind, table, **options))


@over(KINDS[:2])
@pytest.mark.parametrize(
    ("negative", "positive", "said"),
    [(-1, 1, None), (False, True, None), ("no", "YES", None), ("zebra", "ant", "ant"), (1, 0, 0)],
)
def test_the_names_of_two_labels_change_nothing(kind, negative, positive, said):
    table = kind.table()
    renamed = table.with_columns(
        pl.Series(name, [positive if one else negative for one in table[name]])
        for name in ("y_true", "y_pred")
    )
    assert values(kind, renamed, keys={"positive": said}) == approx(values(kind, table))


@over(KINDS[2:4])
def test_the_names_of_many_labels_change_nothing(kind):
    table, names = kind.table(), dict(zip(ANIMALS, ["zebu", "cat", "10", "9"], strict=True))
    renamed = table.with_columns(pl.col("y_true", "y_pred").replace(names))
    renamed = renamed.rename({f"p_{old}": f"p_{new}" for old, new in names.items()})
    assert values(kind, renamed) == approx(values(kind, table))


@over(WEIGHTED)
def test_a_whole_weight_equals_repeated_rows(kind):
    table = kind.table().with_columns(w=pl.col("id") % 4)  # of zero too
    repeated = table[np.repeat(np.arange(len(table)), table["w"])]
    assert values(kind, table, "w", by="group") == approx(values(kind, repeated, by="group"))


@over(KINDS)
def test_a_slice_equals_a_filter(kind):
    table, west = kind.table(), pl.col("group") == "west"
    sliced = {
        rule: value
        for (rule, group), value in values(kind, table, by="group").items()
        if group == "west"
    }
    sliced.pop("unseen_rate(id) >= 0", None)  # it looks at all the slices of the reference
    keys = {"reference": kind.keys()["reference"].filter(west)} if kind.drift else None
    for found in (
        values(kind, table.filter(west), keys=keys),
        values(kind, table, where="\"group\" = 'west'"),
    ):
        assert {rule: found[rule,] for rule in sliced} == approx(sliced)


@over(KINDS)
def test_overall_is_the_value_without_slices(kind):
    table = kind.table()
    weight = "w" if kind.weighted else None
    whole = {result.rule.removesuffix(" >= 0"): result.value for result in run(kind, table, weight)}
    for result in run(kind, table, weight, ">= overall", by="group"):
        assert result.compared_to == approx(whole[result.rule.rsplit(" ", 2)[0]]), result.rule


@over(OF_ONE_MODEL)
@pytest.mark.parametrize("anchor", ["baseline", "reference"])
def test_another_table_has_the_value_that_it_has_alone(kind, anchor):
    table = kind.table()
    other = rival(kind, table).reverse()
    keys = {
        "columns": {**kind.columns, "id": "id"},
        anchor: {"data": other} if anchor == "baseline" else other,
    }
    found = run(kind, table, limit=f">= {anchor}", keys=keys, by="group")
    for theirs, name in ((other, "compared_to"), (table, "value")):
        expected = list(values(kind, theirs, by="group").values())
        assert [getattr(one, name) for one in found] == approx(expected)


@over(KINDS)
def test_narrow_types_equal_float64(kind):
    narrow = kind.table().with_columns(
        pl.col(pl.Float64).cast(pl.Float32),
        pl.col(pl.Int64).cast(pl.UInt8),
        pl.col(pl.String).cast(pl.Categorical),
    )
    wide = narrow.with_columns(
        pl.col(pl.Float32, pl.UInt8).cast(pl.Float64), pl.col(pl.Categorical).cast(pl.String)
    )
    weight = "w" if kind.weighted else None
    # Float32 meets a reference in Float32, so the reference has no more digits than that.
    rounded = pl.col(pl.Float64).cast(pl.Float32).cast(pl.Float64)
    keys = {"reference": kind.keys()["reference"].with_columns(rounded)} if kind.drift else None
    expected = values(kind, wide, weight, keys=keys)
    assert values(kind, narrow, weight, keys=keys) == approx(expected, rel=1e-12)


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.float16, np.uint64])
def test_small_whole_numbers_do_not_wrap(dtype):
    kind, random = KINDS[4], np.random.default_rng(0)
    wide = {name: random.integers(1, 120, 50) for name in ("y_true", "y_pred", "naive", "low")}
    wide["high"] = wide["low"] + 5
    narrow = {name: column.astype(dtype) for name, column in wide.items()}
    assert values(kind, narrow) == approx(values(kind, wide), rel=1e-12)


@over([kind for kind in OF_MODELS if kind.name != "ranking"])  # there, it was not retrieved
def test_blanking_a_prediction_never_passes(kind):
    table = kind.table()
    outputs = pl.exclude("id", "group", "w", "y_true", "y_old", "died", "task")
    blanked = table.with_columns(pl.when(pl.col("id") != 7).then(outputs))
    assert {one.status for one in run(kind, blanked)} == {"inconclusive"}
    allowed = values(kind, blanked, allow_missing="5%")
    assert allowed == approx(values(kind, table.filter(pl.col("id") != 7)))


@over(KINDS)
@pytest.mark.parametrize("design", ["plain", "sliced", "weighted", "clustered"])
def test_many_parts_give_the_answer_of_one(kind, design, monkeypatch):
    table = kind.table().with_columns(customer=pl.col("id") % 37)
    if query := kind.columns.get("query"):
        table = table.with_columns(customer=pl.col(query).cast(pl.String).str.tail(1))
    options = {
        "plain": {},
        "sliced": {"by": "group", "confidence": 0.9},
        "weighted": {"by": "group", "limit": ">= overall", "weight": kind.weighted and "w"},
        "clustered": {
            "confidence": 0.9,
            "keys": {"columns": {**kind.columns, "cluster": "customer"}},
        },
    }[design]
    table = table.sort("group")  # so that parts lack some slices
    whole = figures(kind, table, **options)
    cut_small(monkeypatch, 64)
    assert figures(kind, table.clone(), **options) == approx(whole)


@over([kind for kind in OF_ONE_MODEL if kind.name != "tries"])  # tries have no target to join
def test_many_parts_give_the_answer_of_one_in_a_join(kind, monkeypatch):
    table = kind.table()

    def joined():
        keys = {
            "columns": {**kind.columns, "id": "id"},
            "targets": table["id", "y_true"].reverse(),
            "baseline": {"data": rival(kind, table)[3:]},
        }
        options = {"keys": keys, "confidence": 0.9, "allow_missing": 0.5}
        return figures(kind, table.drop("y_true")[:-3], limit=">= baseline", **options)

    whole = joined()
    cut_small(monkeypatch, 64)
    assert joined() == approx(whole)


@pytest.mark.parametrize("cluster", [None, "customer"])
@pytest.mark.parametrize(
    ("kind", "metric"),
    [(KINDS[1], "ks"), (KINDS[1], "capture(20%)"), (KINDS[4], "error_quantile(0.9)")],
)
def test_a_resampled_interval_is_the_same_in_any_order_and_parts(
    kind, metric, cluster, monkeypatch
):
    table = kind.table(rows=90).with_columns(customer=pl.format("c{}", pl.col("id") % 37))
    options = {"confidence": 0.9, "keys": {"columns": {"cluster": cluster} if cluster else None}}
    whole = only(f"{metric} >= 0", table, **options).interval
    cut_small(monkeypatch, 32)
    assert only(f"{metric} >= 0", table.reverse(), **options).interval == approx(whole)


@pytest.mark.usefixtures("scratch_catalogue")
def test_cutting_small_does_cut(monkeypatch):
    sizes = []
    modelcheck.metric(
        modelcheck.Sums({"total": lambda error: sizes.append(len(error)) or error}),
        better=None,
        name="spy",
    )(lambda total: total)
    cut_small(monkeypatch, 32)
    modelcheck.evaluate("spy >= 0", KINDS[4].table())
    assert len(sizes) > 5
    assert sum(sizes) == 240


@pytest.mark.parametrize("weight", [None, "w"])
def test_mostly_tied_scores_in_many_parts_match_the_references(weight, monkeypatch):
    kind = KINDS[1]
    table = kind.table(rows=1500).sort("y_true")
    cut_small(monkeypatch, 256)
    found = {
        rule.removesuffix(" >= 0"): value for (rule,), value in values(kind, table, weight).items()
    }
    assert found == approx(kind.expected(table, weight))


@over(WEIGHTED)
def test_scaling_fractional_weights_changes_nothing_but_counts(kind):
    table = kind.table().with_columns(w=pl.col("w") + 0.1)
    one, scaled = (
        {
            key: figure
            for key, figure in figures(kind, data, "w", confidence=0.9).items()
            if not COUNT.match(key[0])
        }
        for data in (table, table.with_columns(pl.col("w") * 1e-7))
    )
    assert scaled == approx(one)


@over([KIND[name] for name in ("two classes", "tied scores", "amounts", "grades", "survival")])
def test_a_light_slice_is_not_lost_beside_a_heavy_one(kind):
    west = pl.col("group") == "west"
    table = kind.table().with_columns(
        w=(pl.col("w") + 0.1) * pl.when(west).then(1e-12).otherwise(1e9)
    )
    options = {"by": "group", "confidence": 0.9}
    alone, beside = (figures(kind, rows, "w", **options) for rows in (table.filter(west), table))
    assert {key: beside[key] for key in alone} == approx(alone)


@over(KINDS)
def test_a_miss_of_any_metric_is_drawn_and_explained(kind):
    checks = {metric_name(rule["check"]): rule["check"] for rule in kind.rules("== 0.123")}
    for start in range(0, len(checks), 20):  # no more misses than that are explained at once
        some = [*checks.values()][start : start + 20]
        report = modelcheck.evaluate(some, kind.table(), **kind.keys())
        explanation = report.explain()
        assert [miss.result.rule for miss in explanation.misses] == some
        for page in (report.render("html"), explanation.render("html")):
            assert all(metric_name(check) in page for check in some)


@pytest.mark.parametrize(
    ("kind", "check"),
    [
        ("two classes", "gini >= 0.9"),
        ("two classes", "capture(20%) >= 0.5"),
        ("amounts", "pearson >= 0.95"),
        ("amounts", "spearman >= 0.95"),
        ("amounts", "interval_score(low, high, 0.2) <= 5"),
        ("grades", "kappa(weights=quadratic) >= 0.9"),
        ("flips", "flip_rate <= 0.1"),
        ("flips", "negative_flip_rate <= 0.1"),
        ("tags", "f1(average=macro) >= 0.9"),
        ("tags", "hamming_loss <= 0.1"),
        ("survival", "c_index(event=died) >= 0.9"),
    ],
)
def test_explain_finds_the_slice_whose_outputs_are_another_rows(kind, check):
    kind = KIND[kind]
    table = kind.table(rows=6000)
    outputs = pl.col("^(y_pred|y_score|low|high)$")
    spoilt = table.with_columns(
        pl.when(pl.col("group") == "south").then(outputs.reverse()).otherwise(outputs)
    )
    (miss,) = modelcheck.evaluate(check, spoilt, **kind.keys()).explain().misses
    assert "south" in miss.slices[0].where
