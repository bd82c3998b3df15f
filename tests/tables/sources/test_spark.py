"""Spark gives the local answer, and leaves the session as it was. All on real PySpark."""

import gc
import json
import os
import re
import shutil
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from uuid import uuid4

import numpy as np
import polars as pl
import pytest
import spark_session
from catalogue import KINDS, NOW
from checking import only, refused

import modelcheck
from modelcheck.metrics.registry import CATALOGUE
from modelcheck.tables import join
from modelcheck.tables.raw import Selection
from modelcheck.tables.sources import source_of_frame
from modelcheck.tallies import dataset
from modelcheck.tallies.thresholds import dealing

pyspark = pytest.importorskip("pyspark", reason='the Spark tests need: pip install ".[spark]"')
if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
    pytest.skip("the Spark tests need Java", allow_module_level=True)
pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas"),
]

TWO_CLASSES = KINDS[0]


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    session = spark_session.start(
        "local[2]",
        tmp_path_factory.mktemp("warehouse"),
        sql_session_timeZone="GMT+05:30",
        sql_shuffle_partitions="2",
        sql_files_ignoreCorruptFiles="true",
    )
    yield session
    session.stop()


@pytest.fixture(autouse=True)
def many_buckets_and_ranges(monkeypatch):
    monkeypatch.setattr(dealing, "RANGE_ROWS", 500)
    monkeypatch.setattr(dataset, "PART_ROWS", 50)
    monkeypatch.setattr(join, "PART_ROWS", 8)


def spread(spark, table):
    return spark.createDataFrame(table.to_arrow()).coalesce(2)


def near(value):
    if isinstance(value, list):
        return [near(one) for one in value]
    return pytest.approx(value, rel=1e-9, abs=1e-12) if isinstance(value, float) else value


def assert_same(on_spark, local):
    """In all that each result says."""
    assert any(result.value is not None for result in local.results)
    ours, theirs = (report.to_dict()["suites"][0]["results"] for report in (on_spark, local))
    for own, other in zip(ours, theirs, strict=True):
        assert own == {key: near(value) for key, value in other.items()}


def with_context(table):
    hours = pl.duration(hours=pl.col("id") * 7 % 500 + 1)
    return table.with_columns(ts=NOW - hours, customer=pl.format("c{}", pl.col("id") % 61))


def every_way(kind):
    metrics = {text: CATALOGUE[text.split("(")[0]] for text in kind.metrics}
    closed = [
        text
        for text, metric in metrics.items()
        if metric.interval and not getattr(metric.tally, "largest", None)
    ]
    return [
        *kind.rules(),
        *kind.rules(by="group", where="id % 5 > 0"),
        *kind.rules(every="week", last="15d"),
        *({"check": f"{text} >= 0", "by": "group", "confidence": 0.9} for text in closed),
    ]


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
def test_every_metric_gives_the_local_answer(spark, kind):
    keys = kind.keys(weight="w" if kind.weighted else None)
    keys["columns"] = {**(keys["columns"] or {}), "time": "ts"}
    table = with_context(kind.table())
    assert_same(
        modelcheck.evaluate(every_way(kind), spread(spark, table), **keys),
        modelcheck.evaluate(every_way(kind), table, **keys),
    )


def no_worse(check):
    """The check with the baseline as its limit, in the metric's own direction."""
    metric = CATALOGUE[re.match(r"\w+", check)[0]]
    return check.replace(">= 0", "<= baseline" if metric.better == "lower" else ">= baseline")


@pytest.mark.parametrize(
    "kind",
    [kind for kind in KINDS if kind.name not in ("tied scores", "data", "drift", "flips")],
    ids=lambda kind: kind.name,
)
def test_joins_baselines_and_clusters_give_the_local_answer(spark, kind):
    """The targets are local, some predictions lack one, and the ids are text."""
    table, older = (
        with_context(kind.table(seed)).with_columns(pl.format("k{}", "id").alias("id"))
        for seed in (0, 1)
    )
    rules = [
        {**rule, "check": no_worse(rule["check"]), "allow_missing": "50%"}
        for rule in every_way(kind)
        if "confidence" in rule and kind.name != "ranking"
    ] or kind.rules(">= baseline", by="group", confidence=0.9, allow_missing="50%")
    cluster = {} if "query" in kind.columns else {"cluster": "customer"}

    def evaluate(place):
        return modelcheck.evaluate(
            rules,
            place(table.drop("y_true", strict=False)),
            targets=table.select("id", "y_true")[7:] if "y_true" in table else None,
            baseline={"data": place(older.drop("y_true", strict=False).reverse())},
            columns={**kind.columns, **cluster, "id": "id"},
        )

    assert_same(evaluate(lambda frame: spread(spark, frame)), evaluate(lambda frame: frame))


