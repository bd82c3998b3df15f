"""From values to verdicts: limits, slices, spreads, intervals and what excuses a miss."""

import gc
from datetime import date

import pytest
from checking import only, pairs, refused, results, statuses
from pytest import approx
from scipy.stats import binomtest

import modelcheck
from modelcheck.verdict.limits import _to_settle

pytestmark = pytest.mark.filterwarnings("error")
OLD = {"baseline": {"columns": {"prediction": "old"}}}


def hits(**shops):
    """For each shop, its right rows and all its rows. Every target is 1."""
    rows = [(shop, int(n < right)) for shop, (right, of) in shops.items() for n in range(of)]
    return pairs([1] * len(rows), [hit for _, hit in rows], shop=[shop for shop, _ in rows])


@pytest.mark.parametrize(
    ("check", "status"),
    [
        *[(f"accuracy {limit}", "pass") for limit in (">= 0.7", "<= 70%", "== 0.7", "> 0.69")],
        *[(f"accuracy {limit}", "fail") for limit in ("> 0.7", "< 0.7", "== 0.71", "== 0.69")],
        ("accuracy >= 0.7000000000001", "pass"),
        ("accuracy >= 0.70000000001", "fail"),
        ("accuracy >= baseline - 0.1", "pass"),
        ("accuracy > baseline - 0.1", "fail"),
        ("accuracy >= baseline * 0.875", "pass"),
        ("accuracy >= baseline * 0.88", "fail"),
        ("0.6 <= accuracy < 0.8", "pass"),
        ("0.6 <= accuracy < 0.7", "fail"),
        ("0.7 < accuracy < 0.8", "fail"),
        ("0.75 <= accuracy <= baseline", "fail"),
    ],
)
def test_limits(check, status):
    assert only(check, hits(a=(7, 10)) | {"old": [1] * 8 + [0] * 2}, keys=OLD).status == status


def test_the_tolerance_is_relative():
    assert only("mae <= 0", pairs([0.0], [1e-20])).status == "fail"
    assert only("mae <= 1e15", pairs([0.0], [1e15 + 1])).status == "pass"
    assert (
        only("mae <= baseline - 0.3", pairs([0.0], [0.0], old=[0.1 + 0.2]), keys=OLD).status
        == "pass"
    )
    assert (
        only("mae < baseline - 0.3", pairs([0.0], [0.0], old=[0.1 + 0.2]), keys=OLD).status
        == "fail"
    )


def test_a_large_baseline_does_not_loosen_a_fixed_limit_beside_it():
    assert only("1 <= mae <= baseline", pairs([0], [0.5], old=[1e13]), keys=OLD).status == "fail"


def test_a_result_has_its_figures():
    data = pairs([1, 1, 1, 0], [1, 1, 0, 0], old=[1, 0, 0, 0])
    result = only("recall >= baseline + 0.5", data, keys=OLD)
    assert (result.status, result.rows, result.support) == ("fail", 4, 3)
    assert (result.value, result.compared_to, *result.limits) == approx((2 / 3, 1 / 3, 5 / 6))
    assert "fixed 1 row and broke 0" in result.note


@pytest.mark.parametrize("check", ["mae <= 1", "fp <= 1", "missing_rate(x) <= 1"])
@pytest.mark.parametrize("by", [{}, {"by": "x"}])
def test_a_rule_that_matches_no_row_never_passes(check, by):
    result = only(check, pairs([1], [1], x=[1]), where="x = 2", **by)
    assert (result.status, result.reason) == ("inconclusive", "no row matches")


def test_rows_is_zero_where_no_row_matches():
    data = pairs([1], [1], x=[1])
    found = [only(check, data, where="x = 2").status for check in ("rows == 0", "rows >= 1")]
    assert found == ["pass", "fail"]
    assert only("rows <= 5", data, where="x = 2", by="x").reason == "no row matches"


def test_an_empty_table_is_an_error():
    with refused("no rows"):
        only("rows >= 0", {"y_true": []})


def test_warn_does_not_close_the_gate():
    rules = [{"check": check, "severity": "warn"} for check in ("accuracy >= 1", "fpr <= 0")]
    report = modelcheck.evaluate(rules, hits(a=(1, 2)))
    assert report.passed
    assert [result.status for result in report.results] == ["fail", "inconclusive"]


