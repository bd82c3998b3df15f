"""Users' own metrics work like the built-in ones."""

from functools import partial

import numpy as np
import polars as pl
import pytest
from catalogue import KINDS
from checking import cut_small, only, pairs, refused, results, scratch_catalogue, value  # noqa: F401
from pytest import approx

import modelcheck

pytestmark = pytest.mark.usefixtures("scratch_catalogue")
own = modelcheck.evaluator(better="lower", name="own")
WEIGHTED = {"columns": {"weight": "w"}}


def given(data, **keys):
    """The target and the prediction that an evaluator gets."""
    seen = []
    own(lambda target, prediction: seen.extend([target, prediction]) or 0)
    value("own", data, keys=keys)
    return seen


@pytest.mark.parametrize(
    ("data", "keys", "expected"),
    [
        (pairs(np.uint8([3, 200]), np.float32([0.5, 2])), {}, [[3, 200], [0.5, 2]]),
        (pairs("no yes", [True, True]), {}, [[0, 1], [1, 1]]),
        (pairs([-1, 1], [1, -1]), {}, [[0, 1], [1, 0]]),
        (pairs([0, 1], [0, 0]), {"positive": 0}, [[1, 0], [1, 1]]),
        (pairs("ant zebra", "ANT ANT"), {"positive": "ant"}, [[1, 0], [1, 1]]),
        (pairs([0, 1], None, y_score=[0.4, 0.3]), {"cutoff": 0.4}, [[0, 1], [1, 0]]),
        (pairs([0, 1], [0.25, 0.5]), {}, [[0, 1], [0.25, 0.5]]),
    ],
)
def test_what_an_evaluator_is_given(data, keys, expected):
    found = given(data, **keys)
    assert [one.tolist() for one in found] == expected
    assert {one.dtype for one in found} == {np.dtype(float)}


def test_what_it_is_given_does_not_depend_on_the_other_evaluators():
    own(lambda target: target.mean())
    modelcheck.evaluator(better="lower", name="other")(lambda target, prediction: 0)
    data = pairs([-1, 1], [0.5, 0.25])
    beside = modelcheck.evaluate(["own >= 0", "other >= 0"], data).results[0]
    assert beside.value == value("own", data)


def test_many_labels_arrive_as_text_and_two_need_a_positive():
    assert given(pairs("a b c", "A A c"))[1].tolist() == ["a", "a", "c"]
    with refused("positive"):
        given(pairs("a b", "a b"))


def test_parameters_come_from_the_check():
    own(lambda target, prediction, *, power=1.0: (abs(target - prediction) ** power).max())
    found = [value(text, pairs([0, 5], [3, 5])) for text in ("own", "own(2)", "OWN(power=3)")]
    assert found == [3, 9, 27]
    with refused("powr", "power"):
        value("own(powr=2)", pairs([0], [3]))


def declare_function():
    own(lambda target, prediction, weight: np.average(abs(prediction - target), weights=weight))


def declare_sums():
    @modelcheck.metric(
        modelcheck.Sums({"total": lambda error: abs(error)}), better="lower", bounds=(0, np.inf)
    )
    def own(total, weight):
        return total / weight


@pytest.mark.parametrize("declare", [declare_function, declare_sums])
@pytest.mark.parametrize(
    "check", ["{} <= 1.5", "{} <= baseline", "{} <= overall", "{} <= reference", "gap({}) <= 0.9"]
)
def test_it_works_like_the_built_in_metric_that_it_copies(declare, check, monkeypatch):
    declare()
    cut_small(monkeypatch, 64)
    kind = KINDS[4]
    keys = WEIGHTED | {"baseline": {"columns": {"prediction": "high"}}, "reference": kind.table(1)}
    mine, theirs = (
        results(check.format(name), kind.table(), keys=keys, by="group", confidence=0.9)
        for name in ("own", "mae")
    )
    for one, other in zip(mine, theirs, strict=True):
        assert (one.value, one.compared_to, one.rows) == approx(
            (other.value, other.compared_to, other.rows)
        )
        assert one.interval == approx(other.interval, abs=0.1)


def test_one_that_takes_no_weight_refuses_a_weighted_table():
    own(lambda target: 0)
    with refused("'own'", "weight"):
        value("own", pairs([1], [1], w=[2]), keys=WEIGHTED)


@pytest.mark.parametrize("returned", [None, np.nan, -np.inf, np.ma.masked])
def test_no_finite_number_is_undefined(returned):
    own(lambda target: returned)
    assert only("own <= 1", pairs([1], [1])).status == "inconclusive"


@pytest.mark.parametrize("returned", ["0", [0], np.zeros(2), 1j])
def test_anything_but_a_number_is_an_error(returned):
    own(lambda target: returned)
    with refused("'own'", "one number"):
        value("own", pairs([1], [1]))


