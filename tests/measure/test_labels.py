"""Which spellings are one label, which label is positive, and which cells are no label."""

import numpy as np
import pytest
from checking import only, pairs, refused, results, statuses, value
from pytest import approx

import modelcheck


@pytest.mark.parametrize(
    "predictions",
    [
        *(["1", "0", "0"], ["1.0", "0.0", "0"], ["TRUE", "False", "no"], [" Yes ", "NO", "0.0"]),
        *([True, False, False], [1.0, 0.0, -0.0], np.array([1, 0, 0], np.uint8)),
    ],
)
@pytest.mark.parametrize("keys", [{}, {"labels": ["no", "yes"]}, {"positive": "True"}])
def test_the_spellings_of_0_and_1(predictions, keys):
    assert value("recall", pairs("yes 1 false", predictions), keys=keys) == 0.5


@pytest.mark.parametrize(
    ("targets", "predictions"),
    [("Cat Dog", ["cAT ", " dog"]), ("02 3", [2.0, 3.0]), ("1E1 -4", "10.0 -04"), ("É ß", "é ss")],
)
def test_labels_match_across_columns_whatever_their_spelling(targets, predictions):
    assert value("accuracy", pairs(targets, predictions)) == 1


def test_long_numbers_are_not_rounded_into_one_label():
    big = 2**60
    assert value("accuracy", pairs([big, big + 1], [big + 1, big])) == 0
    long = "1" * 40
    assert value("accuracy", pairs(f"{long}1 {long}2", f"{long}2 {long}1")) == 0


@pytest.mark.parametrize(("one", "other"), [("a", "A"), ("01", "1"), ("2", "2.00e0")])
@pytest.mark.parametrize("swap", [False, True])
def test_two_spellings_in_one_column_are_an_error_that_labels_resolves(one, other, swap):
    columns = [f"{one} {other} z", f"{one} {one} z"]
    data = pairs(*columns[:: -1 if swap else 1])
    with refused(repr(one), repr(other), "labels"):
        value("accuracy", data)
    assert value("accuracy", data, keys={"labels": [one, other, "z"]}) == approx(2 / 3)


@pytest.mark.parametrize("data", [pairs("cat dog", "cat Dog"), pairs("cat Dog", "cat dog")])
def test_listed_labels_match_exactly(data):
    with refused("'Dog'", "labels"):
        value("accuracy", data, keys={"labels": ["cat", "dog"]})


def test_a_listed_label_that_no_row_has_is_undefined():
    keys = {"labels": ["a", "b", "c"]}
    found = statuses("recall(label=each) >= 1", pairs("a b", "a b"), keys=keys)
    assert found == {"a": "pass", "b": "pass", "c": "inconclusive"}
    assert value("recall(average=macro)", pairs("a b", "a b"), keys=keys) == 1


@pytest.mark.parametrize(
    ("data", "positive"), [(pairs("-1 1", "1 1"), "1"), (pairs("0 0", "0 0"), "1")]
)
def test_one_is_positive_without_saying(data, positive):
    assert modelcheck.evaluate("fn <= 0", data).suites[0].positive == positive


@pytest.mark.parametrize("labels", ["ham spam", "1 2", "0 2", "-1 0", "y n", "spam spam"])
def test_any_other_positive_label_is_never_guessed(labels):
    data = pairs(labels, labels, y_score=[0.1, 0.9])
    assert value("accuracy", data) == 1
    for metric in ("recall", "roc_auc", "brier", "selection_rate"):
        with refused("positive"):
            value(metric, data)


@pytest.mark.parametrize(
    ("labels", "keys"),
    [("ham spam", {}), ("0 1", {}), ("0 0", {}), ("ham ham", {"labels": ["ham"]})],
)
def test_a_positive_label_that_occurs_nowhere_is_an_error(labels, keys):
    with refused("'span'", "nowhere"):
        value("fpr", pairs(labels, labels), keys={"positive": "span", **keys})


def test_a_table_may_hold_only_one_of_the_two_classes():
    keys = {"positive": "spam", "cutoff": 0.5}
    for label, metric in (("ham", "fpr"), ("spam", "recall")):
        data = {"y_true": [label] * 4, "y_score": [0.9, 0.1, 0.1, 0.1]}
        assert value(metric, data, keys=keys) == 0.25
    assert modelcheck.evaluate("fp <= 1", data, **keys).suites[0].positive == "spam"


