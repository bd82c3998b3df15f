"""A word such as NA means the same whatever else its column holds."""

import polars as pl
import pytest
from checking import only, refused, results, value
from pytest import approx


def csv(path, **columns):
    pl.DataFrame(columns).write_csv(path)
    return str(path)


@pytest.mark.parametrize("stray", ["7", "<0.1", "pending", "2027-01-01"])
def test_one_stray_cell_leaves_the_missing_rate_alone(tmp_path, stray):
    data = csv(tmp_path / "t.csv", dose=["NA"] * 45 + ["2.5"] * 4 + [stray])
    result = only("missing_rate(dose) <= 5%", data)
    assert (result.status, result.value) == ("fail", approx(0.9))
    assert "'NA'" in result.note
    assert "`missing`" in result.note
    assert value("count(dose IS NULL)", data) == 45


def test_listed_words_replace_the_usual_ones():
    data = {"country": ["NA", "?", "?", "DE", None]}
    assert value("missing_rate(country)", data) == approx(0.4)
    assert value("missing_rate(country)", data, keys={"missing": ["?"]}) == approx(0.6)
    assert value("missing_rate(country)", data, keys={"missing": []}) == approx(0.2)


def test_a_word_stays_text_in_a_slice_an_id_and_a_comparison():
    data = {"id": ["NA", "null", "x"], "country": ["NA", "NA", "DE"]}
    data |= {"y_true": [1, 0, 1], "y_pred": [1, 0, 0]}
    found = results("accuracy >= 1", data, by="country", keys={"columns": {"id": "id"}})
    assert [(r.slice["country"], r.status) for r in found] == [("DE", "fail"), ("NA", "pass")]
    assert value("count(country = 'NA')", data) == 2


@pytest.mark.parametrize("word", ["NA", "null", "None", "-", "#VALUE!"])
def test_a_model_that_answers_with_a_missing_word_has_no_false_positive_rate(word):
    data = {"y_true": ["ham"] * 49 + ["spam"], "y_pred": [word] * 48 + ["ham", "spam"]}
    result = only("fpr(label=spam) <= 1%", data)
    assert result.status == "inconclusive"
    assert result.reason.startswith("48 of 50 rows")


def test_a_class_named_none_keeps_its_rows():
    data = {"y_true": ["none", "none", "mild", "severe"], "y_pred": ["none"] * 3 + ["severe"]}
    result = only("accuracy >= 0.75", data)
    assert (result.status, result.rows) == ("pass", 4)


def test_a_missing_word_among_the_targets_is_a_class_or_not_as_the_rule_file_says():
    data = {"y_true": ["None", "None", "mild", "severe"], "y_pred": ["None"] * 3 + ["severe"]}
    with refused("'None'", "`labels`", "missing"):
        value("accuracy", data)
    for keys in ({"labels": ["None", "mild", "severe"]}, {"missing": ["?"]}):
        assert only("accuracy >= 0.75", data, keys=keys).status == "pass"
    assert only("accuracy >= 0", data, keys={"missing": ["None"]}).status == "inconclusive"


def test_each_file_proves_its_own_decimal_mark(tmp_path):
    (tmp_path / "berlin.csv").write_text("shop;price\na;1,5\nb;2,25\n")
    (tmp_path / "london.csv").write_text("shop;price\nc;1.500\nd;0.25\n")
    assert value("sum(price)", str(tmp_path)) == approx(5.5)


def test_a_float64_file_does_not_move_a_float32_files_cutoff(tmp_path):
    rows = pl.DataFrame({"y_true": [1, 0], "y_score": [0.7, 0.1]})
    rows.cast({"y_score": pl.Float32}).write_parquet(tmp_path / "narrow.parquet")
    rows.write_parquet(tmp_path / "wide.parquet")
    assert value("tp", str(tmp_path), cutoff=0.7) == 2


def test_text_in_a_column_of_numbers_is_named_unless_a_contract_gives_the_type(tmp_path):
    numbers = [str(n / 4) for n in range(99)]
    keys = {"reference": csv(tmp_path / "reference.csv", dose=[*numbers, "1"])}
    data = csv(tmp_path / "t.csv", dose=[*numbers, "<0.1"])
    with refused("<0.1", "dose"):
        value("psi(dose)", data, keys=keys)
    keys["contract"] = {"dose": {"type": "number"}}
    by_rule = {result.rule: result for result in results("psi(dose) <= 0.2", data, keys=keys)}
    assert by_rule["dose: type"].value == 1
    assert by_rule["psi(dose) <= 0.2"].status == "pass"


@pytest.mark.parametrize("label", ["9" * 5_000, "9" * 30_000 + "x"], ids=["digits", "and a letter"])
def test_a_very_long_label_is_a_label(label):
    data = {"y_true": [label, "1", "2"], "y_pred": [label, "1", label[1:]]}
    assert value("accuracy", data) == approx(2 / 3)
