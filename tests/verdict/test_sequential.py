"""`sequential`: few false alarms, a quick alarm, and no window that can hide a miss."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from checking import results

LAST_DAY = np.datetime64("2027-03-09")  # the newest complete one


@pytest.fixture(scope="module")
def sim():
    return SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "benchmarks/monitors.py"))


def days(*predictions, last=LAST_DAY, **more):
    """The predictions of each day, up to the last. Every target is 0."""
    dates = last - np.arange(len(predictions))[::-1]
    y_pred = np.concatenate(predictions)
    day = dates.repeat([*map(len, predictions)])
    more = {name: np.full(len(day), value) for name, value in more.items()}
    return {"day": day, "y_true": np.zeros_like(y_pred), "y_pred": y_pred, **more}


def joined(*tables):
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def wrong(*counts, rows=500):
    return [(np.arange(rows) < count).astype(int) for count in counts]


def errors(size, count, rows=50, seed=0):
    """Days whose mean absolute error is about 0.8 times the size."""
    return list(size * np.random.default_rng(seed).standard_normal((count, rows)))


def judged(check, data, reference=None, **options):
    keys = {"columns": {"time": "day", **options.pop("columns", {})}, "reference": reference}
    found = results(check, data, keys=keys, every="day", sequential=True, **options)
    return found if "by" in options else found[0]


@pytest.mark.parametrize(
    ("name", "rows"),
    [("error rate", 500), ("error rate", 5), ("roc_auc", 100), ("mae", 20), ("a 0/1 mean", 100)],
)
def test_a_model_at_the_limit_fails_in_few_years(sim, name, rows):
    shares, _ = sim.sequential_figures(sim.MONITORS[name], rows, 160, 0, 300_000, [1000])
    assert max(shares) <= 0.05


def test_8_percent_becoming_12_is_noticed_in_ten_days(sim):
    _, delays = sim.sequential_figures(sim.MONITORS["error rate"], 500, 200, 0, 300_000, [])
    assert max(delays) <= 10


def test_the_simulation_fails_on_the_same_days_as_the_rule(sim):
    counts = [40] * 12 + [65] * 8 + [30] * 6
    with sim.patch.object(sim.sequential, "_tested", wraps=sim.sequential._tested) as tested:
        found = [judged("accuracy >= 0.9", days(*wrong(*counts[:n]))) for n in range(1, 27)]
    failed = [result.status == "fail" for result in found]
    assert failed == sim.alarms([tested.call_args.args[2]])[0].tolist()
    assert any(failed) and not failed[-1]


@pytest.mark.parametrize("history", [3, 400])
def test_a_failure_names_its_first_window_after_any_history(history):
    found = judged("accuracy >= 0.9", days(*wrong(*[40] * history, *[60] * 14)))
    assert (found.status, found.value, found.rows) == ("fail", pytest.approx(0.88), 7000)
    assert found.note == "missed since 2027-02-24: this is the mean of 14 windows"


def test_one_small_miss_warns_and_one_great_miss_fails():
    small, great = (judged("accuracy >= 0.9", days(*wrong(*[40] * 30, n))) for n in (60, 120))
    assert (small.status, small.severity) == ("inconclusive", "warn")
    assert (great.status, great.severity) == ("fail", "error")


def test_a_higher_confidence_takes_more_windows():
    data = days(*wrong(*[60] * 12))
    found = [judged("accuracy >= 0.9", data, confidence=c).status for c in (0.95, 0.9999)]
    assert found == ["fail", "inconclusive"]


def test_the_noise_of_a_small_reference_does_not_add_up():
    data = days(*wrong(*[60] * 100))
    small, large = (days(*wrong(rows // 10, rows=rows)) for rows in (200, 50_000))
    assert not judged("accuracy >= reference", data, small).closes_gate
    assert judged("accuracy >= reference", data, large).status == "fail"
    assert judged("accuracy >= reference - 0.03", data, large).status == "pass"


def test_a_reference_without_an_interval_passes_nothing():
    found = judged("mae <= reference", days(*errors(1, 20)), days([5.0]))
    assert found.closes_gate and "no interval" in found.reason


@pytest.mark.parametrize(
    "bad",
    [errors(3, 5), [np.full(50, 5.0)] * 5, [np.array([9.0])] * 8, errors(9, 8, rows=2)],
    ids=["noisy", "constant", "one row each", "two rows each"],
)
def test_a_miss_outlasts_a_good_day(bad):
    assert judged("mae <= 1", days(*errors(1, 20), *bad, *errors(1.2, 1))).status == "fail"


def test_windows_whose_noise_is_unknown_hide_no_miss():
    found = judged("mae <= 1", days(*[np.array([9.0])] * 5, *errors(1, 1)))
    assert found.closes_gate and found.reason.startswith("in 2027-03-08, no interval")


def test_a_cluster_for_each_window_gives_no_interval():
    assert judged("accuracy >= 0.9", days(*wrong(1, 1, 1)), columns={"cluster": "day"}).closes_gate


@pytest.mark.parametrize("spoilt", [np.inf, np.nan])
def test_spoiling_the_bad_windows_keeps_the_gate_closed(spoilt):
    bad = [np.append(day, spoilt) for day in errors(3, 5)]
    found = judged("mae <= 1", days(*errors(1, 10), *bad, *errors(1, 1)))
    assert found.closes_gate and found.reason.startswith("in 2027-03-08")


def test_an_undefined_window_closes_the_gate_unless_it_is_skipped():
    data = days(*[np.array([0, 1] * 20)] * 5)
    data["y_true"] = data["y_pred"] * (data["day"] != LAST_DAY - 2)
    assert "in 2027-03-07, recall is undefined" in judged("recall >= 0.5", data).reason
    assert judged("recall >= 0.5", data, skip_below=1).status == "pass"


def test_one_wild_row_neither_fails_the_rule_nor_blunts_it():
    wild = [np.append(errors(1, 1)[0], 1e6)]
    before = [*errors(1, 40), *wild]
    assert not judged("mae <= 1", days(*before)).closes_gate
    assert judged("mae <= 1", days(*before, *errors(1, 3), *errors(2, 6))).status == "fail"


@pytest.mark.parametrize(("count", "status"), [(10, "skipped"), (200, "fail")])
def test_a_slice_without_recent_rows_does_not_pass(count, status):
    live, dead = days(*wrong(*[10] * 20), g="a"), days(*wrong(count), last=LAST_DAY - 13, g="b")
    found = judged("accuracy >= 0.9", joined(live, dead), by="g", last="20d")
    assert [result.status for result in found] == ["pass", status]
