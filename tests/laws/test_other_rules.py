"""Rules that share a file, and so could share a decision, leave each other alone."""

import pytest

import modelcheck

LABELS = {"y_true": [*"aabbcc"], "y_pred": [*"abbbcc"], "kept": [1, 1, 1, 1, 0, 0]}
TAGS = {"y_true": [["a"], ["b"], [*"cde"]], "y_pred": [["a"], ["a"], ["c"]], "kept": [1, 1, 0]}


def alone_and_beside(rule, other, data, **keys):
    return (
        modelcheck.evaluate(rules, data, **keys).suites[0].rules[0].results
        for rules in ([rule], [rule, other])
    )


@pytest.mark.parametrize(
    ("rule", "data"),
    [
        ("recall(label=each) >= 0.5", LABELS),
        ("recall >= 0.5", LABELS),
        ({"check": "rows >= 1", "by": "y_true"}, LABELS),
        ("hamming_loss <= 0.2", TAGS),
    ],
)
def test_a_rule_that_turns_off_the_top_level_where(rule, data):
    other = {"check": "rows >= 1", "where": "none"}
    alone, beside = alone_and_beside(rule, other, data, where="kept = 1", positive="a")
    assert alone == beside


def test_a_rule_that_reads_the_baselines_table():
    """That table alone tells the shop of a row that the model left out."""
    alone, beside = alone_and_beside(
        {"check": "accuracy >= 0.9", "where": "shop = 'a'"},
        "accuracy >= baseline",
        {"id": [1, 2], "y_pred": [1, 0], "shop": [*"aa"]},
        targets={"id": [1, 2, 3], "y_true": [1, 0, 1]},
        baseline={"data": {"id": [1, 2, 3], "y_pred": [1, 0, 0], "shop": [*"aab"]}},
        columns={"id": "id"},
    )
    assert alone == beside