@pytest.mark.parametrize(
    ("metrics", "support"),
    [
        (["recall", "fnr", "average_precision"], 3),
        (["fpr", "specificity"], 7),
        (["precision", "f1", "fbeta(2)", "jaccard"], 4),
        (["npv"], 7),
        (["roc_auc", "ks", "mcc", "balanced_accuracy"], 3),
        (["accuracy", "kappa", "brier", "tp", "mae", "recall_at_fpr(0.5)"], 10),
    ],
)
def test_support_is_the_unweighted_count_that_a_metric_rests_on(metrics, support):
    data = pairs("1 1 1 0 0 0 0 0 0 0", "1 1 0 1 1 0 0 0 0 0", y_score=[0.5] * 10, w=[9] * 10)
    rules = [{"check": f"{m} >= 0", "skip_below": support + n} for m in metrics for n in (0, 1)]
    found = modelcheck.evaluate(rules, data, columns={"weight": "w"}).results
    assert [one.status for one in found] == ["pass", "skipped", "inconclusive"] * len(metrics)
    assert {one.support for one in found[::3]} == {support}


def test_a_data_metric_is_never_skipped():
    found = statuses("rows >= 2", hits(a=(1, 1), b=(2, 2)), by="shop", skip_below=5)
    assert found == {"a": "fail", "b": "pass"}


def test_label_each_skips_and_judges_each_label_in_each_slice():
    data = pairs("a a b c a b b c c", "a a b c a b a c _", shop="x x x x y y y y y")
    found = statuses("recall(label=each) >= 1", data, by="shop", skip_below=2, allow_missing=0.5)
    assert {key: status for key, status in found.items() if status != "skipped"} == {
        "x/a": "pass",
        "y/a": "pass",  # the lost row counts toward every label's support
        "y/b": "fail",
        "y/c": "pass",
    }


@pytest.mark.parametrize(("share", "passed"), [("25%", True), ("24%", False)])
def test_allow_failing_is_a_share_of_the_judged_slices(share, passed):
    data = hits(a=(0, 2), b=(2, 2), c=(2, 2), d=(2, 2), tiny=(0, 1))
    rule = {"check": "accuracy >= 1", "by": "shop", "skip_below": 2, "allow_failing": share}
    report = modelcheck.evaluate([rule], data)
    assert (report.passed, report.results[0].status) == (passed, "fail")
    assert [one.severity for one in report.results[1:]] == ["error"] * 4


def test_allow_failing_is_met_exactly_despite_rounding():
    data = hits(**{f"s{n}": (n >= 29, 1) for n in range(100)})
    assert modelcheck.evaluate(
        [{"check": "accuracy >= 1", "by": "shop", "allow_failing": 0.29}], data
    )


def test_allow_failing_does_not_excuse_a_slice_whose_overall_lacks_values():
    data = hits(a=(5, 5), b=(1, 1))
    data["y_pred"][-1] = None
    found = results("accuracy >= overall", data, by="shop")
    assert [one.status for one in found] == ["inconclusive"] * 2
    assert "overall" in found[0].reason


def test_overall_names_the_best_and_the_worst_slice():
    rule = {"check": "fnr <= overall", "by": "shop", "skip_below": 2}
    report = modelcheck.evaluate([rule], hits(a=(1, 2), b=(3, 4), tiny=(0, 1)))
    assert [one.compared_to for one in report.results] == approx([3 / 7] * 3)
    assert report.suites[0].rules[0].notes == (
        "worst 0.5 at shop=a; best 0.25 at shop=b; 1 slice skipped",
    )


def test_gap_and_ratio_leave_out_skipped_slices():
    data = hits(a=(2, 4), b=(4, 5), c=(3, 5), tiny=(0, 1))
    gap, ratio = (
        only(f"{s}(recall) <= 0.5", data, by="shop", skip_below=2) for s in ("gap", "ratio")
    )
    assert (gap.slice, gap.status, gap.value, gap.rows, gap.support) == (
        {},
        "pass",
        approx(0.3),
        14,
        14,
    )
    assert (ratio.status, ratio.value) == ("fail", approx(0.625))
    assert "best 0.8 at shop=b; worst 0.5 at shop=a" in gap.note


