"""`modelcheck init` writes a rule file that passes today, or asks."""

import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import yaml
from command_line import cli, folder, write  # noqa: F401

draw = np.random.default_rng(0)
ROWS = 300
IS_BAD = draw.random(ROWS) < 0.3
RISK = 1 / (1 + np.exp(draw.normal(size=ROWS) - np.where(IS_BAD, 1, -1)))
SIZE = draw.normal(50, 10, ROWS)
CHANCES = draw.dirichlet([1, 1, 1], ROWS)
PETS = np.array(["cat", "dog", "no: fish"])
PET = PETS[(CHANCES + draw.random((ROWS, 3)) / 3).argmax(axis=1)]
GROUP = draw.choice(["north", "south"], ROWS)


def words(flags, yes="bad", no="fine"):
    return np.where(flags, yes, no)


def init(columns, *options):
    pl.DataFrame(columns).write_csv("table.csv")
    return cli("init", "table.csv", *options)


def passing(run):
    assert (run.status, run.err) == (0, "")
    write("first.yaml", run.out)
    assert cli("check", "first.yaml").status == 0
    return yaml.safe_load(run.out)


@pytest.mark.parametrize(
    ("columns", "roles", "metric"),
    [
        ({"truth": words(IS_BAD), "predicted": words(RISK > 0.5)}, "target prediction", "recall"),
        ({"label": IS_BAD, "score": RISK, "age": SIZE}, "target score", "roc_auc"),
        (
            {"clfTarget": IS_BAD * 1, "y_pred": RISK > 0.5, "y_pred_proba": RISK},
            "target prediction score",
            "brier",
        ),
        ({"y_true": IS_BAD * 1, "y_pred": RISK}, "target score", "roc_auc"),
        ({"churned": IS_BAD * 1, "risk_score": (RISK * 10).round()}, "target score", "roc_auc"),
        (
            {"size (cm)": SIZE, "prediction": SIZE + RISK, "weight": RISK},
            "target prediction",
            "mae",
        ),
        ({"actual": SIZE.round(), "forecast": (SIZE + RISK).round()}, "target prediction", "mae"),
        (
            {"obs": PET, "pred": PETS[CHANCES.argmax(axis=1)]},
            "target prediction",
            "f1(average=macro)",
        ),
        (
            {
                "relevance": IS_BAD * 2,
                "score": RISK,
                "qid": np.arange(ROWS) // 10,
                "doc": range(ROWS),
            },
            "target score query item",
            "map",
        ),
    ],
)
def test_tasks_and_columns(columns, roles, metric):
    run = init(columns)
    document = passing(run)
    assert document["columns"] == dict(zip(roles.split(), columns, strict=False))
    assert metric in [rule.split()[0] for rule in document["rules"]]
    assert run.out.count("# a guess") >= len(document["columns"])


def test_two_rows_are_enough_but_no_targets_are_not():
    assert "for regression" in init({"y_true": [1, 9], "y_pred": [0.5, 7.5]}).out
    assert "holds no values" in init({"y_true": [None] * 2, "y_pred": [1, 0]}).err


def test_a_score_column_for_each_class():
    scores = {f"p_{pet}": CHANCES[:, number] for number, pet in enumerate(PETS)}
    document = passing(init({"label": PET, **scores}))
    assert document["columns"]["score"] == {pet: f"p_{pet}" for pet in PETS}


def test_the_positive_label_is_a_marked_guess_unless_given():
    columns = {"truth": words(IS_BAD, "NO", "SE"), "score": 1 - RISK}
    assert re.search(r"positive: SE +# a guess", init(columns).out)
    given = init(columns, "--positive", "NO")
    assert (passing(given)["positive"], "positive: 'NO'\n" in given.out) == ("NO", True)


def test_limits_lie_a_little_short_of_today():
    document = passing(init({"y_true": SIZE, "y_pred": SIZE + 2}))
    assert "mae <= 2.1" in document["rules"] or "mae <= 2.2" in document["rules"]


def test_it_says_when_a_constant_would_do():
    truth = np.arange(ROWS) < 6
    run = init({"y_true": truth, "y_pred": np.roll(truth, 1)})
    weak = [line.split()[1] for line in run.out.splitlines() if "constant" in line]
    assert weak == ["accuracy", "recall"]


def test_missing_values_are_allowed_for_and_undefined_metrics_left_out():
    document = passing(init({"y_true": IS_BAD, "y_pred": [None] + [False] * (ROWS - 1)}))
    assert document["allow_missing"] in ("1%", "2%")
    assert not any(rule.startswith("precision") for rule in document["rules"])


def test_suggested_slices_work_once_uncommented():
    times = np.datetime64("2027-01-01") + np.arange(ROWS) // 5
    run = init({"y_true": SIZE, "y_pred": SIZE + RISK, "# area\n": GROUP, "day": times})
    write("all.yaml", re.sub(r"(?m)^  # (?=- |  |time:)", "  ", run.out))
    results = cli("check", "all.yaml", "--format", "json").results
    assert {key for result in results for key in result["slice"]} == {"# area", "month"}


def test_it_asks_when_it_cannot_tell():
    columns = {"actual": SIZE, "arima": SIZE + RISK, "theta": SIZE - RISK, "area": GROUP}
    run = init(columns)
    assert (run.status, run.out) == (2, "")
    assert "'arima', 'theta'. Name it with --column prediction=NAME" in run.err
    assert (
        passing(init(columns, "--column", "prediction=Theta"))["columns"]["prediction"] == "theta"
    )
    assert "--column target=NAME" in init({"a": SIZE, "b": RISK}).err


def test_output_is_a_new_file_with_data_relative_to_it():
    assert cli("init", "t.csv", "--output", "rules/first.yaml").status == 0
    text = Path("rules/first.yaml").read_text()
    assert yaml.safe_load(text)["data"] == "../t.csv"
    assert cli("check", "rules/first.yaml").status == 0
    assert cli("init", "t.csv", "--output", "good.yaml").status == 2
    assert "precision >= 0.7" in Path("good.yaml").read_text()
