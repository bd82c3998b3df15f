"""Worse data never gives a better verdict, where several features meet."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from checking import only, refused, results, statuses

import modelcheck

NOW = datetime(2027, 3, 10, tzinfo=UTC)
TIMED = {"columns": {"time": "at"}, "now": NOW}
INFINITY = float("inf")


def on_day(days_ago, rows):
    return [row | {"at": NOW - timedelta(days=days_ago + 0.5)} for row in rows]


def weekly_errors(*errors):
    """Ten rows on one day of each week, the newest first."""
    rows = ([{"y_true": 0.0, "y_pred": float(error)}] * 10 for error in errors)
    return [row for week, own in enumerate(rows) for row in on_day(7 * week, own)]


@pytest.mark.parametrize("cell", [None, INFINITY])
@pytest.mark.parametrize(
    ("check", "errors"),
    [
        ("mae <= usual", (4, 1, 1, 1, 5, 5)),
        ("mean(y_pred) >= usual", (4, 5, 5, 5, 1, 1)),
        ("usual - 1 <= bias <= usual + 1", (5, 1, 1, 1, 5, 5)),
    ],
)
def test_spoiling_the_spans_that_set_the_bar_does_not_lower_it(check, errors, cell):
    data = weekly_errors(*errors)
    assert only(check, data, last="1d", keys=TIMED).status == "fail"
    data[10]["y_pred"] = data[20]["y_pred"] = cell
    assert only(check, data, last="1d", keys=TIMED).closes_gate


def test_spoiling_the_spans_that_show_drift_does_not_hide_it():
    data, options = weekly_errors(5, 1, 1, 1, 5, 5), {"last": "1d", "against": "usual"}
    assert only("wasserstein(y_pred) <= 1", data, keys=TIMED, **options).status == "fail"
    data[10]["y_pred"] = data[20]["y_pred"] = None
    assert only("wasserstein(y_pred) <= 1", data, keys=TIMED, **options).closes_gate


def test_one_spoiled_span_leaves_a_steady_model_its_pass():
    data = weekly_errors(1, 1, 1, 1, 1, 1)
    data[10]["y_pred"] = None
    assert only("mae <= usual", data, last="1d", keys=TIMED).status == "pass"


def daily_errors(sizes, shop="a"):
    random = np.random.default_rng(0)
    days = {day: random.normal(scale=size, size=50) for day, size in sizes.items()}
    return [
        row
        for day, errors in days.items()
        for row in on_day(day, [{"y_true": 0.0, "y_pred": e, "shop": shop} for e in errors])
    ]


@pytest.mark.parametrize("cell", [None, INFINITY])
def test_spoiling_the_bad_windows_of_a_sequential_rule_does_not_hide_them(cell):
    data = daily_errors({day: 3 if 1 <= day <= 5 else 0.5 for day in range(20)})
    options = {"every": "day", "sequential": True, "keys": TIMED}
    assert only("mae <= 1", data, **options).status == "fail"
    for day in range(1, 6):
        data[50 * day]["y_pred"] = cell
    assert only("mae <= 1", data, **options).closes_gate


def test_a_slice_with_no_recent_rows_does_not_pass_a_sequential_rule():
    data = daily_errors(dict.fromkeys(range(20), 0.5))
    data += daily_errors(dict.fromkeys(range(13, 20), 0.5), shop="b")
    options = {"by": "shop", "every": "day", "last": "20d", "sequential": True}
    assert statuses("mae <= 1", data, keys=TIMED, **options) == {"a": "pass", "b": "skipped"}


def test_a_waiver_of_one_slice_does_not_excuse_a_feed_that_has_stopped():
    data = on_day(3, [{"shop": "a"}, {"shop": "b"}])
    of_b = {"slice": {"shop": "b"}}
    rule = {"check": "rows >= 0", "by": "shop", "last": "1d", "limits": [of_b | {"limit": 1}]}
    rule["waive"] = [of_b | {"until": "2028-01-01", "reason": "closed"}]
    assert not modelcheck.evaluate(rule, data, **TIMED).passed


@pytest.mark.parametrize("options", [{}, {"last": "1d"}])
def test_a_count_of_zero_needs_rows_that_the_top_level_where_keeps(options):
    data = on_day(0, [{"shop": "a", "price": 1}])
    for shop, status in (("a", "pass"), ("A", "inconclusive")):
        keys = TIMED | {"where": f"shop = '{shop}'"}
        assert only("rows == 0", data, where="price < 0", keys=keys, **options).status == status


def scored(scale, wrong=0):
    scores = [0.9] * (5 + wrong) + [0.1] * (5 - wrong)
    return [{"id": n, "y_true": int(n < 5), "y_score": scale * s} for n, s in enumerate(scores)]


def against(anchor, today, earlier):
    """The result of a model that has got worse, against the reference or five earlier weeks."""
    keys = {"columns": {"time": "at", "id": "id"}, "now": NOW, "cutoff": 0.5}
    data = on_day(0, today)
    if anchor == "reference":
        keys["reference"] = earlier
    else:
        for week in range(1, 6):
            data += on_day(7 * week, [row | {"id": 100 * week + row["id"]} for row in earlier])
    return only(f"precision >= {anchor}", data, last="1d", keys=keys)


@pytest.mark.parametrize(
    ("slipped", "words"),
    [(scored(100, wrong=1), "another scale"), (scored(1, 1) + scored(1, 1)[5:6] * 8, "repeats")],
    ids=["scores in percent", "one wrong row nine times"],
)
def test_a_slip_in_the_earlier_rows_does_not_lower_the_bar(slipped, words):
    today = scored(1, wrong=2)
    for anchor in ("reference", "usual"):
        assert against(anchor, today, scored(1, wrong=1)).status == "fail"
    assert against("usual", today, slipped).status == "inconclusive"
    with refused("in the reference", words):
        against("reference", today, slipped)


def test_allow_missing_holds_for_each_label_of_a_set():
    data = {
        "y_true": [["a"]] * 990 + [["b"]] * 10,
        "y_pred": [["a"]] * 990 + [["b"]] * 2 + [None] * 8,
    }
    result = only("recall(label=b) >= 0.9", data, allow_missing="1%")
    assert result.status == "inconclusive"
    assert result.reason.startswith("8 of 10 rows with the target 'b'")


@pytest.mark.parametrize("cell", [None, "NA"])
@pytest.mark.parametrize("column", ["y_true", "y_pred"])
def test_spoiled_rows_are_not_skipped_as_a_small_slice_of_their_own(column, cell):
    data = {"y_true": ["1"] * 40 + ["0"] * 40, "y_pred": ["1"] * 30 + ["0"] * 50}
    data[column][30:40] = [cell] * 10
    found = results("accuracy >= 0.9", data, by=column, skip_below=20)
    assert any(result.closes_gate for result in found)


@pytest.mark.parametrize("cell", [None, "NA"])
def test_spoiled_predictions_do_not_slip_out_of_a_condition_on_them(cell):
    data = {"y_true": ["fraud"] * 5 + ["ok"] * 15, "y_pred": ["fraud"] * 10 + ["ok"] * 10}
    assert only("accuracy >= 0.9", data, where="y_pred = 'fraud'").status == "fail"
    data["y_pred"][5:10] = [cell] * 5
    assert only("accuracy >= 0.9", data, where="y_pred = 'fraud'").status == "inconclusive"


def test_a_blank_score_is_not_derived_into_a_prediction():
    keys = {"derive": {"y_pred": "CASE WHEN s > 0.5 THEN 1 ELSE 0 END"}}
    data = {"y_true": [1, 0, 0], "s": [0.9, 0.1, None]}
    assert only("accuracy >= 0.9", data, keys=keys).status == "inconclusive"


def test_blanking_its_id_does_not_let_a_row_count_nine_times():
    data = {"id": [None] * 9 + [1], "y_true": [1] * 10, "y_pred": [1] * 9 + [0]}
    with refused("repeats in 8"):
        only("accuracy >= 0.9", data, keys={"columns": {"id": "id"}})


def test_another_spelling_of_a_time_hides_no_repeat_and_no_leak():
    spellings = ["2027-03-10T00:00:00Z", "2027-03-10T01:00:00+01:00"]
    assert only("duplicate_rate(at) == 0", {"at": spellings}).value == 0.5
    keys = {"reference": {"at": spellings[1:]}}
    assert only("unseen_rate(at) == 100%", {"at": [NOW]}, keys=keys).value == 0


@pytest.mark.parametrize("cell", [None, "NA"])
def test_spoiled_targets_of_the_reference_do_not_leave_their_slice(cell):
    data = {"y_true": [1, 1, 0, 0], "y_pred": [1, 0, 0, 0]}
    reference = {"y_true": [*"111100"], "y_pred": [*"111000"]}
    options = {"by": "y_true", "keys": {"reference": reference}}
    assert statuses("accuracy >= reference", data, **options)["1"] == "fail"
    reference["y_true"][:2] = [cell] * 2
    assert statuses("accuracy >= reference", data, **options)["1"] == "inconclusive"


def test_a_condition_hides_no_training_row_from_a_check_for_leakage():
    keys = {"reference": {"id": [1, 2, 9], "country": ["FR", "FR", "DE"]}}
    data = {"id": [1, 2, 3], "country": ["DE"] * 3}
    result = only("unseen_rate(id) == 100%", data, where="country = 'DE'", keys=keys)
    assert (result.status, result.value) == ("fail", pytest.approx(1 / 3))