@pytest.mark.parametrize("metric", ["precision", "fpr", "cost(fp=1, fn=1)", "tn"])
@pytest.mark.parametrize("data", [pairs("0 1 2", "0 1 1"), pairs("0 1 0", "0 1 -1")])
def test_a_stray_third_label_is_not_a_negative(metric, data):
    with refused("3 labels", "label=", "average="):
        value(metric, data, keys={"positive": 1})


def test_no_positive_label_is_reported_among_many():
    assert (
        modelcheck.evaluate("accuracy >= 0", pairs("a b c", "a b c"), positive="a")
        .suites[0]
        .positive
        is None
    )


def test_labels_are_settled_after_the_top_level_where_and_before_a_rules_own():
    data = pairs("0 1 2", "0 1 2", keep=[1, 1, 0])
    assert value("recall", data, keys={"where": "keep = 1"}) == 1
    with refused("3 labels"):
        value("recall", data, where="keep = 1")


def test_a_misspelt_label_in_a_check_is_an_error():
    with refused("'cta'", "'cat'"):
        value("fpr(label=cta)", pairs("cat dog eel", "cat dog eel"))
    assert value("recall(label=CAT)", pairs("cat dog eel", "cat eel eel")) == 1


@pytest.mark.parametrize(
    "data", [pairs("cat dog", "0 1"), pairs("2 2", "3 3"), pairs("0 0", "-1 -1")]
)
def test_columns_that_share_no_label_are_an_error(data):
    with refused("share no label", "y_true", "y_pred"):
        value("accuracy", data)


@pytest.mark.parametrize("data", [pairs("0 0", "1 1"), pairs("1 1", "-1 -1")])
def test_but_not_inside_the_usual_pairs(data):
    assert value("accuracy", data) == 0


@pytest.mark.parametrize("predictions", [[0.0, 0.75], "0 0.75", "0 0,75"])
def test_fractions_are_not_labels(predictions):
    with refused("score", "cutoff", "75"):
        value("accuracy", pairs([0, 1], predictions))


def test_fractions_may_be_listed_as_labels():
    assert value("accuracy", pairs([1.5, 2], [1.5, 1.5]), keys={"labels": ["1.5", "2"]}) == 0.5


def test_a_column_of_amounts_is_not_taken_for_labels():
    with refused("20,000 labels"):
        value("accuracy", pairs(np.arange(20_001), np.arange(20_001)))


@pytest.mark.parametrize("labels", [[0.0, 1.0], [1.0, 2.0, 3.0]])
def test_an_infinite_label_is_never_a_hit(labels):
    with refused("inf"):
        value("accuracy", pairs([*labels, np.inf], [*labels, np.inf]))


@pytest.mark.parametrize("word", ["NA", "N/A", "#N/A", "NaN", "null", "None", "-", "", "  "])
@pytest.mark.parametrize("labels", [["0", "1"], ["yes", "no"], ["2", "3"]])
def test_words_for_nothing_are_missing_among_numbers_and_truths(word, labels):
    for data in (
        pairs([*labels, word], labels + labels[:1]),
        pairs(labels + labels[:1], [*labels, word]),
    ):
        result = only("accuracy >= 0", data)
        assert (result.status, result.rows) == ("inconclusive", 2)


def test_such_a_word_among_text_is_missing_in_a_prediction_and_in_doubt_in_a_target():
    result = only("accuracy >= 0", pairs("EU US", "EU None"))
    assert (result.status, result.rows) == ("inconclusive", 1)
    for word in ("NA", "<NA>"):
        with refused(repr(word), "`labels`", "`missing: "):
            value("accuracy", pairs(f"EU {word} EU", f"EU EU {word}"))
    assert value("accuracy", pairs("EU NA EU", "EU EU NA"), keys={"missing": []}) == approx(1 / 3)
    assert value("accuracy", pairs("none some", "none some")) == 1
    for first in ("EU", "1"):
        data = pairs(f"{first} NA", f"{first} NA")
        assert only("accuracy >= 1", data, keys={"labels": [first, "NA"]}).rows == 2