def test_a_reference_and_targets_may_be_on_spark_alone(spark):
    table, reference = TWO_CLASSES.table(), TWO_CLASSES.table(1)

    def evaluate(place):
        return modelcheck.evaluate(
            ["roc_auc >= reference", "psi(y_score) < 1", "ks_distance(y_score) < 1"],
            table.drop("y_true"),
            targets=place(table.select("id", "y_true")),
            reference=place(reference),
            columns={"id": "id"},
        )

    assert_same(evaluate(lambda frame: spread(spark, frame)), evaluate(lambda frame: frame))


def test_a_monitor_and_its_failing_rows_are_the_local_ones(spark):
    random, rows = np.random.default_rng(0), 3000
    score = random.random(rows)
    table = pl.DataFrame(
        {
            "id": np.arange(rows),
            "ts": [NOW - timedelta(hours=hours) for hours in random.uniform(1, 1000, rows)],
            "shop": random.choice(["a", "b"], rows),
            "y_true": (random.random(rows) < score).astype(int),
            "y_score": score,
            "order": np.arange(rows) % (rows - 3),
        }
    )
    rules = [
        {"check": "rows >= usual * 0.5", "by": "shop", "last": "2d"},
        {"check": "psi(each) <= 1", "for_each": ["y_*"], "against": "usual", "last": "2d"},
        {"check": "estimated(roc_auc) >= reference - 0.1", "confidence": 0.9},
        {"check": "accuracy >= 0.6", "every": "week", "sequential": True},
        {"check": "quantile(y_score, 0.9) <= 1", "confidence": 0.9},
    ]
    keys = {
        "columns": {"id": "id", "time": "ts"},
        "contract": {"order": {"unique": True}, "y_score": {"max": 0.998}},
        "reference": table.head(1000),
        "cutoff": 0.5,
        "now": NOW,
    }
    ours, local = (
        modelcheck.evaluate(rules, data, **keys) for data in (spread(spark, table), table)
    )
    assert_same(ours, local)
    listed = [report.failing_rows().select("id", "modelcheck_rules") for report in (ours, local)]
    assert listed[0].equals(listed[1])
    assert len(listed[0]) > 3


def test_a_bootstrap_gives_the_local_interval(spark):
    table, rules = TWO_CLASSES.table(), [{"check": "ks > 0", "confidence": 0.9}]
    on_spark = modelcheck.evaluate(rules, spread(spark, table.reverse()))
    assert on_spark.results[0].interval
    assert_same(on_spark, modelcheck.evaluate(rules, table))


def test_large_and_empty_partitions_and_a_tree_of_totals(spark, monkeypatch):
    monkeypatch.setattr("modelcheck.tables.sources.spark.parts.FAN_IN", 2)
    monkeypatch.setattr(dealing, "RANGE_ROWS", 100_000)
    frame = spark.range(0, 1_500_000, 1, 5).where("id < 580000")
    frame = frame.selectExpr("id % 3 = 0 AS y_true", "id % 1000 / (2000 - id % 3) AS y_score")
    rules = ["rows == 580000", {"check": "roc_auc > 0", "confidence": 0.9}]
    assert_same(modelcheck.evaluate(rules, frame), modelcheck.evaluate(rules, frame.toArrow()))


def jobs(spark, rules, frame):
    context, group = spark.sparkContext, str(uuid4())
    context.setJobGroup(group, "counted")
    modelcheck.evaluate(rules, frame)
    context._jsc.sc().listenerBus().waitUntilEmpty()
    return len(context.statusTracker().getJobIdsForGroup(group))


def test_jobs_do_not_grow_with_rules_or_slices(spark):
    frame = spread(spark, TWO_CLASSES.table())
    many = [rule for by in ("group", "id", ["group", "w"]) for rule in TWO_CLASSES.rules(by=by)]
    assert jobs(spark, many, frame) == jobs(spark, ["roc_auc > 0"], frame) <= 5


