"""`modelcheck init` writes a rule file that passes today, or asks."""

import json
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import yaml
from command_line import cli, folder, write  # noqa: F401
from sklearn.metrics import roc_auc_score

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
        ({"size": SIZE, "predicted_size": SIZE + RISK, "old": SIZE}, "target prediction", "mae"),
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
    run = init({"y_true": [None] * 2, "y_pred": [1, 0]})
    assert "holds no values" in run.out
    assert "rules" not in passing(run)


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
    assert "--column target=NAME" in init({"a": SIZE, "b": RISK}, "--column", "score=b").err
    both = {"actual": IS_BAD, "truth": np.roll(IS_BAD, 1), "score": RISK}
    assert "--column target=NAME" in init(both).err


def today(run, metric):
    return float(re.search(rf"- {re.escape(metric)} .*# today ([\d.]+)", run.out)[1])


@pytest.mark.parametrize("truth", ["groundtruth", "churned"])
def test_the_score_cut_in_two_is_not_the_truth(truth):
    run = init({"label": (RISK >= 0.5) * 1, "probability": RISK, truth: IS_BAD * 1})
    roles = {"target": truth, "prediction": "label", "score": "probability"}
    assert passing(run)["columns"] == roles


@pytest.mark.parametrize(
    "columns",
    [
        {"label": (RISK >= 0.5) * 1, "probability": RISK},
        {"label": words(RISK > 0.5), "score": np.maximum(RISK, 1 - RISK)},
        {"label": PETS[CHANCES.argmax(axis=1)], **dict(zip(PETS, CHANCES.T, strict=True))},
        {"is_new": IS_BAD * 1, "score": RISK},
        {"member": IS_BAD * 1, "age": SIZE, "score": RISK},
        {"member": np.roll(IS_BAD, 1) * 1, "area": GROUP, "score": RISK},
        {"amount": SIZE, "prediction": RISK},
        {"prompt": [f"Question {n}" for n in range(ROWS)], "response": GROUP},
        {"age": SIZE, "label": IS_BAD},
        {"a": SIZE, "b": RISK},
    ],
)
def test_a_table_without_both_truth_and_model_gets_only_a_contract(columns):
    document = passing(init(columns))
    assert list(document) == ["data", "contract"]
    assert list(document["contract"]) == list(columns)


@pytest.mark.parametrize(
    ("names", "spelt"),
    [
        (("churn", "prediction_label", "prediction_score"), lambda flags: flags * 1),
        (
            ("Purchase", "prediction_label", "prediction score"),
            lambda flags: words(flags, "M'M", "CH"),
        ),
        (("Churn", "Label", "Score"), lambda flags: words(flags, "Yes", "No")),
    ],
)
@pytest.mark.parametrize("cutoff", [0.5, 0.6])
def test_the_score_of_the_predicted_label_is_mended(names, spelt, cutoff):
    if cutoff != 0.5 and "Label" in names:
        names = ("truth", *names[1:])
    cells = (spelt(IS_BAD), spelt(cutoff < RISK), np.where(cutoff < RISK, RISK, 1 - RISK))
    run = init({"age": SIZE, "senior": (SIZE > 60) * 1, **dict(zip(names, cells, strict=True))})
    document = passing(run)
    assert (document["columns"]["target"], document["columns"]["prediction"]) == names[:2]
    assert list(document["derive"]) == [document["columns"]["score"]]
    assert today(run, "roc_auc") == pytest.approx(roc_auc_score(IS_BAD, RISK), abs=1e-4)


def test_the_other_label_s_score_is_mended_or_asked_about():
    columns = {"y_true": IS_BAD * 1, "y_score": 1 - RISK}
    run = init(columns | {"y_pred": (RISK > 0.5) * 1})
    assert passing(run)["derive"] == {"positive_score": "1 - y_score"}
    assert today(run, "roc_auc") == pytest.approx(roc_auc_score(IS_BAD, RISK), abs=1e-4)
    assert "--positive" in init(columns).err
    assert today(init(columns, "--positive", "0"), "roc_auc") > 0.8
    assert "In doubt: roc_auc" in init(columns, "--column", "score=y_score").out


