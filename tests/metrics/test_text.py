"""The Text family: its values beside jiwer, rouge-score and SQuAD's definitions, and its edges."""

import subprocess
import sys

import jiwer
import numpy as np
import polars as pl
import pytest
from answers import TEXT, answers, squad_f1, squad_match
from catalogue import Columns
from checking import cut_small, only, refused, results, value
from pytest import approx

import modelcheck

METRICS = ["exact_match", "token_f1", "wer", "cer", "rouge_l"]


def texts(*pairs):
    targets, predictions = zip(*pairs, strict=True)
    return {"id": range(len(pairs)), "y_true": list(targets), "y_pred": list(predictions)}


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    more = {"topic": random.choice(["law", "maths"], 200), "w": random.integers(1, 4, 200)}
    return pl.DataFrame(answers(random, 200) | more)


@pytest.mark.parametrize("metric", TEXT)
def test_each_weighted_slice_has_the_references_value(metric, table, monkeypatch):
    cut_small(monkeypatch, 64)
    monkeypatch.setattr("modelcheck.metrics.alignment.BLOCK_BYTES", 300)
    found = results(f"{metric} >= 0", table, by="topic", keys={"columns": {"weight": "w"}})
    assert {result.slice["topic"]: result.value for result in found} == {
        topic: approx(TEXT[metric](Columns(own, "w"))) for (topic,), own in table.group_by("topic")
    }


def test_error_rates_are_of_all_the_text_and_not_a_mean_of_rows(table):
    targets, predictions = table["y_true"].to_list(), table["y_pred"].to_list()
    assert value("wer", table) == approx(jiwer.wer(targets, predictions))
    assert value("cer", table) == approx(jiwer.cer(targets, predictions))


@pytest.mark.parametrize("pair", [("1", "Yes"), ("007", "7"), ("1.0", "1"), ("true", "True")])
def test_answers_are_not_read_as_labels_or_numbers(pair, tmp_path):
    pl.DataFrame(texts(pair, ("2", " 2 "))).write_csv(tmp_path / "answers.csv")
    assert value("exact_match", tmp_path / "answers.csv") == 0.5


def test_words_for_a_missing_value_are_answers(tmp_path):
    (tmp_path / "answers.csv").write_text("y_true,y_pred\nNone,None\nNA,null\n")
    assert value("exact_match", tmp_path / "answers.csv") == 0.5


@pytest.mark.parametrize(
    ("metric", "score"), [("exact_match(normalize=true)", squad_match), ("token_f1", squad_f1)]
)
def test_the_best_of_several_targets_counts(metric, score, table):
    others = table["y_true"].shuffle(seed=1)
    targets = [
        [own, other][: 1 + n % 2]
        for n, (own, other) in enumerate(zip(others, table["y_true"], strict=True))
    ]
    pairs = [*zip(targets, table["y_pred"], strict=True)]
    best = [max(score(target, answer) for target in own) for own, answer in pairs]
    assert value(metric, texts(*pairs)) == approx(np.mean(best))


def test_a_csv_may_hold_lists_of_targets_beside_plain_ones(tmp_path):
    table = texts(("['New York', 'NYC']", "NYC"), ("Paris", "Paris"), ('["Rome"]', "Roma"))
    pl.DataFrame(table).write_csv(tmp_path / "answers.csv")
    assert value("exact_match", tmp_path / "answers.csv") == approx(2 / 3)


@pytest.mark.parametrize("saved", [list, repr], ids=["stored", "as text"])
def test_the_targets_in_a_list_keep_their_spelling(saved):
    spellings = ["1.0", "True", "None", "", 'it\'s "so"']
    assert value("exact_match", texts(*((saved([own, "x"]), own) for own in spellings))) == 1
    assert value("exact_match", texts((saved(["1.0"]), "1"), (saved(["True"]), "true"))) == 0


def test_a_list_of_numbers_in_text_is_the_answer_itself():
    assert value("exact_match", texts(("[1, 2]", "[1, 2]"), ("[0, 1]", "[0, 1]"))) == 1
    assert value("exact_match", texts(("[1, 2]", "1"))) == 0


@pytest.mark.parametrize("listed", [str, lambda text: [text]], ids=["plain", "in a list"])
def test_a_baseline_must_have_the_same_targets(listed):
    keys = {"baseline": {"data": texts((listed("Lima"), "Rome"))}, "columns": {"id": "id"}}
    with refused("y_true"):
        only("exact_match >= baseline", texts((listed("Rome"), "Rome")), keys=keys)


def test_an_empty_list_of_targets_is_missing():
    assert only("exact_match >= 0", texts((["x"], "x"), ([], ""))).status == "inconclusive"


