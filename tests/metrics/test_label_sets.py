"""Rows with several labels: as lists, cells of text, matrices, and scores with a cutoff."""

import json
from itertools import compress

import numpy as np
import pandas as pd
import polars as pl
import pytest
from checking import cut_small, only, pairs, refused, results, value
from pytest import approx
from scipy import sparse
from sklearn import metrics as sk

NAMES = ["zebu", "ant", "moth"]  # not in their sorted order
RANDOM = np.random.default_rng(0)
TRUE = RANDOM.random((90, 3)) < [0.5, 0.2, 0.35]
SCORES = (RANDOM.random((90, 3)) + TRUE * 0.6).round(1) / 1.6
PREDICTED = SCORES >= 0.5
LISTED = {"labels": NAMES}


def as_lists(matrix, spelt=list):
    return [spelt(list(compress(NAMES, row))) for row in matrix]


@pytest.mark.parametrize(
    "form",
    [
        lambda matrix: matrix,
        lambda matrix: matrix * 1.0,
        lambda matrix: (matrix * 1).tolist(),
        lambda matrix: pd.DataFrame(matrix * 1),
        sparse.csr_array,
        as_lists,
        lambda matrix: as_lists(matrix, set),
        lambda matrix: as_lists(matrix, lambda tags: tags * 2),
        lambda matrix: as_lists(matrix, repr),
        lambda matrix: as_lists(matrix, json.dumps),
    ],
)
def test_every_form_gives_each_label_its_own_value(form):
    found = results("recall(label=each) >= 0", pairs(form(TRUE), form(PREDICTED)), keys=LISTED)
    expected = dict(zip(NAMES, sk.recall_score(TRUE, PREDICTED, average=None), strict=True))
    assert {result.slice["label"]: result.value for result in found} == approx(expected)


@pytest.mark.parametrize(
    ("data", "keys"),
    [
        ({"y_true": TRUE, "y_score": SCORES}, {}),
        ({"y_true": as_lists(TRUE), "y_score": SCORES}, LISTED),
        (
            {"y_true": as_lists(TRUE), **{f"p_{x}": SCORES[:, n] for n, x in enumerate(NAMES)}},
            {"columns": {"score": "p_{label}"}},
        ),
    ],
)
@pytest.mark.parametrize("average", ["macro", "micro", "weighted"])
def test_each_label_has_a_score_that_a_cutoff_is_applied_to(data, keys, average, monkeypatch):
    cut_small(monkeypatch, 32)
    for metric, expected in {
        "f1": sk.f1_score(TRUE, PREDICTED, average=average),
        "roc_auc": sk.roc_auc_score(TRUE, SCORES, average=average),
        "average_precision": sk.average_precision_score(TRUE, SCORES, average=average),
    }.items():
        check = f"{metric}(average={average}) >= 0"
        result = only(check, data, keys=keys | {"cutoff": 0.5}, confidence=0.9)
        assert result.value == approx(expected)
        assert result.interval[0] < expected < result.interval[1]


def test_a_tag_that_only_a_score_column_has_is_a_false_alarm():
    data = {"y_true": [["a"], ["b"]], "p_a": [1, 0], "p_b": [0, 1], "p_junk": [1, 1]}
    keys = {"columns": {"score": "p_{label}"}, "cutoff": 0.5}
    assert value("precision(average=micro)", data, keys=keys) == 0.5


def test_of_two_tags_neither_score_follows_from_the_other():
    keys = {"columns": {"score": "p_{label}"}, "cutoff": 0.5}
    with refused("'b'", "no score column"):
        value("accuracy", {"y_true": [["a"], ["b"]], "p_a": [1, 0]}, keys=keys)


