"""What one rule file has read or measured serves another only if it would get the same."""

import os
from datetime import datetime

import pytest
import yaml
from checking import scratch_catalogue  # noqa: F401
from pytest import approx

import modelcheck
from modelcheck import gate
from modelcheck.cache import Cache

TABLE = "y_true,y_pred,y_score,x,at\n" + "".join(
    f"{row},0{day}/03/2027\n"
    for day, row in enumerate(
        ["a,a,0.9,1", "a,b,0.8,2", "a,a,0.3,-9", "b,b,0.6,4", "b,b,0.2,5"], start=1
    )
)
NOW = "2027-03-06T00:00:00Z"


def rule_file(folder, name, check, **keys):
    path = folder / f"{name}.modelcheck.yaml"
    path.write_text(yaml.safe_dump({"data": "t.csv", "rules": [check], **keys}))
    return path


@pytest.mark.parametrize(
    ("check", "first", "second", "values"),
    [
        (
            "accuracy >= 0",
            {"cutoff": 0.5, "positive": "a"},
            {"cutoff": 0.5, "positive": "b"},
            [0.6, 0.4],
        ),
        ("roc_auc >= 0", {"positive": "a"}, {"positive": "b"}, [5 / 6, 1 / 6]),
        ("recall >= 0", {"positive": "a"}, {"positive": "b"}, [2 / 3, 1]),
        ("missing_rate(x) <= 1", {}, {"missing": ["-9"]}, [0, 0.2]),
        ("sum(z) >= 0", {"derive": {"z": "x + 1"}}, {"derive": {"z": "x * 2"}}, [8, 6]),
        (
            "age(at) <= 1d",
            {"time_format": "%d/%m/%Y"},
            {"time_format": "%m/%d/%Y"},
            [86_400, 3 * 86_400],
        ),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_two_files_on_one_table_each_get_their_own_value(
    tmp_path, check, first, second, values, order
):
    (tmp_path / "t.csv").write_text(TABLE)
    files = [rule_file(tmp_path, n, check, **keys) for n, keys in enumerate([first, second])]
    found = modelcheck.evaluate(files[::order], now=NOW).results
    assert [result.value for result in found] == approx(values[::order])


def test_two_contracts_on_one_column_each_count_their_own_breaches(tmp_path):
    (tmp_path / "t.csv").write_text(TABLE)
    for least in (0, 3):
        rule_file(tmp_path, least, "rows > 0", contract={"x": {"min": least}})
    found = modelcheck.evaluate(tmp_path).results
    assert [result.value for result in found if result.rule == "x: min"] == [1, 3]


def test_equal_names_in_two_folders_are_two_tables(tmp_path):
    for rows in (1, 2):
        (folder := tmp_path / str(rows)).mkdir()
        (folder / "t.csv").write_text("x\n" + "1\n" * rows)
        rule_file(folder, "rules", "rows > 0")
    assert [result.value for result in modelcheck.evaluate(tmp_path).results] == [1, 2]


@pytest.mark.parametrize("changed", ["t.csv", "targets.csv", "reference.csv"])
def test_a_file_that_changed_between_two_checks_is_read_again(tmp_path, changed):
    """pytest keeps one cache for a whole session, in which a test may write a table again."""
    texts = {
        "t.csv": "id,y_pred\n1,0\n2,1\n",
        "targets.csv": "id,y_true\n1,0\n2,1\n",
        "reference.csv": "y_true,y_pred\n1,1\n0,1\n",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    keys = {"targets": "targets.csv", "reference": "reference.csv", "columns": {"id": "id"}}
    loaded = gate.load([rule_file(tmp_path, "rules", "accuracy > reference", **keys)], {})
    cache, now = Cache(), datetime.fromisoformat(NOW)
    assert gate.run(loaded, now, cache).passed

    path = tmp_path / changed
    written = path.stat().st_mtime_ns
    path.write_text(texts[changed][:-2] + "0\n")  # of the same size
    os.utime(path, ns=(written, written + 1_000_000))  # a coarse clock may not have ticked
    (result,) = gate.run(loaded, now, cache).results
    assert result.status == "fail"


def test_a_frame_that_changed_in_place_is_read_again():
    data = {"y_true": [1, 0], "y_pred": [1, 0]}
    assert modelcheck.evaluate("accuracy >= 1", data).passed
    data["y_pred"][0] = 0
    assert not modelcheck.evaluate("accuracy >= 1", data).passed


@pytest.mark.usefixtures("scratch_catalogue")
def test_rule_files_that_ask_the_same_measure_once(tmp_path):
    (tmp_path / "t.csv").write_text(TABLE)
    calls = []

    @modelcheck.evaluator(better="lower")
    def spy(*, column: modelcheck.Column):
        calls.append(len(column))
        return 0

    for name in "ab":
        rule_file(tmp_path, name, "spy(column=x) <= 1")
    assert modelcheck.evaluate(tmp_path).passed
    assert calls == [5]