def test_a_frame_is_computed_once(spark):
    frame = spark.range(0, 1000, 1, 2).selectExpr("reflect('java.lang.Math', 'random') AS r")
    frame = frame.selectExpr("double(r) AS y_score", "double(r) > 0.5 AS y_true")
    rules = ["roc_auc == 1", "distinct(y_score) == 1000", {"check": "rows > 0", "by": "y_score"}]
    assert [one.value for one in modelcheck.evaluate(rules, frame).results] == [1, 1000] + [
        1
    ] * 1000


def stored(spark):
    return set(spark.sparkContext._jsc.getPersistentRDDs().keys())


def test_the_session_is_left_as_it_was(spark, tmp_path):
    frame = spread(spark, TWO_CLASSES.table()).cache()
    frame.count()
    before, settings = stored(spark), spark.conf.getAll
    report = modelcheck.evaluate([{"check": "roc_auc > 0.5", "confidence": 0.9}], frame)
    gc.collect()
    report.write(tmp_path / "report.html")  # its pictures still need the rows
    assert "<svg" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert stored(spark) - before
    del report
    gc.collect()
    assert any(stored(spark) <= before or time.sleep(0.1) for _ in range(300))
    assert stored(spark)
    assert frame.storageLevel.useMemory
    assert spark.conf.getAll == settings


def test_types_and_odd_names(spark):
    schema = (
        "`a.b` decimal(30, 4), `back``tick` timestamp, `^naive$` timestamp_ntz, day date, "
        "`Y_True ` boolean, y_score float, nothing void, twice int, twice int, list array<int>"
    )
    noon = datetime(2027, 2, 28, 12)
    row = (Decimal("1.5"), noon.replace(tzinfo=UTC), noon, noon.date(), True, 0.7, None, 1, 2, [1])
    frame = spark.createDataFrame([row], schema)
    rules = [
        {"check": 'mean("a.b") == 1.5', "by": "a.b"},
        'age("back`tick") == 12h',
        'age("^naive$") == 13h',
        "age(day) == 25h",
        "missing_rate(nothing) == 1",
        {"check": "recall == 1", "cutoff": 0.7},
    ]
    report = modelcheck.assert_passes(rules, frame, now=NOW, timezone="Europe/Oslo")
    assert report.results[0].slice == {"a.b": "1.5"}
    with refused("'twice' occurs 2 times"):
        only("mean(twice) > 0", frame)
    with refused("'list' is a matrix"):
        only("mean(list) > 0", frame)


def test_rows_outside_the_window_are_counted_but_not_read(spark):
    frame = spark.range(100).selectExpr(
        "date_sub(date '2027-02-28', int(id)) AS ts", "if(id < 50, 1, raise_error('read')) AS x"
    )
    rules, keys = [{"check": "mean(x) == 1", "last": "7d"}], {"columns": {"time": "ts"}}
    report = modelcheck.evaluate(rules, frame, now=NOW, **keys)
    assert (report.results[0].rows, report.suites[0].origins[0].rows) == (7, 100)
    later = modelcheck.evaluate(rules, frame, now=NOW + timedelta(days=90), **keys)
    assert later.results[0].status == "inconclusive"


def test_errors_come_back_in_their_own_words(spark):
    table = pl.DataFrame({"id": [1, 2, 2], "y_true": [1, 0, 1], "y_pred": 1, "w": [1, -2, 1]})
    cases = [
        {"columns": {"weight": "w"}},
        {"columns": {"id": "id"}, "targets": {"id": [1, 2], "y_true": [1, 0]}},
    ]
    for keys in cases:
        messages = []
        for data in (table, spread(spark, table)):
            with pytest.raises(modelcheck.ModelcheckError) as caught:
                modelcheck.evaluate(["accuracy > 0"], data, **keys)
            messages.append(str(caught.value))
        assert messages[0] == messages[1]


def test_tables_that_cannot_be_checked(spark):
    with refused("no rows"):
        only("rows > 0", spark.range(0))
    with refused("'high'", "not a number"):
        only("mean(x) > 0", spark.sql("SELECT 'high' AS x"))
    with refused("stream is not a table"):
        only("rows > 0", spark.readStream.format("rate").load())
    with refused("DIVIDE_BY_ZERO") as caught:
        only("mean(x) > 0", spark.range(9).selectExpr("1 / (id - 7) AS x"))
    assert "\tat " not in str(caught.value)