@pytest.mark.parametrize("excuse", [{}, {"severity": "warn"}])
def test_one_that_raises_is_an_error(excuse):
    own(lambda target: 1 // 0)
    with refused("'own'", "ZeroDivisionError"):
        value("own", pairs([1], [1]), **excuse)


@pytest.mark.parametrize("where", ["term", "formula"])
def test_a_declared_metric_that_raises_is_an_error_that_names_it(where):
    tally = modelcheck.Sums({"total": lambda error: error * (1 // (where != "term"))})
    modelcheck.metric(tally, better="lower", name="own")(lambda total: 1 // 0)
    with refused("own", "ZeroDivisionError"):
        value("own", pairs([1], [1]))


@pytest.mark.parametrize("by", [{}, {"by": "shop"}])
@pytest.mark.parametrize("how", ["terms", "largest"])
def test_a_term_without_a_value_in_one_row_is_undefined(by, how):
    tally = modelcheck.Sums(**{how: {"total": lambda target: np.log(target)}})
    modelcheck.metric(tally, better="lower", name="own")(lambda total: total)
    found = results("own <= 9", pairs([-1, 2, 2], None, shop="a a b"), **by)
    assert found[0].status == "inconclusive"


def test_it_never_sees_a_missing_value_or_an_empty_slice():
    own(lambda target, prediction: float(np.isfinite(prediction).all() / len(target)))
    data = pairs([2, 3, 4], [2, None, None], shop="a a b")
    assert [one.value for one in results("own <= 1", data, by="shop", allow_missing="100%")] == [
        1,
        None,
    ]


def test_it_cannot_change_the_table():
    own(lambda target, prediction: prediction.fill(2) or 0)
    data = pairs(np.array([2.0, 2.0]), np.array([5.0, 5.0]))
    assert modelcheck.evaluate(["own <= 0", "mae <= 0"], data).results[1].value == 3
    assert data["y_pred"].tolist() == [5, 5]


@pytest.mark.parametrize(
    ("name", "function", "words"),
    [
        ("own", lambda traget: 0, "'target'"),
        ("own", lambda *, power: 0, "no column"),
        ("Recall", lambda target: 0, "built-in"),
        ("gap", lambda target: 0, "another name"),
    ],
)
def test_a_bad_one_is_refused_when_it_registers(name, function, words):
    with refused(words):
        modelcheck.evaluator(better="lower", name=name)(function)


def test_two_with_one_signature_keep_their_own_values():
    for name, number in (("first", 1), ("second", 2)):
        modelcheck.evaluator(better="lower", name=name)(lambda target, *, n=number: n)
    modelcheck.evaluator(better="lower", name="third")(lambda target, *, n=1: 3)
    report = modelcheck.evaluate(["first >= 0", "second >= 0", "third >= 0"], pairs([5], [5]))
    assert [result.value for result in report.results] == [1, 2, 3]


@pytest.mark.parametrize(
    "annotation", [modelcheck.Column, modelcheck.Column | None, "modelcheck.Column"]
)
def test_a_parameter_may_name_a_column(annotation):
    @own
    def lost(target, prediction, *, amount: annotation):
        return amount[(target == 1) & (prediction == 0)].sum()

    data = pairs([1, 1, 0, 1], [0, 1, 0, 0], price=[30, 500, 7, 4], shop="a a b b")
    assert [result.value for result in results("own(amount=price) >= 0", data, by="shop")] == [
        30,
        4,
    ]
    with refused("'prize'"):
        value("own(prize)", data)
    assert only("own(price) >= 0", data | {"price": [30, None, 7, 4]}).status == "inconclusive"


def test_a_column_of_codes_arrives_as_text_and_is_shared_with_the_baseline():
    @own
    def agents_missed(target, prediction, *, agent: modelcheck.Column):
        return sum(agent[target != prediction] == "007")

    data = pairs([1, 1, 0], [0, 1, 1], id=[1, 2, 3], code="007 007 7")
    keys = {"columns": {"id": "id"}, "baseline": {"data": {"id": [1, 2, 3], "y_pred": [0, 0, 0]}}}
    result = only("own(code) <= baseline", data, keys=keys)
    assert (result.value, result.compared_to) == (1, 2)


def test_a_role_annotated_str_gets_the_cells_as_they_are():
    seen = []

    @own
    def spy(target: str, prediction: "str"):
        seen.extend([target.tolist(), prediction.tolist()])

    value("own", pairs(["007", " Yes", "NA"], ["7", "1", "1.0"]))
    assert seen == [["007", " Yes", "NA"], ["7", "1", "1.0"]]


@pytest.mark.parametrize("labels", [["zebu", "ant", "moth"], [30, 10, 20]])
def test_labels_come_in_the_order_of_the_score_columns(labels):
    seen = []
    own(lambda target, score, labels: seen.extend([target.tolist(), score.tolist(), labels]))
    scores = [[0.7, 0.2, 0.1], [0.1, 0.6, 0.3], [0, 0, 1]]
    value("own", {"y_true": labels, "y_score": np.array(scores)}, keys={"labels": labels})
    assert seen == [labels, scores, labels]


@pytest.mark.parametrize("score", ["y_score", "p_{label}", {0: "p_0", 1: "p_1", 2: "p_2"}])
def test_numbered_classes_with_a_score_each_need_no_list_of_labels(score):
    own(lambda target, score: (score.argmax(axis=1) != target).mean())
    scores = np.eye(3)[[0, 1, 2, 0]]
    data = {"y_true": [0, 1, 2, 2], "y_score": scores, **{f"p_{n}": scores[:, n] for n in range(3)}}
    assert value("own", data, keys={"columns": {"score": score}}) == 0.25


def test_of_two_labels_the_positive_is_code_1_and_comes_last():
    seen = []
    own(lambda target, score, labels: seen.extend([target.tolist(), score.tolist(), labels]))
    data = {"y_true": ["spam", "ham"], "y_score": np.array([[0.9, 0.1], [0.2, 0.8]])}
    value("own", data, keys={"labels": ["spam", "ham"], "positive": "spam"})
    assert seen == [[1, 0], [[0.1, 0.9], [0.8, 0.2]], ["ham", "spam"]]


of_each_row = modelcheck.evaluator(better="lower", name="own", per_row=True, bounds=(0, np.inf))


@pytest.mark.parametrize("check", ["{} <= 1.5", "{} <= baseline", "{} <= overall"])
def test_a_function_of_one_row_has_the_closed_interval_of_its_mean(check, monkeypatch):
    of_each_row(lambda target, prediction: abs(prediction - target))
    cut_small(monkeypatch, 64)
    table = KINDS[4].table().with_columns(customer=pl.col("id") % 37)
    keys = {
        "columns": {"weight": "w", "cluster": "customer"},
        "baseline": {"columns": {"prediction": "high"}},
    }
    mine, theirs = (
        [
            figure
            for result in results(check.format(name), table, keys=keys, by="group", confidence=0.9)
            for figure in (result.value, *result.interval, *(result.difference_interval or ()))
        ]
        for name in ("own", "mae")
    )
    assert mine == approx(theirs)


def test_it_is_called_once_for_a_row_however_many_rules_use_it():
    calls = []

    @of_each_row
    def spy(target: str):
        calls.append(target)
        return len(target)

    data = {"y_true": [f"t{n}" for n in range(40)], "shop": [0, 1] * 20, "c": [*range(10)] * 4}
    rules = [
        "own <= 1",
        {"check": "own <= overall", "by": "shop"},
        {"check": "own <= 5", "where": "shop = 1"},
    ]
    modelcheck.evaluate(rules, data, confidence=0.9, columns={"cluster": "c"}).render("html")
    assert sorted(calls) == sorted(data["y_true"])


def test_a_row_without_a_value_is_never_left_out_of_the_mean():
    of_each_row(lambda target: None if target > 5 else 0)
    assert only("own <= 1", pairs([2, 9], None)).status == "inconclusive"


def test_a_row_outside_the_bounds_is_an_error():
    of_each_row(lambda target: target)
    with refused("'own'", "-2", "bounds"):
        value("own", pairs([-2, 9], None))


def test_closures_partials_and_objects_each_keep_their_own_values():
    def times(factor):
        return lambda target: target * factor

    class Judge:
        def __call__(self, target):
            return target * 4

    thrice = partial(lambda target, *, factor: target * factor, factor=3)
    for name, function in zip("abcd", [times(1), times(2), thrice, Judge()], strict=True):
        modelcheck.evaluator(better="lower", name=name, per_row=True)(function)
    report = modelcheck.evaluate([f"{name} >= 0" for name in "abcd"], pairs([5], None))
    assert [result.value for result in report.results] == [5, 10, 15, 20]


@pytest.mark.parametrize(
    "size",
    [abs, np.abs, lambda x: np.maximum(x, -x), lambda x: np.array([abs(float(n)) for n in x])],
)
def test_a_formula_need_not_be_smooth_to_get_the_right_interval(size):
    tally = modelcheck.Sums({"total": lambda error: error})
    modelcheck.metric(tally, better="lower", name="own")(lambda total, weight: size(total) / weight)
    table = KINDS[4].table()
    mine, theirs = (only(f"{name} <= 1", table, confidence=0.9) for name in ("own", "bias"))
    assert theirs.interval[0] > 0
    assert mine.interval == approx(theirs.interval, rel=1e-6)


def test_a_family_is_only_a_heading_and_drops_no_weight():
    tally = modelcheck.Sums({"total": lambda error: error})
    declare = modelcheck.metric(tally, better="lower", name="own", family="Data")
    declare(lambda total, weight: total / weight)
    assert value("own", pairs([0, 0], [0, 10], w=[1, 9]), keys=WEIGHTED) == 9
