"""`for_each` gives each column the results that a rule of its own would."""

import pytest
from checking import refused, results, statuses

import modelcheck

DATA = {
    "f1": [1.0, 2.0, 3.0, 4.0],
    "F2": [1.0, None, -3.0, 4.0],
    "f 3": [0.0, 5.0, 5.0, -1.0],
    "price [EUR]": [9.0, 8.0, 7.0, 6.0],
    "shop": [*"aabb"],
}
COLUMNS = ["f1", "F2", "f 3"]


def columns(patterns, **options):
    return [*statuses("missing_rate(each) <= 0", DATA, for_each=patterns, **options)]


def test_names_and_patterns_match_in_any_case_and_each_column_once():
    assert columns(["f*", "F1", "shop"]) == [*COLUMNS, "shop"]
    assert columns(["*"], **{"except": ["f?", "shop"]}) == ["f 3", "price [EUR]"]
    assert columns(["price [EUR]"]) == ["price [EUR]"]


@pytest.mark.parametrize(
    "check",
    [
        "missing_rate(each) <= 0",
        "mean(each) >= 2",
        "quantile(each, 0.5) >= reference",
        "share(each > 0 AND shop <> 'each') >= 1",
        "duplicate_rate(shop, each) <= 0",
        "psi(each) <= 0.2",
        "gap(max(each)) <= 1",
    ],
)
def test_each_column_gets_what_a_rule_of_its_own_gets(check):
    reference = {name: cells[::-1] for name, cells in DATA.items()}
    options = {"by": "shop", "where": "f1 < 9", "keys": {"reference": reference}}
    together = results(check, DATA, for_each=["f*"], **options)
    alone = [
        result._replace(rule=check, slice={"column": column, **result.slice})
        for column in COLUMNS
        for result in results(check.replace("each", f'"{column}"', 1), DATA, **options)
    ]
    assert together == alone


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"for_each": ["f*", "g*"]}, "'g*', which matches no column"),
        ({"for_each": ["f1", "f9"]}, "no column 'f9'"),
        ({"for_each": ["f*"], "except": ["*"]}, "leaves none"),
    ],
)
def test_a_name_that_finds_nothing_is_an_error(options, words):
    with refused(words):
        results("missing_rate(each) <= 0", DATA, **options)


def test_a_column_of_text_breaks_its_own_result_alone():
    with refused("shop") as raised:
        results("min(each) >= 0", DATA, for_each=["f1", "shop", "f 3"])
    found = {result.slice["column"]: result.status for result in raised.value.report.results}
    assert found == {"f1": "pass", "shop": "inconclusive", "f 3": "fail"}


@pytest.mark.parametrize("options", [{}, {"allow_failing": "90%"}])
def test_a_feature_that_only_one_table_has_closes_the_gate(options):
    data, reference = {"f1": [1, 2], "f2": [1, 2]}, {"f1": [1, 2], "f3": [1, 2]}
    rule = {"check": "psi(each) <= 0.2", "for_each": ["f*"], **options}
    found = modelcheck.evaluate(rule, data, reference=reference).results
    assert {result.slice["column"]: result.reason for result in found if result.closes_gate} == {
        "f2": "only `data` has this column",
        "f3": "only `reference` has this column",
    }


def test_derived_columns_match_too():
    keys = {"derive": {"f_ratio": "f1 / 2"}}
    assert columns(["f*"], keys=keys) == [*COLUMNS, "f_ratio"]


def test_allow_failing_is_a_share_of_the_columns():
    def passes(share):
        rule = {"check": "missing_rate(each) <= 0", "for_each": ["*"], "allow_failing": share}
        return modelcheck.evaluate(rule, DATA).passed

    assert (passes("19%"), passes("20%")) == (False, True)