def test_paths_and_tables(spark, tmp_path):
    table = pl.DataFrame({"x": [1.5, 2.5], "note": ['say "hi", ok', "010"]})
    for ending, write in [
        ("parquet", table.write_parquet),
        ("csv", table.write_csv),
        ("jsonl", table.write_ndjson),
    ]:
        (folder := tmp_path / f"{ending} [1]/store=007").mkdir(parents=True)
        write(folder / f"part.{ending}")
    spark.createDataFrame(table.with_columns(store=pl.lit("007")).to_arrow()).createTempView("seen")
    sources = [
        {"path": "parquet [1]"},
        {"path": "csv [1]"},
        {"path": "jsonl [1]"},
        {"table": "seen"},
    ]
    for source in sources:
        rules = [{"check": "mean(x) > 0", "by": ["store", "note"]}]
        file = tmp_path / "a.modelcheck.yaml"
        file.write_text(json.dumps({"data": {"engine": "spark", **source}, "rules": rules}))
        found = [(*one.slice.values(), one.value) for one in modelcheck.evaluate(file).results]
        assert sorted(found) == [("007", "010", 2.5), ("007", 'say "hi", ok', 1.5)]


def test_no_verdict_on_part_of_the_files(spark, tmp_path, monkeypatch):
    lake = tmp_path / "hidden-lake"
    lake.mkdir()
    monkeypatch.setenv("LAKE", f"{lake}/*")

    def message(path):
        with pytest.raises(modelcheck.ModelcheckError) as caught:
            only("mean(x) > 0", {"engine": "spark", "path": str(path)})
        return str(caught.value)

    assert "no files" in message(lake)
    assert "does not exist" in message(lake / "absent")
    pl.DataFrame({"x": [1]}).write_parquet(lake / "a.parquet")
    assert only("mean(x) > 0", {"engine": "spark", "path": "${LAKE}"}).status == "pass"
    (lake / "b.parquet").write_bytes((lake / "a.parquet").read_bytes()[:-20])
    assert "b.parquet" in message("${LAKE}")
    assert "hidden-lake" not in message("${LAKE}")
    (lake / "c.csv").write_text("x,y\n1,2\n1,5,2\n")
    assert "Malformed" in message(lake / "c.csv")
    assert "'.csv', '.parquet'" in message(lake)
    (lake / "_delta_log").mkdir()
    assert "delta" in message(lake)


def in_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode("latin-1"))
    return {"engine": "spark", "path": str(folder)}


def test_files_at_any_depth_count_and_a_glob_keeps_hives_columns(spark, tmp_path):
    nested = {"a.csv": 'x,t\n1,"a ""b"""\n', "late/later/b.csv": "x,t\n3,c\n"}
    assert only("mean(x) > 0", in_files(tmp_path / "nested", nested)).value == 2
    source = in_files(tmp_path / "hive [1]", {"c=01/a.csv": "x\n1\n", "c=02/a.csv": "x\n3\n"})
    rules = {"data": source | {"path": "c=*/*.csv"}, "rules": [{"check": "rows > 0", "by": "c"}]}
    (file := tmp_path / "hive [1]/a.yaml").write_text(json.dumps(rules))
    assert [one.slice["c"] for one in modelcheck.evaluate(file).results] == ["01", "02"]
    with refused("** is one folder deep"):
        only("rows > 0", {"engine": "spark", "path": f"{tmp_path}/nested/**/*.csv"})


@pytest.mark.parametrize(
    ("files", "why"),
    [
        ({"day=1/a.csv": "x\n1\n", "b.csv": "x\n0\n"}, "day=VALUE, and some are not"),
        ({"a.csv": "x\n1\n", "b.csv": ""}, "is empty"),
        ({"a.csv": 'x,t\n1,"ä"\n'}, "not UTF-8"),
        ({"a.csv": 'x,t\n1,"a\n0,b"\n'}, "does not close"),
        ({"a.csv": "x,t\n1,a\nx,t\n"}, "repeats the header"),
        ({"a.jsonl": '{"x": 1, "t": "}{"}\n{"x": 1} {"x": 0}'}, "more than one object"),
        ({"a.csv": 'x,t\n1,"a\\"b"\n1,"a""b"\n'}, "not every line writes quotes so"),
        ({"a.csv": "1,0.5\n0,0.2\n"}, "looks like a row"),
        ({"a.csv": "x\n1\n", "_temporary/0/b.csv": "x\n1\n"}, "_temporary"),
        ({"a.csv": "x\n1\n", "b.csv._COPYING_": "x\n"}, "b.csv._COPYING_"),
    ],
)
def test_what_spark_would_pass_over_is_refused(spark, tmp_path, files, why):
    with refused(why):
        only("rows > 0", in_files(tmp_path, files))


