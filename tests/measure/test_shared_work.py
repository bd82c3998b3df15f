"""Rule files of one run share what they measure, and each still gets the results it gets alone."""

from datetime import timedelta

import polars as pl
import pytest
import yaml
from catalogue import KINDS, NOW

import modelcheck

PLUGIN = (
    "import modelcheck\nmodelcheck.evaluator(better='lower', name='own')(lambda target, weight: {})"
)
RULES = [
    *("recall >= 0.7", "roc_auc >= 0.7", "brier <= 0.2", "mae <= 0.3", "rows >= 9", "own >= 0"),
    *("f1 >= baseline", "accuracy >= reference", "psi(y_score) <= 0.1"),
    {"check": "precision >= overall", "by": "group"},
    {"check": "accuracy >= 0.5", "every": "week"},
]
ROLES = {"time": "at", "id": "id"}
PLAIN = {
    "data": "data.parquet",
    "columns": ROLES,
    "plugins": ["one.py"],
    "baseline": {"columns": {"prediction": "old"}},
    "reference": "earlier.parquet",
}
VARIANTS = [
    {},
    {"positive": 0},
    {"cutoff": 0.3, "baseline": {"cutoff": 0.6}},
    {"cutoff": 0.4, "baseline": {"cutoff": 0.6}},
    {"columns": ROLES | {"weight": "w"}},
    {"columns": ROLES | {"target": "y_pred", "prediction": "y_true"}},
    {"columns": ROLES | {"cluster": "group"}, "confidence": 0.9},
    {"confidence": 0.9},
    {"confidence": 0.8},
    {"where": "w > 1"},
    {"where": "at >= '2027-02-10'"},
    {"where": "at >= '2027-02-10'", "timezone": "Asia/Tokyo"},
    {"timezone": "Asia/Tokyo"},
    {"last": "20d"},
    {"last": "20d", "delay": "2d"},
    {"allow_missing": "5%"},
    {"skip_below": 30},
    {"labels": ["no", "yes"]},
    {"plugins": ["two.py"]},
    {"reference": "other.parquet"},
    {"baseline": {"data": "other.parquet"}},
    {"baseline": {"data": "earlier.parquet"}},
]


@pytest.mark.parametrize("with_reference", [False, True])
def test_each_file_of_a_folder_gets_the_results_that_it_gets_alone(tmp_path, with_reference):
    for seed, name in enumerate(["data", "earlier", "other"]):
        KINDS[0].table(seed, 90).with_columns(
            y_true=KINDS[0].table(0, 90)["y_true"],
            old=pl.col("id") % 2,
            at=pl.Series([NOW - timedelta(hours=7 * n) for n in range(90)]),
            y_score=pl.when(pl.col("id") != 5).then("y_score"),
        ).write_parquet(tmp_path / f"{name}.parquet")
    for number, name in enumerate(["one", "two"]):
        (tmp_path / f"{name}.py").write_text(PLUGIN.format(number))
    rules = [r for r in RULES if with_reference or not ("reference" in r or "psi" in str(r))]
    files = [tmp_path / f"{n:02}.modelcheck.yaml" for n in range(len(VARIANTS))]
    for file, variant in zip(files, VARIANTS, strict=True):
        file.write_text(yaml.safe_dump(PLAIN | variant | {"rules": rules}))

    together = modelcheck.evaluate(tmp_path, now=NOW).suites
    for file, suite, variant in zip(files, together, VARIANTS, strict=True):
        (alone,) = modelcheck.evaluate(file, now=NOW).suites
        assert (suite.results, suite.confusion) == (alone.results, alone.confusion), variant