@pytest.mark.parametrize("metric", ["exact_match(normalize=true)", "token_f1"])
def test_normalizing_never_erases_a_whole_answer(metric):
    wrong = texts(("A", ""), ("A", "."), ("A", "the"), ("?", "!"), ("", "an"))
    assert value(metric, wrong) == 0
    assert value(metric, texts(("A", "(a)."), ("?", " ?"), (" ", "  "))) == 1


@pytest.mark.parametrize("metric", METRICS)
def test_a_row_that_errored_closes_the_gate(metric):
    result = only(f"{metric} >= 0", texts(("Paris", "Paris"), ("Rome", None)))
    assert result.status == "inconclusive"
    assert "no y_pred" in result.reason


@pytest.mark.parametrize("metric", METRICS)
def test_a_column_of_errors_closes_the_gate(metric):
    assert only(f"{metric} >= 0", texts(("Rome", None))).status == "inconclusive"


@pytest.mark.parametrize("metric", METRICS)
def test_a_stored_empty_string_is_a_wrong_answer(metric):
    result = only(f"{metric} >= 0", texts(("Lima", "Lima"), ("Rome", "")))
    assert (result.status, result.value) == ("pass", 0.5)


@pytest.mark.parametrize("metric", ["wer", "cer"])
def test_words_heard_in_silence_are_errors(metric):
    assert value(metric, texts(("x", "x"), ("", "y"))) == 1
    result = only(f"{metric} <= 10%", texts(("", ""), (" ", "")))
    assert result.status == "inconclusive"
    assert "every target is empty" in result.reason


def test_any_white_space_divides_words():
    assert value("wer", texts(("one two\tthree four", " one\ntwo  three\u00a0five"))) == 0.25


@pytest.mark.parametrize(
    ("pair", "expected"),
    [
        (("Кошка сидит дома", "кошка, дома!"), 0.8),
        (("बिल्ली घर में है", "बिल्ली घर मैं है"), 0.75),  # the vowel signs belong to their words
        (("猫 在 家", "狗 在 家"), 2 / 3),
        (("café", "caf"), 0),
        (("...", "!"), 0),
    ],
)
def test_rouge_reads_any_script(pair, expected):
    assert value("rouge_l", texts(pair)) == approx(expected)


def test_a_character_is_a_code_point():
    assert value("cer", texts(("né🙂\0", "ne🙃\0"))) == 0.5


def test_more_distinct_words_than_unicode_has_characters():
    words = pl.int_range(1_200_000, eager=True).cast(pl.String)
    lines = words.reshape((-1, 100)).arr.join(" ")
    table = {"y_true": lines, "y_pred": lines.str.replace(" ", "x ")}
    assert value("wer", table) == approx(0.01)


@pytest.mark.parametrize(
    ("metric", "length"),
    [("wer", "500,000 words"), ("rouge_l", "500,000 words"), ("cer", "999,999 characters")],
)
def test_a_megabyte_of_text_is_not_aligned(metric, length):
    with refused(length, "100,000", "several rows"):
        value(metric, texts(("x " * 500_000, "y " * 500_000)))


def test_metrics_that_align_nothing_take_a_megabyte():
    table = texts(("x " * 500_000, "x y " * 250_000))
    assert (value("token_f1", table), value("exact_match", table)) == (0.5, 0)


@pytest.mark.parametrize("metric", METRICS)
def test_explain_shows_the_rows_that_got_worse_as_they_are_written(metric):
    table = texts(("Lima", "Lima"), ("1.0", "True"), ("Rome", "Rome"))
    check = f"{metric} {'<=' if metric in ('wer', 'cer') else '>='} baseline"
    report = modelcheck.evaluate(
        check, table | {"old": table["y_true"]}, baseline={"columns": {"prediction": "old"}}
    )
    (miss,) = report.explain().to_dict()["suites"][0]["misses"]
    shown = {"y_true": "1.0", "y_pred": "True", "old": "1.0"}
    assert miss["worst_rows"] == [{"id": "1", "values": shown}]


def test_only_alignment_needs_rapidfuzz(monkeypatch):
    monkeypatch.setitem(sys.modules, "rapidfuzz", None)
    table = texts(("x", "x"))
    assert value("exact_match", table) == value("token_f1", table) == 1
    with refused("rapidfuzz", 'pip install ".[text]"'):
        value("wer", table)


def test_other_runs_do_not_import_rapidfuzz():
    code = (
        "import sys, modelcheck\n"
        "modelcheck.evaluate('token_f1 > 0', {'y_true': ['x'], 'y_pred': ['x']})\n"
        "assert 'rapidfuzz' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