@pytest.mark.parametrize(
    "log", ["_delta_log/0.json", "metadata/v1.metadata.json", ".hoodie/x", "_spark_metadata/0"]
)
def test_no_path_leads_to_the_files_of_a_table_with_a_log(spark, tmp_path, log):
    in_files(tmp_path / "a lake", {f"t/{log}": "v1", "t/c=DE/a.csv": "x\n1\n"})
    for path in ("t/c=DE", "t/*/*.csv", "*/c=DE", ""):
        with refused(f"see its {log.partition('/')[0]}"):
            only("rows > 0", {"engine": "spark", "path": f"{tmp_path}/a lake/{path}"})


def test_a_streams_output_gives_only_what_was_committed(spark, tmp_path):
    spark.range(3).write.parquet(f"{tmp_path}/in")
    stream = spark.readStream.schema("id long").parquet(f"{tmp_path}/in").writeStream
    stream = stream.option("checkpointLocation", f"{tmp_path}/progress").trigger(availableNow=True)
    stream.start(f"{tmp_path}/out").awaitTermination()
    pl.DataFrame({"id": [9]}).write_parquet(tmp_path / "out/part-of-a-failed-batch.parquet")
    assert only("mean(id) > 0", {"engine": "spark", "path": f"{tmp_path}/out"}).value == 1


def test_sparks_own_text_output(spark, tmp_path):
    """Its first partition is empty, its CSV has no header, and a quote follows a backslash."""
    note = 'say "hi", 5" \\ ok'
    frame = (
        spark.range(0, 4, 1, 2).filter("id > 1").withColumn("note", pyspark.sql.functions.lit(note))
    )
    frame.write.json(f"{tmp_path}/json")
    frame.write.csv(f"{tmp_path}/bare")
    frame.write.csv(f"{tmp_path}/headed", header=True)
    assert not min(file.stat().st_size for file in tmp_path.glob("bare/part*"))
    for path, keys in {"json": {}, "headed": {}, "bare": {"header": ["id", "note"]}}.items():
        source = {"engine": "spark", "path": f"{tmp_path}/{path}", **keys}
        result = only("mean(id) > 0", source, by="note")
        assert (result.value, result.slice) == (2.5, {"note": note})
    with refused("names 1 columns"):
        only("rows > 0", source | {"header": ["id"]})
    with refused("repeats the header"):
        only("rows > 0", source | {"path": f"{tmp_path}/headed"})


@pytest.mark.parametrize("type", ["timestamp", "timestamp_ntz", "date"])
def test_only_the_rows_near_each_span_are_read(spark, type):
    days = f"CASE WHEN id > 0 THEN date_add('2025-01-01', int(id)) END::{type} AS ts"
    raw = source_of_frame(spark.range(90).selectExpr(days)).open(frozenset(), "data")
    starts = [datetime(2025, month, 10, tzinfo=UTC) for month in (1, 3)]
    spans = tuple((start, start + timedelta(days=1)) for start in starts)
    parts = raw.read(Selection(("ts",), spans=("ts", spans)))
    read = parts.total(lambda part: [(None, part.to_series().to_list())], list.__add__)[None]
    assert None in read
    assert 3 <= len(read) <= 7


def test_the_name_of_a_table_may_be_a_secret(spark, monkeypatch):
    monkeypatch.setenv("TABLE", "hidden_schema.hidden_table")
    with refused("${TABLE}", "cannot be found") as caught:
        only("rows > 0", {"engine": "spark", "table": "${TABLE}"})
    assert "hidden" not in str(caught.value)


PLUGIN = """
import modelcheck

def cubed(error):
    return abs(error) ** 3

@modelcheck.metric(modelcheck.Sums({"total": cubed}), better="lower")
def mean_cube(total, weight):
    return total / weight

@modelcheck.metric(modelcheck.Sums({"total": lambda error: error.absent}), better="lower")
def broken(total):
    return total

@modelcheck.evaluator(better="lower")
def worst(target, prediction):
    return abs(target - prediction).max()
"""
ERRORS = "SELECT 0.5 AS y_true, id + 0.5 AS y_pred FROM range(0, 3, 1, 2)"