@pytest.mark.parametrize(
    ("check", "data", "reason"),
    [
        ("gap(recall) <= 1", hits(a=(1, 2)), "two slices"),
        ("gap(precision) <= 1", hits(a=(1, 2), b=(0, 2), c=(1, 2)), "shop=b"),
        ("ratio(recall) >= 0", hits(a=(0, 2), b=(0, 2)), "zero"),
        ("ratio(bias) >= 0", hits(a=(0, 2), b=(1, 2)), "negative"),
        ("ratio(bias) <= 1", pairs([1, 1], [0, 2], shop="a b"), "negative"),
        ("gap(mae) <= 1", pairs([1] * 3, [1, 1, None], shop="a b b"), "no y_pred"),
        ("ratio(mae) >= baseline", pairs([1, 1], [2, 2], old=[1, 1], shop="a b"), "zero"),
    ],
)
def test_a_spread_may_be_undefined(check, data, reason):
    result = only(check, data, keys=OLD, by="shop")
    assert result.status == "inconclusive"
    assert reason in result.reason
    assert result.note is None or "no y_pred" in reason


@pytest.mark.parametrize(
    ("check", "status"),
    [
        *[("accuracy >= 0.7", "pass"), ("accuracy >= 0.75", "inconclusive")],
        *[("accuracy >= 0.85", "inconclusive"), ("accuracy >= 0.9", "fail")],
        *[("accuracy <= 0.7", "fail"), ("accuracy <= 0.9", "pass")],
        *[("accuracy == 0.8", "inconclusive"), ("accuracy == 0.5", "fail")],
        *[("0.7 <= accuracy <= 0.9", "pass"), ("0.79 <= accuracy <= 0.81", "inconclusive")],
        *[("0.5 <= accuracy <= 0.6", "fail"), ("0.9 <= accuracy <= 1", "fail")],
        *[("0.75 <= accuracy <= 1", "inconclusive"), ("0 <= accuracy <= 0.85", "inconclusive")],
    ],
)
def test_the_whole_interval_decides(check, status):
    for benefit in (False, True):
        result = only(check, hits(a=(80, 100)), confidence=0.95, benefit_of_doubt=benefit)
        assert result.interval == approx(tuple(binomtest(80, 100).proportion_ci(method="wilson")))
        assert result.status == status
        assert (result.severity == "warn") == (benefit and status == "inconclusive")


@pytest.mark.parametrize(("limit", "rows"), [(0.75, 280), (0.85, 180)])
def test_a_doubt_says_how_many_rows_would_settle_it(limit, rows):
    reason = only(f"accuracy >= {limit}", hits(a=(80, 100)), confidence=0.95).reason
    assert "95% interval" in reason
    assert int(reason.split("about ")[1].split()[0]) == approx(rows, rel=0.25)


def test_benefit_of_doubt_widens_intervals_by_the_judged_slices():
    data = hits(a=(80, 100), b=(80, 100), tiny=(1, 1))
    for benefit, level in ((False, 0.9), (True, 0.95)):
        options = {"confidence": 0.9, "benefit_of_doubt": benefit, "skip_below": 2}
        found = results("accuracy >= 0.8", data, by="shop", **options)
        wilson = binomtest(80, 100).proportion_ci(level, "wilson")
        assert found[0].interval == approx(tuple(wilson), rel=1e-3)


def test_without_an_interval_even_benefit_of_doubt_closes_the_gate():
    options = {"confidence": 0.95, "benefit_of_doubt": True}
    keys = {"columns": {"cluster": "shop"}}
    for check in ("accuracy >= 0.1", "accuracy <= 0.1"):
        result = only(check, hits(a=(80, 100)), keys=keys, **options)
        assert (result.status, result.closes_gate, result.interval) == ("inconclusive", True, None)
    assert only("fpr <= 0.1", hits(a=(80, 100)), **options).closes_gate


