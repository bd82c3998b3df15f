"""The Tries family: its values beside a count of every draw, and its edges."""

import numpy as np
import polars as pl
import pytest
from answers import TRIES, tries
from catalogue import Columns
from checking import cut_small, only, refused, results, statuses, value
from pytest import approx

KEYS = {"columns": {"query": "task"}}
METRICS = ["pass_at", "pass_all"]


def outcomes(*tasks):
    numbers = [number for number, own in enumerate(tasks) for _ in own]
    return {"task": numbers, "passed": [outcome for own in tasks for outcome in own]}


@pytest.mark.parametrize("metric", TRIES)
def test_each_slice_has_the_mean_over_every_draw(metric, monkeypatch):
    cut_small(monkeypatch, 50)
    table = pl.DataFrame(tries(np.random.default_rng(0), 240))
    table = table.filter(pl.int_range(240) % 5 > 0).sample(fraction=1, shuffle=True, seed=0)
    found = results(f"{metric} >= 0", table, by="group", keys=KEYS)
    assert {result.slice["group"]: result.value for result in found} == {
        group: approx(TRIES[metric](Columns(own))) for (group,), own in table.group_by("group")
    }


def test_a_query_counts_once_however_many_tries_it_has():
    assert value("pass_at(passed, 1)", outcomes([1] * 98, [0, 0]), keys=KEYS) == 0.5


def test_thousands_of_tries_do_not_overflow():
    table = outcomes([1] + [0] * 3999)
    assert value("pass_at(passed, 2000)", table, keys=KEYS) == 0.5


def test_true_and_false_are_outcomes(tmp_path):
    (tmp_path / "tries.csv").write_text("task,passed\na,True\na,false\nb,TRUE\nb,true\n")
    assert value("pass_all(passed, 2)", tmp_path / "tries.csv", keys=KEYS) == 0.5
    assert value("pass_all(passed, 2)", outcomes([True, False], [True, True]), keys=KEYS) == 0.5


@pytest.mark.parametrize("metric", METRICS)
def test_a_query_with_too_few_tries_leaves_its_slice_undefined(metric):
    table = outcomes([1, 1], [1, 1], [1]) | {"topic": [*"aabbb"]}
    check = f"{metric}(passed, 2) >= 0"
    assert "fewer than k tries" in only(check, table, keys=KEYS).reason
    assert statuses(check, table, keys=KEYS, by="topic") == {"a": "pass", "b": "inconclusive"}


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("outcome", [0.5, 0.999, 2.0, -1.0, np.inf, np.nan, None])
def test_nothing_but_a_pass_or_a_fail_is_an_outcome(metric, outcome):
    table = outcomes([1.0, 1.0], [1.0, outcome])
    assert only(f"{metric}(passed, 1) >= 0", table, keys=KEYS).status == "inconclusive"


def test_a_word_is_not_an_outcome():
    with refused("passed", "timeout"):
        value("pass_at(passed, 1)", outcomes(["1", "timeout"]), keys=KEYS)


def test_the_intervals_unit_is_the_query():
    def ends(repeats):
        table = outcomes(*([number % 2] * repeats for number in range(40)))
        return only("pass_at(passed, 1) >= 0", table, keys=KEYS, confidence=0.95).interval

    assert ends(50) == ends(1)


def test_weights_are_refused():
    table = outcomes([1, 0]) | {"w": [1, 2]}
    with refused("weight"):
        value("pass_at(passed, 1)", table, keys={"columns": {"query": "task", "weight": "w"}})