def test_evaluators_from_a_plugin_file(spark, tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(PLUGIN)
    frame, plugins = spark.sql(ERRORS), [str(tmp_path / "mine.py")]
    modelcheck.assert_passes(["mean_cube == 3", "worst == 2"], frame, plugins=plugins)
    with refused("AttributeError", "absent"):
        modelcheck.evaluate(["broken < 1"], frame, plugins=plugins)
    monkeypatch.setattr(dataset, "MOST_GATHERED", 2)
    with refused("'worst'", "at most 2"):
        modelcheck.evaluate(["mean_cube == 3", "worst == 2"], frame, plugins=plugins)


def test_evaluators_from_a_module_that_the_executors_lack(spark, tmp_path, monkeypatch):
    (tmp_path / "only_here.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(tmp_path)
    __import__("only_here")
    try:
        assert only("mean_cube == 3", spark.sql(ERRORS)).status == "pass"
    finally:
        del (
            sys.modules["only_here"],
            CATALOGUE["mean_cube"],
            CATALOGUE["broken"],
            CATALOGUE["worst"],
        )


def test_executors_with_another_version_are_refused(spark, monkeypatch):
    monkeypatch.setattr("modelcheck.tables.sources.spark.tasks.__version__", "0.0.1")
    with refused("executors need modelcheck", "PYSPARK_PYTHON"):
        only("rows > 0", spark.range(3))


def test_executors_without_modelcheck_are_refused(spark, tmp_path, monkeypatch):
    (tmp_path / "modelcheck.py").write_text("import absent_package")
    python = tmp_path / "python"  # which finds that file first
    python.write_text(f'#!/bin/sh\ncd "{tmp_path}" && exec "{sys.executable}" "$@"')
    python.chmod(0o755)
    monkeypatch.setattr(spark.sparkContext, "pythonExec", str(python))
    with refused("No module named", "executors need modelcheck"):
        only("rows > 0", spark.range(0, 3, 1, 1))


def test_the_command_line_starts_a_quiet_session_of_its_own(tmp_path):
    pl.DataFrame({"x": np.arange(5)}).write_parquet(tmp_path / "a.parquet")
    rules = tmp_path / "a.modelcheck.yaml"
    rules.write_text("data: {engine: spark, path: a.parquet}\nrules: [mean(x) == 2]")

    def check(**changes):
        given = {**os.environ, **spark_session.ENVIRONMENT, "PYSPARK_PYTHON": "", **changes}
        environment = {name: value for name, value in given.items() if value}
        command = [sys.executable, "-m", "modelcheck", "check", rules, "--format", "json"]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=180)
        assert "Traceback" not in done.stderr
        assert json.loads(done.stdout)["passed"] == (done.returncode == 0)
        return done

    assert check().returncode == 0
    assert "needs Java" in check(JAVA_HOME=str(tmp_path)).stderr
    assert "Spark Connect" in check(SPARK_REMOTE="local").stderr


def test_two_executors_in_separate_processes(tmp_path):
    home = tmp_path / "home"  # the workers write their logs here
    home.mkdir()
    for part in Path(pyspark.__file__).parent.iterdir():
        (home / part.name).symlink_to(part)
    (home / "RELEASE").touch()
    program = f"import test_spark; test_spark.on_two_executors({str(tmp_path)!r})"
    support = str(Path(__file__).parents[2] / "support")
    environment = {"SPARK_HOME": str(home), "SPARK_SCALA_VERSION": "2.13", "PYTHONPATH": support}
    done = subprocess.run(
        [sys.executable, "-c", program],
        cwd=Path(__file__).parent,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr[-3000:]


def on_two_executors(folder):
    spark = spark_session.start(
        "local-cluster[2,1,1024]",
        folder,
        scheduler_minRegisteredResourcesRatio="1",
        cores_max="2",
    )
    dealing.RANGE_ROWS, dataset.PART_ROWS, join.PART_ROWS = 500, 50, 8
    test_joins_baselines_and_clusters_give_the_local_answer(spark, TWO_CLASSES)
    executors = spark.sparkContext._jsc.sc().statusStore().executorList(True)
    assert sum(executors.apply(n).totalTasks() > 0 for n in range(executors.size())) == 2
    spark.stop()
