"""Many labels, slices and waivers cost in proportion, or are refused before any work."""

import sys
import tracemalloc

import numpy as np
import pytest
from checking import refused, results


def labelled(labels, slices, rows=100_000):
    random = np.random.default_rng(0)
    target = random.integers(labels, size=rows)
    prediction = np.where(random.random(rows) < 0.8, target, random.integers(labels, size=rows))
    return {"y_true": target, "y_pred": prediction, "shop": np.arange(rows) % slices}


@pytest.fixture
def peak_megabytes():
    """That of Python and NumPy, which hold all the counts."""
    tracemalloc.start()
    yield lambda: tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()


@pytest.mark.parametrize("slices", [5_000, 20_000])
@pytest.mark.parametrize("options", [{}, {"confidence": 0.9}], ids=["plain", "with intervals"])
def test_accuracy_takes_no_room_for_each_label_in_each_slice(slices, options, peak_megabytes):
    data = labelled(5_000, slices)
    found = results("accuracy >= 0.5", data, by="shop", **options)
    assert peak_megabytes() < 100  # one count for each would take 200 MB, or 800
    hits = (data["y_true"] == data["y_pred"]).reshape(-1, slices)
    assert [result.value for result in found] == pytest.approx(hits.mean(axis=0))


@pytest.mark.parametrize(
    ("metric", "labels", "slices", "limit"),
    [
        ("recall(label=each)", 2_000, 1_000, "1,000,000"),
        ("f1(average=macro)", 5_000, 20_000, "25,"),
    ],
)
def test_too_many_labels_by_slices_are_refused_at_once(
    metric, labels, slices, limit, peak_megabytes
):
    with refused(limit, "coarser"):
        results(f"{metric} >= 0.5", labelled(labels, slices), by="shop")
    assert peak_megabytes() < 100


def calls_made(function):
    """How many Python and C functions this thread calls, as a measure of its work."""
    count = 0

    def tick(*_):
        nonlocal count
        count += 1

    sys.setprofile(tick)
    try:
        function()
    finally:
        sys.setprofile(None)
    return count


@pytest.mark.parametrize(
    ("option", "entry"),
    [("waive", {"until": "2030-01-01", "reason": "new"}), ("limits", {"limit": 0})],
)
def test_the_work_of_an_entry_for_each_slice_is_linear(option, entry):
    def check(shops):
        data = {"y_true": [1] * shops, "y_pred": [0] * shops, "shop": [*range(shops)]}
        entries = [entry | {"slice": {"shop": shop}} for shop in range(shops)]
        found = results("accuracy >= 0.5", data, by="shop", **{option: entries})
        assert not any(result.closes_gate for result in found)

    check(2)  # imports are work too
    few, many = (calls_made(lambda shops=shops: check(shops)) for shops in (100, 1_000))
    assert many < 11 * few