def test_some_metrics_are_judged_as_they_are():
    report = modelcheck.evaluate(["tp >= 1", "recall >= 0"], hits(a=(1, 1)), confidence=0.95)
    assert (report.passed, report.results[0].interval) == (True, None)
    noted = [any("interval" in note for note in rule.notes) for rule in report.suites[0].rules]
    assert noted == [True, False]


def test_models_that_agree_on_thirty_rows_prove_little():
    data = hits(a=(24, 30))
    result = only(
        "accuracy >= baseline - 0.01", data | {"old": data["y_pred"]}, keys=OLD, confidence=0.95
    )
    assert result.status == "inconclusive"
    assert result.difference_interval[0] < -0.01 < 0.01 < result.difference_interval[1]


@pytest.mark.parametrize("anchor", ["baseline", "reference"])
@pytest.mark.parametrize(
    ("limit", "status"),
    [
        ("", "fail"),
        ("* 0.8", "pass"),
        ("* 0.875", "inconclusive"),
        ("- 0.1", "inconclusive"),
        ("- 0.2", "pass"),
    ],
)
def test_a_comparison_is_judged_on_the_interval_of_the_difference(anchor, limit, status):
    other = hits(a=(800, 1000))
    keys = OLD | {"reference": other}
    data = hits(a=(700, 1000)) | {"old": other["y_pred"]}
    result = only(f"accuracy >= {anchor} {limit}", data, keys=keys, confidence=0.95)
    reach = 1.96 * ((0.09 if anchor == "baseline" else 0.21 + 0.16) / 1000) ** 0.5
    assert result.difference_interval == approx((-0.1 - reach, -0.1 + reach), abs=0.004)
    assert result.status == status


def test_a_spread_takes_its_bounds_from_simultaneous_intervals():
    data = hits(a=(90, 100), b=(50, 100))
    high, low = (binomtest(n, 100).proportion_ci(0.95, "wilson") for n in (90, 50))
    gap, ratio = (
        only(f"{s}(recall) <= 1", data, by="shop", confidence=0.9) for s in ("gap", "ratio")
    )
    assert gap.interval == approx((high.low - low.high, high.high - low.low), rel=1e-2)
    assert ratio.interval == approx((low.low / high.high, low.high / high.low), rel=1e-2)
    alike = hits(a=(50, 100), b=(50, 100))
    assert only("gap(recall) <= 1", alike, by="shop", confidence=0.9).interval[0] == 0
    assert only("ratio(recall) <= 1", alike, by="shop", confidence=0.9).interval[1] == 1


@pytest.mark.parametrize(
    ("margin", "status"), [(0.05, "fail"), (0.3, "inconclusive"), (0.55, "pass")]
)
def test_a_spread_against_a_baseline_has_an_interval(margin, status):
    data = hits(a=(900, 1000), b=(500, 1000)) | {
        "old": hits(a=(900, 1000), b=(800, 1000))["y_pred"]
    }
    result = only(f"gap(recall) <= baseline + {margin}", data, keys=OLD, by="shop", confidence=0.95)
    assert (result.status, result.value, result.compared_to) == (status, approx(0.4), approx(0.1))


@pytest.mark.parametrize(
    "baseline",
    [{"columns": {"prediction": "Y_PRED"}}, {"columns": {"score": "old"}}, {"cutoff": 0.5}],
)
def test_a_model_is_not_its_own_baseline(baseline):
    data = pairs([0, 1], [0, 1], y_score=[0.1, 0.9], old=[0.2, 0.8])
    check = "roc_auc >= baseline" if "cutoff" in baseline else "accuracy >= baseline"
    with refused("itself"):
        only(check, data, keys={"baseline": baseline})


def waiving(until, now="2027-03-10T12:00:00Z", timezone=None, **waiver):
    waiver = {"until": until, "reason": "a fix is due", **waiver}
    rule = {"check": "accuracy >= 1", "by": "shop", "waive": [waiver]}
    return (
        modelcheck.evaluate([rule], hits(a=(0, 1), true=(0, 1)), now=now, timezone=timezone)
        .suites[0]
        .rules[0]
    )