@pytest.mark.parametrize(
    ("columns", "doubt"),
    [
        ({"y_true": IS_BAD, "y_pred": IS_BAD}, "perfect"),
        ({"y_true": RISK > 0.5, "y_score": RISK}, "perfect"),
        ({"y_true": IS_BAD, "y_score": np.tile([0.2, 0.4], ROWS // 2)}, "no model would get"),
        ({"y_true": SIZE, "y_pred": np.log(SIZE)}, "no model would get"),
        ({"y_true": IS_BAD, "confidence": np.maximum(RISK, 1 - RISK)}, "never below 0.5"),
        ({"y_true": IS_BAD, "y_pred": RISK > 0.5, "confidence": RISK[::-1]}, "No cutoff on"),
        ({"left": IS_BAD * 1, "score": RISK}, "No name says"),
        ({"species": PET, "Label": PETS[CHANCES.argmax(axis=1)]}, "to the prediction"),
        ({"biopsy": words(IS_BAD), "scan": words(RISK > 0.5)}, "the same either way"),
    ],
)
def test_it_says_when_the_gate_may_be_wrong(columns, doubt):
    run = init(columns)
    assert "rules" in passing(run)
    assert doubt in " ".join(run.out.replace("#", "").split()).partition("In doubt:")[2]


def test_a_sound_table_leaves_no_doubt():
    assert "In doubt" not in init({"y_true": IS_BAD, "y_pred": RISK > 0.5, "y_score": RISK}).out


def test_a_missing_word_among_the_targets_is_no_label():
    run = init({"truth": ["NA", *words(IS_BAD)[1:]], "predicted": words(RISK > 0.5)})
    assert passing(run)["labels"] == ["bad", "fine"]


ANSWERS = [f"the river {n}" for n in range(ROWS)]
GIVEN = [f"river {n + 1}" if n % 3 else answer for n, answer in enumerate(ANSWERS)]
TAGS = [list(PETS[chances > 0.3]) for chances in CHANCES]
GUESSED = [list(PETS[chances > 0.4]) for chances in CHANCES]


@pytest.mark.parametrize("format", ["csv", "parquet"])
@pytest.mark.parametrize(
    ("columns", "metric"),
    [
        ({"y_true": ANSWERS, "y_pred": GIVEN}, "exact_match"),
        ({"answer": ANSWERS, "response": GIVEN, "question": GROUP}, "token_f1"),
        ({"ground_truth": ANSWERS, "answer": GIVEN}, "token_f1"),
        ({"answers": [[answer, "Rhine"] for answer in ANSWERS], "output": GIVEN}, "exact_match"),
        ({"tags": TAGS, "predicted_tags": GUESSED}, "f1(average=micro)"),
    ],
)
def test_text_answers_and_lists_of_labels(columns, metric, format):
    frame = pl.DataFrame(columns)
    if format == "csv":
        as_json = pl.col(pl.List(pl.String)).map_elements(
            lambda it: json.dumps(list(it)), pl.String
        )
        frame = frame.with_columns(as_json)
    getattr(frame, f"write_{format}")(f"table.{format}")
    document = passing(cli("init", f"table.{format}"))
    assert document["columns"] == dict(zip(("target", "prediction"), columns, strict=False))
    assert metric in [rule.split()[0] for rule in document["rules"]]


def test_the_contract_says_what_the_rows_show():
    columns = {
        "order_id": range(ROWS),
        "price": [None, *SIZE[1:]],
        "country": draw.choice(["DE", "NO", "a, b", "NA"], ROWS),
        "zip": [f"{n:05}" for n in range(ROWS)],
        "day": np.datetime64("2027-01-01") + np.arange(ROWS),
        "paid": IS_BAD,
        "dose": ["<0.1", *map(str, RISK[1:])],
    }
    run = init(columns)
    contract = passing(run)["contract"]
    assert contract["country"].pop("missing").endswith("%")
    assert contract == {
        "order_id": {"type": "integer", "unique": True},
        "price": {"type": "number", "min": 0, "missing": "1.4%"},
        "country": {"type": "text", "values": ["DE", "NO", "a, b"]},
        "zip": {"type": "text"},
        "day": {"type": "time"},
        "paid": {"type": "boolean"},
        "dose": {},
    }
    assert "'NA' counted as missing" in run.out
    assert "'<0.1' is not one" in run.out
    pl.DataFrame(columns | {"price": -SIZE}).write_csv("table.csv")
    assert cli("check", "first.yaml").status == 1


def test_a_bad_cell_among_the_scores_is_named():
    run = init({"y_true": IS_BAD, "y_score": ["oops", *map(str, RISK[1:])]})
    assert "'oops' in the column 'y_score'" in run.err


def test_a_contract_can_name_any_column():
    names = ["a,b", "c: d", "#e", "each", "f*", "{label}", "no", "1", "a.b", "x)"]
    assert list(passing(init(dict.fromkeys(names, SIZE)))["contract"]) == names


def test_a_nested_field_can_be_named():
    frame = pl.DataFrame({"y_true": IS_BAD, "model": [{"p": risk} for risk in RISK]})
    frame.write_ndjson("table.jsonl")
    run = cli("init", "table.jsonl", "--column", "score=model.p")
    assert passing(run)["columns"] == {"target": "y_true", "score": "model.p"}


def test_it_asks_for_the_separator_of_lines_that_are_one_cell():
    write("qrels.txt", "q1 d1 yes\nq1 d2 no\nq2 d1 no\n")
    assert "separator" in cli("init", "qrels.txt").err


def test_a_type_is_the_stored_one():
    pl.DataFrame({"a": [1.0, 2.0], "b": ["1", "2"], "c": [1, 2]}).write_parquet("table.parquet")
    contract = passing(cli("init", "table.parquet"))["contract"]
    assert [terms["type"] for terms in contract.values()] == ["number", "text", "integer"]


def test_output_is_a_new_file_with_data_relative_to_it():
    assert cli("init", "t.csv", "--output", "rules/first.yaml").status == 0
    text = Path("rules/first.yaml").read_text()
    assert yaml.safe_load(text)["data"] == "../t.csv"
    assert cli("check", "rules/first.yaml").status == 0
    assert cli("init", "t.csv", "--output", "good.yaml").status == 2
    assert "precision >= 0.7" in Path("good.yaml").read_text()