def test_a_word_that_is_only_ever_missing_is_not_a_third_label():
    data = pairs("ham spam NA", "ham spam NA", keep=[1, 1, 1])
    for where in (None, "keep = 1"):
        keys = {"positive": "spam", "allow_missing": 0.5, "where": where, "missing": ["NA"]}
        assert only("recall >= 1", data, keys=keys).status == "pass"
    data = pairs("ham spam NA eel", "ham spam NA eel", keep=[1, 1, 1, 0])
    assert only("recall >= 1", data, keys=keys).status == "pass"


def test_a_missing_word_is_missing_among_listed_truths():
    result = only("accuracy >= 0", pairs("0 1 NA", "0 1 1"), keys={"labels": [0, 1]})
    assert (result.status, result.rows) == ("inconclusive", 2)


def test_a_rules_verdict_does_not_depend_on_a_baseline_that_it_never_reads():
    data = pairs("EU AS US", "EU EU US", old="EU NA US")
    baseline = {"columns": {"prediction": "old"}}
    alone = modelcheck.evaluate(["accuracy >= 0.9"], data, allow_missing=0.5).results[0]
    rules = ["accuracy >= 0.9", "accuracy >= baseline"]
    beside = modelcheck.evaluate(rules, data, baseline=baseline, allow_missing=0.5).results[0]
    assert (beside.status, beside.value) == (alone.status, alone.value) == ("fail", approx(2 / 3))


def test_a_cutoff_is_compared_in_the_stored_type_and_reads_no_prediction():
    data = {"y_true": [1, 0], "y_score": np.array([0.7, 0.69], np.float32), "y_pred": ["x", None]}
    assert only("accuracy == 1", data, cutoff=0.7).status == "pass"
    assert (
        only("accuracy == 1", data | {"y_score": np.float16([0.1, 0])}, cutoff=0.1).status == "pass"
    )
    assert only("accuracy == 1", data | {"y_score": [7, 6]}, cutoff=6.5).status == "pass"


@pytest.mark.parametrize("positive", ["ant", "zebra"])
def test_a_score_is_that_of_the_positive_label(positive):
    targets = [positive, "moth", positive]
    data, keys = {"y_true": targets, "y_score": [0.9, 0.1, 0.8]}, {"positive": positive}
    assert value("accuracy", data, keys=keys, cutoff=0.5) == value("roc_auc", data, keys=keys) == 1
    assert value("roc_auc(label=moth)", data, keys=keys) == 1


def test_a_cutoff_needs_two_classes_and_a_rule_can_turn_it_off():
    data = pairs("a b c", "a b c", y_score=[0.1, 0.2, 0.3])
    with refused("cutoff"):
        value("accuracy", data, keys={"cutoff": 0.5, "positive": "a"})
    assert value("accuracy", data, keys={"cutoff": 0.5}, cutoff="none") == 1


def test_every_label_needs_its_score_column():
    data = pairs("a b c", None, p_a=[1, 0, 0], p_b=[0, 1, 0])
    with refused("'c'", "p_c"):
        value("log_loss", data, keys={"columns": {"score": "p_{label}"}})


def test_a_constant_score_has_no_top_label():
    data = pairs("a b c", None, p_a=[0.2] * 3, p_b=[0.2] * 3, p_c=[0.2] * 3)
    assert value("top_k_accuracy(2)", data, keys={"columns": {"score": "p_{label}"}}) == 0


def test_labels_and_slices_are_listed_as_people_would():
    data = pairs("10 9 b a", "10 9 b a")
    assert [one.slice["label"] for one in results("tp(label=each) >= 1", data)] == [
        "9",
        "10",
        "a",
        "b",
    ]
    assert list(statuses("rows >= 1", pairs("b _ 10 a 9", None, x=[1] * 5), by="y_true")) == [
        "9",
        "10",
        "a",
        "b",
        "None",
    ]


def test_more_labels_than_a_byte_holds():
    for size in (127, 128, 129, 256, 300):
        labels = np.arange(size).repeat(2)
        assert value("f1(average=macro)", pairs(labels, labels)) == 1