def test_a_waiver_holds_through_its_date_in_the_rules_time_zone():
    day = date(2027, 3, 10)
    assert waiving(day, "2027-03-10T23:59:59Z").passed
    assert not waiving(day, "2027-03-11T00:00:00Z").passed
    assert not waiving(day, "2027-03-10T16:00:00Z", "Asia/Tokyo").passed
    assert "2 days left): a fix is due" in waiving(date(2027, 3, 12)).results[0].note
    assert "ran out" in waiving(date(2027, 3, 9)).notes[0]


def test_a_waiver_covers_only_its_slice():
    found = waiving("2027-04-01", slice={"shop": " true"})
    assert [(one.status, one.severity) for one in found.results] == [
        ("fail", "error"),
        ("fail", "warn"),
    ]
    found = waiving("2027-04-01", slice={"shop": "z"})
    assert {one.severity for one in found.results} == {"error"}
    assert "matches no slice" in found.notes[0]


@pytest.mark.parametrize(
    ("check", "status"),
    [
        ("accuracy >= 1", "inconclusive"),
        ("accuracy > 1", "fail"),
        ("fnr <= 0", "inconclusive"),
        ("fnr < 0", "fail"),
    ],
)
def test_an_interval_that_ends_at_the_limit(check, status):
    assert only(check, hits(a=(30, 30)), confidence=0.95).status == status


def test_a_fixed_limit_beside_a_baseline_is_judged_on_the_values_own_interval():
    data = hits(a=(700, 1000)) | {"old": hits(a=(800, 1000))["y_pred"]}
    assert only("0.6 <= accuracy <= baseline", data, keys=OLD, confidence=0.95).status == "pass"


def test_the_difference_of_two_spreads_allows_for_the_ends_of_both():
    new, old = hits(a=(90, 100), b=(50, 100)), hits(a=(90, 100), b=(80, 100))
    own, theirs = (
        only("gap(recall) <= 1", one, by="shop", confidence=0.95).interval for one in (new, old)
    )
    result = only(
        "gap(recall) <= reference", new, keys={"reference": old}, by="shop", confidence=0.9
    )
    assert result.difference_interval == approx((own[0] - theirs[1], own[1] - theirs[0]))


def test_label_each_has_an_interval_where_its_metric_has_one():
    data = pairs("a b c " * 9, "a b b " * 9)
    for metric, has_one in (("recall", True), ("tp", False)):
        found = results(f"{metric}(label=each) >= 0", data, keys={"confidence": 0.9})
        assert [one.interval is not None for one in found] == [has_one] * 3


def test_an_operating_point_names_its_cutoff():
    data = {"y_true": [1, 1, 0, 1], "y_score": [0.9, 0.625, 0.5, 0.1]}
    assert only("recall_at_precision(1) >= 0.5", data).note == "at the cutoff 0.625"
    assert only("recall_at_fpr(0) >= 0", {"y_true": [0, 1], "y_score": [0.9, 0.1]}).note is None
    assert only("ks >= 0", {"y_true": [0, 1], "y_score": [0.9, 0.1]}).note is None


def test_no_rows_are_not_mistaken_for_rows_without_weight():
    result = only(
        "fp <= 1", pairs([1], [1], w=[1]), keys={"columns": {"weight": "w"}}, where="w > 1"
    )
    assert result.reason == "no row matches"


def test_garbage_collection_is_left_on():
    only("accuracy >= 0", hits(a=(1, 1)))
    assert gc.isenabled()


@pytest.mark.parametrize(
    ("check", "options", "shops"),
    [
        ("accuracy >= 0.99", {}, {"a": (30, 30)}),
        ("accuracy >= reference * 0.9", {}, {"a": (80, 100)}),
        ("gap(accuracy) <= 0.2", {"by": "shop"}, {"a": (80, 100), "b": (75, 100)}),
    ],
)
def test_about_as_many_rows_as_it_says_do_settle_a_doubt(check, options, shops):
    def judged(times):
        data = hits(**{shop: (right * times, of * times) for shop, (right, of) in shops.items()})
        backwards = {name: cells[::-1] for name, cells in data.items()}
        return only(check, data, keys={"reference": backwards}, confidence=0.95, **options)

    doubt = judged(1)
    times = int(doubt.reason.split("about ")[1].split()[0].replace(",", "")) / doubt.rows
    assert [judged(round(times * n)).status for n in (0.5, 1.5)] == ["inconclusive", "pass"]