@pytest.mark.parametrize(
    ("data", "keys"),
    [
        (pairs([["a"], ["b"]], [["a"], None]), {}),
        (pairs([["a"], ["b"]], [["a"], ["b", None]]), {}),
        ({"y_true": np.eye(2), "y_score": np.array([[1, 0], [np.nan, 1]])}, {"cutoff": 0.5}),
    ],
)
def test_no_list_or_a_hole_in_one_is_missing(data, keys):
    assert only("accuracy >= 0", data, keys=keys).status == "inconclusive"


def test_a_junk_tag_never_lowers_the_hamming_loss():
    targets = [["a"], ["b"], ["a", "b"]]
    assert value("hamming_loss", pairs(targets, [["a"], [], ["a"]])) == approx(2 / 6)
    assert value("hamming_loss", pairs(targets, [["a", "junk"], [], ["a"]])) == approx(3 / 6)
    assert value("hamming_loss", pairs(targets, [["a"], [], ["a"]]), keys={"labels": [*"abc"]}) == (
        approx(2 / 9)
    )


def test_without_any_label_the_hamming_loss_is_undefined():
    assert "`labels`" in only("hamming_loss <= 0.5", pairs([[], []], [[], []])).reason


def test_a_tagger_that_tags_nothing_scores_nothing():
    data = pairs([[]] * 9 + [["a", "b"]], [[]] * 10)
    for average in ("micro", "macro", "samples"):
        assert value(f"f1(average={average})", data) == 0


def test_a_flip_needs_no_target():
    keys = {"baseline": {"columns": {"prediction": "y_old"}}}
    assert value("flip_rate", pairs(None, "a b", y_old="a c"), keys=keys) == 0.5


def test_a_flip_is_any_change_to_the_set():
    data = pl.DataFrame(
        {
            "y_true": [["a", "b"], ["a"], ["a"], []],
            "y_old": [["b", "a"], ["a"], [], []],
            "y_pred": [["a", "b"], ["a", "b"], ["a"], []],
        }
    )
    keys = {"baseline": {"columns": {"prediction": "y_old"}}}
    assert value("flip_rate", data, keys=keys) == 0.5
    assert value("negative_flip_rate", data, keys=keys) == 0.25


@pytest.mark.parametrize(
    ("metric", "data", "keys", "words"),
    [
        ("accuracy", pairs([["a"], "b"], [["a"], ["b"]]), {}, ["'y_true'", "mixes lists"]),
        ("accuracy", pairs([["a"], ["b"]], ['["a"]', "b"]), {}, ["'y_pred'", "mixes lists"]),
        ("accuracy", pairs(["a", "b"], [["a"], ["b"]]), {}, ["'y_true'", "one label a row"]),
        ("accuracy", pairs(TRUE.argmax(1), SCORES), {}, ["`score`", "cutoff: top"]),
        ("accuracy", pairs(TRUE, SCORES), {}, ["fractions", "`cutoff`"]),
        ("accuracy", pairs(TRUE, PREDICTED), {"labels": [*"ab"]}, ["3 columns", "lists 2"]),
        ("accuracy", pairs(TRUE, PREDICTED[:, :2]), {}, ["3 columns", "'y_pred' has 2"]),
        ("accuracy", {"y_true": TRUE, "y_score": SCORES}, {"cutoff": "top"}, ["Give a number"]),
        ("accuracy", {"y_true": TRUE, "y_score": SCORES}, {"cutoff": 50}, ["another scale"]),
        ("f1", pairs(TRUE, PREDICTED), {}, ["list of labels", "average="]),
        ("mcc", pairs(TRUE, PREDICTED), {}, ["mcc takes one label a row"]),
        ("kappa(weights=linear)", pairs(TRUE, PREDICTED), {}, ["kappa takes one label a row"]),
        ("log_loss", {"y_true": TRUE, "y_score": SCORES}, {}, ["log_loss takes one label a row"]),
        ("f1(average=samples)", pairs("a b c", "a b c"), {}, ["list of labels"]),
    ],
)
def test_bad_input_is_told_its_cause(metric, data, keys, words):
    with refused(*words):
        value(metric, data, keys=keys)