def test_the_reference_is_held_to_the_same_rules_on_its_own():
    sound, unshared = pairs("a b", "a a"), pairs("a b", "0 1")
    for data, reference in ((sound, unshared), (unshared, sound)):
        with refused("share no label"):
            only("accuracy >= reference", data, keys={"reference": reference})
    assert (
        only("accuracy == reference", sound, keys={"reference": pairs("A B", "A A")}).status
        == "pass"
    )


def test_listed_labels_must_be_shared_too():
    with refused("share no label"):
        value("accuracy", pairs("a a", "b b"), keys={"labels": ["a", "b"]})


@pytest.mark.parametrize("metric", ["accuracy", "mae"])
def test_a_target_is_not_its_own_prediction_but_may_have_its_name_in_another_table(metric):
    data = {"id": [1, 2], "label": [1, 0]}
    keys = {"columns": {"id": "id", "target": "label", "prediction": "label"}}
    with refused("'label'"):
        value(metric, data, keys=keys)
    assert value(metric, data, keys=keys | {"targets": {"id": [1, 2], "label": [1, 1]}}) == 0.5


def test_selection_rate_needs_no_target():
    assert value("selection_rate", {"y_pred": [1, 0, 0, 0]}) == 0.25
    assert value("selection_rate", {"y_score": [0.9, 0.1]}, cutoff=0.5) == 0.5


def test_zero_may_be_the_positive_label_of_a_table_of_ones():
    assert value("tn", pairs([1, 1], [1, 1]), keys={"positive": 0}) == 2


def test_a_word_for_nothing_is_no_hit():
    result = only("accuracy >= 0", pairs("EU NA EU NA", "EU EU NA NA"), keys={"missing": ["NA"]})
    assert (result.status, result.rows) == ("inconclusive", 1)


def test_a_target_may_be_a_fraction():
    assert value("accuracy", pairs([0.5, 1], [1, 1])) == 0.5


def test_the_reference_needs_no_baseline_column():
    keys = {"baseline": {"columns": {"prediction": "old"}}, "reference": pairs("a b", "a a")}
    rules = ["accuracy > baseline", "accuracy > reference"]
    assert modelcheck.evaluate(rules, pairs("a b", "a b", old="b b"), **keys).passed


def test_inf_is_a_label_if_it_is_listed():
    assert value("accuracy", pairs("1 inf", "1 inf"), keys={"labels": ["1", "inf"]}) == 1


def test_a_check_tells_listed_labels_apart_by_case():
    data, keys = pairs("a A z", "a z z"), {"labels": ["a", "A", "z"]}
    assert [value(f"recall(label={name})", data, keys=keys) for name in "aA"] == [1, 0]


def test_digits_of_other_scripts_are_text():
    assert value("accuracy", pairs("3 4", "\N{ARABIC-INDIC DIGIT THREE} 4")) == 0.5


def test_the_positive_label_goes_by_the_targets_spelling():
    assert modelcheck.evaluate("recall >= 1", pairs("no yes", "0 1")).suites[0].positive == "yes"


def test_a_prediction_of_nothing_does_not_take_a_row_from_a_rule_on_scores():
    data = pairs("EU US EU US", "EU EU NA NA", y_score=[0.1, 0.9, 0.2, 0.8])
    report = modelcheck.evaluate(["roc_auc >= 1", "tp >= 0"], data, positive="US")
    assert [result.rows for result in report.results] == [4, 2]


def test_slices_times_pairs_of_labels_just_beyond_16_bits():
    shops = np.arange(3641).repeat(39)  # 3641 x 3 x 3 is 32,769
    labels = np.arange(len(shops)) % 3
    assert modelcheck.evaluate(
        [{"check": "tp(label=2) == 13", "by": "shop"}], pairs(labels, labels, shop=shops)
    )


@pytest.mark.parametrize("labels", [127, 128, 129])
def test_label_counts_at_the_edge_of_a_byte(labels):
    data = {"y_pred": list(range(labels)) * 5}
    assert only(f"selection_rate(label={labels - 1}) > 0", data).value == 1 / labels


def test_a_label_without_weight_still_counts_in_a_macro_average():
    data = pairs("a b c", "a b c", w=[1, 1, 0])
    assert only("f1(average=macro) > 0", data, keys={"columns": {"weight": "w"}}).value == 2 / 3