@pytest.mark.parametrize("check", ["gap(recall) <= 1", "ratio(recall) >= 0"])
def test_a_spread_has_no_interval_if_one_slice_has_none(check):
    data = hits(a=(20, 30), b=(25, 30), c=(20, 30)) | {"customer": [*range(60), *[99] * 30]}
    result = only(check, data, keys={"columns": {"cluster": "customer"}}, by="shop", confidence=0.9)
    assert (result.status, result.interval) == ("inconclusive", None)


def test_a_spread_names_its_ends():
    note = only("gap(recall) <= 1", hits(a=(1, 2), b=(2, 2)), by="shop").note
    assert note == "best 1 at shop=b; worst 0.5 at shop=a"


def test_an_infinite_value_anywhere_spoils_overall():
    data = pairs([1.0] * 3, [float("inf"), 1, 1], shop="a a b")
    assert set(statuses("mae <= overall", data, by="shop").values()) == {"inconclusive"}


def test_a_waiver_may_spell_its_slice_as_the_table_does():
    waiver = {"until": "2027-04-01", "reason": "a fix is due", "slice": {"x": "1.0"}}
    assert (
        only("accuracy >= 1", pairs([1], [0], x=[1.0]), by="x", waive=[waiver]).severity == "warn"
    )


def test_only_a_result_that_was_not_judged_has_a_reason():
    found = results("accuracy >= 0.5", hits(a=(1, 1), b=(0, 1)), by="shop")
    assert [(one.status, one.reason) for one in found] == [("pass", None), ("fail", None)]
    assert "the target is constant" in only("r2 > 0", pairs([1, 1], [1, 2])).reason


def test_rows_that_both_models_miss_are_neither_fixed_nor_broken():
    data = pairs([1] * 6, [1, 0, 0, 0, 0, 0], old=[0, 1, 1, 0, 0, 0])
    assert "fixed 1 row and broke 2" in only("accuracy >= baseline", data, keys=OLD).note


def test_the_rarer_class_is_one_that_the_slice_has():
    data = pairs("a a b b b c", "a a b b b c", shop=[1, 1, 1, 1, 1, 2])
    assert [one.support for one in results("mcc > 0", data, by="shop")] == [2, 0]


def test_npv_rests_on_the_predicted_negatives():
    result = only("npv > 0", pairs("1 1 0 0 0 0 0 1", "1 1 1 0 0 0 0 0"), confidence=0.95)
    assert result.interval == approx(binomtest(4, 5).proportion_ci(method="wilson"))


def test_one_reversed_slice_does_not_suggest_that_the_score_is_the_other_labels():
    data = pairs([1, 0, 1, 0], None, y_score=[0, 1, 1, 0], shop=[1, 1, 2, 2])
    rule = {"check": "roc_auc > 0.5", "by": "shop"}
    assert "below chance" not in str(modelcheck.evaluate([rule], data))
    assert "below chance" in str(modelcheck.evaluate([rule | {"where": "shop = 1"}], data))


def test_the_interval_of_a_difference_of_gaps_is_even_for_equal_models():
    data = hits(a=(390, 400), b=(200, 400))
    data["old"] = [1 if n % 400 >= (10 if n < 400 else 200) else 0 for n in range(800)]
    result = only("gap(accuracy) <= baseline", data, keys=OLD, by="shop", confidence=0.95)
    lower, upper = result.difference_interval
    assert upper == approx(-lower)


def test_the_rows_that_would_settle_a_doubt_are_rounded_up():
    assert [_to_settle(rows).split()[1] for rows in (1201, 95.5)] == ["1,300", "96"]


def test_a_slice_that_only_the_reference_has_counts_no_rows():
    keys = {"reference": {"g": ["BR", "BR", "DE", "DE", "FR"]}}
    options = {"keys": keys, "by": "g", "where": "g <> 'FR'"}
    found = statuses("rows >= reference * 0.5", {"g": ["DE", "DE"]}, **options)
    assert found == {"DE": "pass", "BR": "fail"}
