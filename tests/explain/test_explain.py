import json
import runpy
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import yaml
from sklearn import metrics

import modelcheck

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
ROWS = 6000
NOW = datetime(2027, 3, 1, tzinfo=UTC)


def features(rows=ROWS):
    random = np.random.default_rng(1)
    return pl.DataFrame(
        {
            "country": random.choice(["BR", "DE", "FR", "IN", "US"], rows),
            "device": random.choice(["phone", "tablet", "desk"], rows),
            "amount": random.lognormal(3, 1, rows),
            "age": random.integers(18, 80, rows),
        }
    )


def classified(table, weak, seed=2):
    """A good classifier, which is worse than a coin where it is weak."""
    random = np.random.default_rng(seed)
    target = random.random(len(table)) < 0.4
    margin = np.where(table.with_columns(weak=weak)["weak"], -1, 4) * (target - 0.5)
    score = 1 / (1 + np.exp(-margin - random.normal(size=len(table))))
    return table.with_columns(y_true=1 * target, y_pred=1 * (score > 0.5), y_score=score)


def regressed(table, weak):
    """Too high, and scattered, where it is weak."""
    random = np.random.default_rng(3)
    target, noise = random.normal(50, 5, len(table)), random.normal(size=len(table))
    error = np.where(table.with_columns(weak=weak)["weak"], 4 + 3 * noise, noise)
    return table.with_columns(y_true=target, y_pred=target + error)


def explained(rule, table, **keys):
    [miss] = modelcheck.evaluate([rule], data=table, now=NOW, **keys).explain().misses
    return miss


def wheres(miss):
    return [one.where for one in miss.slices]


def checked(check, where, table, **keys):
    rule = {"check": check, "where": where}
    [result] = modelcheck.evaluate([rule], data=table, now=NOW, **keys).results
    assert result.status != "inconclusive", result.reason
    return result


BRAZIL = pl.col("country") == "BR"
BRAZILIAN_PHONES = BRAZIL & (pl.col("device") == "phone")
THOSE = ["country = 'BR' AND device = 'phone'"]


@pytest.mark.parametrize(
    "check",
    [
        *("accuracy >= 1", "recall >= 1", "precision >= 1", "mcc >= 1", "fp <= 1"),
        *("f1(average=macro) >= 1", "log_loss <= 0", "roc_auc >= 1"),
        *("average_precision >= 1", "ks >= 1", "recall_at_fpr(0.05) >= 1"),
    ],
)
def test_a_classifier_is_explained_whatever_the_metric(check):
    miss = explained(check, classified(features(), BRAZILIAN_PHONES))
    assert wheres(miss) == THOSE
    assert miss.worst_rows


@pytest.mark.parametrize(
    "check",
    [
        *("mse <= 1", "r2 >= 0.99", "mape <= 0.1%", "median_absolute_error <= 0.1"),
        *("error_quantile(0.95) <= 1", "max_error <= 5", "-0.1 <= bias <= 0.1", "bias == 0"),
    ],
)
def test_a_regression_is_explained_whatever_the_metric(check):
    table = regressed(features(), BRAZILIAN_PHONES)
    miss = explained(check, table)
    assert wheres(miss) == THOSE
    furthest = (table["y_pred"] - table["y_true"]).arg_max() + 1
    assert str(furthest) in [row.id for row in miss.worst_rows]


def test_calibration_is_explained():
    random, table = np.random.default_rng(0), features()
    score = random.random(ROWS)
    chance = np.where(table["country"] == "BR", score / 3, score)
    table = table.with_columns(y_score=score, y_true=1 * (random.random(ROWS) < chance))
    for check in ("ece <= 0.01", "0.99 <= calibration_ratio <= 1.01"):
        assert wheres(explained(check, table)) == ["country = 'BR'"]


@pytest.mark.parametrize("check", ["roc_auc >= 1", "balanced_accuracy >= 1"])
def test_rare_positives_are_not_drowned_by_the_negatives(check):
    random, table = np.random.default_rng(0), features(100_000)
    target = random.random(len(table)) < 0.01
    signal = np.where(table.select(BRAZILIAN_PHONES).to_series(), 0, 3) * target
    table = table.with_columns(y_true=1 * target, y_score=signal + random.normal(size=len(table)))
    assert wheres(explained(check, table, cutoff=1.5)) == THOSE


def test_the_figures_are_exact_and_weighted():
    table = classified(features(), BRAZIL).with_columns(w=pl.col("age") / 7)
    [found] = explained("roc_auc >= 0.95", table, columns={"weight": "w"}).slices

    def auc(rows):
        return metrics.roc_auc_score(rows["y_true"], rows["y_score"], sample_weight=rows["w"])

    assert (found.where, found.rows) == ("country = 'BR'", len(table.filter(BRAZIL)))
    assert found.value == pytest.approx(auc(table.filter(BRAZIL)))
    assert found.value_without == pytest.approx(auc(table.filter(~BRAZIL)))
    assert found.meets_limit_without


def test_a_plugin_is_searched_by_what_it_measures_and_may_refuse_a_slice(tmp_path):
    (tmp_path / "own.py").write_text(
        "import modelcheck\n"
        "@modelcheck.evaluator(better='lower')\n"
        "def explained_shortfall(target, prediction):\n"
        "    assert len(target) > 2000\n"
        "    return (target - prediction).clip(0).mean()\n"
    )
    shift = pl.when(BRAZIL).then(9).when(pl.col("country") == "IN").then(-2).otherwise(0)
    table = regressed(features(), pl.lit(False)).with_columns(pl.col("y_pred") + shift)
    miss = explained("explained_shortfall <= 0.1", table, plugins=[str(tmp_path / "own.py")])
    assert (miss.slices[0].where, miss.slices[0].value) == ("country = 'IN'", None)


def test_against_a_baseline_it_finds_where_the_new_model_lost():
    shared = pl.col("country") == "US"
    old = classified(features(), shared)
    new = classified(features(), shared | BRAZILIAN_PHONES).with_row_index("key")
    baseline = {"data": old.with_row_index("key").select("key", "y_pred", "y_score").reverse()}
    for check in ("accuracy >= baseline", "roc_auc >= baseline - 0.001"):
        miss = explained(check, new, baseline=baseline, columns={"id": "key"})
        [found] = miss.slices
        assert [found.where] == THOSE
        assert found.value < 0.5 < 0.9 < found.baseline
        assert found.value_without == pytest.approx(found.baseline_without)
        worst = new[[int(row.id) for row in miss.worst_rows]]
        assert worst.select(BRAZILIAN_PHONES).to_series().all()


def test_a_rule_is_searched_within_its_own_rows():
    times = pl.Series([NOW - timedelta(days=1 + 20 * (n % 2)) for n in range(ROWS)])
    table = features().with_columns(ts=times)
    old = (pl.col("ts") < NOW - timedelta(days=7)) & (pl.col("device") == "desk")
    table = classified(table, BRAZILIAN_PHONES | old | (pl.col("age") < 25))
    rule = {"check": "accuracy >= 0.9", "by": "country", "where": "age >= 25", "last": "7d"}
    miss = explained(rule, table, columns={"time": "ts"})
    assert (miss.result.slice, wheres(miss)) == ({"country": "BR"}, ["device = 'phone'"])
    assert miss.rows == miss.result.rows
    assert miss.id_column == "row inside `last`"


def test_each_label_is_explained_apart():
    random, table = np.random.default_rng(0), features()
    table = table.with_columns(y_true=random.choice(["cat", "dog", "owl"], ROWS))
    lost = ((pl.col("y_true") == "cat") & BRAZIL) | (
        (pl.col("y_true") == "owl") & (pl.col("age") >= 60)
    )
    table = table.with_columns(y_pred=pl.when(lost).then(pl.lit("dog")).otherwise("y_true"))
    misses = modelcheck.evaluate("recall(label=each) >= 0.9", data=table).explain().misses
    found = {miss.result.slice["label"]: wheres(miss) for miss in misses}
    assert found == {"cat": ["country = 'BR'"], "owl": ["age >= 60"]}


def test_a_gap_is_searched_in_its_worst_slice():
    rule = {"check": "gap(accuracy) <= 0.01", "by": "country"}
    miss = explained(rule, classified(features(), BRAZILIAN_PHONES))
    assert "country=BR" in miss.note
    assert wheres(miss) == ["device = 'phone'"]


def test_a_ranking_is_sliced_by_whole_queries():
    random = np.random.default_rng(0)
    table = features(1000).with_row_index("q").join(pl.DataFrame({"doc": range(8)}), how="cross")
    relevant = 1 * (table["doc"] < 2).to_numpy()
    signal = np.where(table["country"] == "BR", -1, 3) * relevant
    table = table.with_columns(
        y_true=relevant,
        y_score=signal + random.normal(size=len(table)),
        colour=random.choice(["red", "blue"], len(table)),
    )
    columns = {"query": "q", "item": "doc"}
    miss = explained("ndcg(5) >= 0.95", table, columns=columns)
    [found] = miss.slices
    assert miss.columns == ("country", "device", "amount", "age")
    assert found.value == pytest.approx(
        checked("ndcg(5) >= 0", found.where, table, columns=columns).value
    )
    assert (miss.id_column, miss.worst_rows[0].values) == ("q", {"ndcg": "0"})


@pytest.mark.parametrize("check", ["missing_rate(note) <= 1%", "mae <= 100"])
def test_missing_values_are_traced(check):
    table = regressed(features(), pl.lit(False)).with_columns(
        note=pl.when(~BRAZILIAN_PHONES).then(1), y_pred=pl.when(~BRAZILIAN_PHONES).then("y_pred")
    )
    [found] = explained(check, table.drop("note") if "mae" in check else table).slices
    assert ([found.where], found.value, found.value_without) == (THOSE, 1, 0)


def test_duplicates_and_outliers_are_traced():
    table = features().with_row_index("order")
    table = pl.concat([table, table.filter(BRAZIL)]).with_columns(
        price=pl.when(BRAZILIAN_PHONES).then(-1).otherwise(5)
    )
    assert wheres(explained("duplicate_rate(order) <= 0", table)) == ["country = 'BR'"]
    assert wheres(explained("min(price) >= 0", table)) == THOSE


@pytest.mark.parametrize(
    ("rule", "why"),
    [
        ("rows >= 1e6", "rows as a whole"),
        ("psi(amount) <= 0.01", "Drift"),
        ({"check": "accuracy >= 0.5", "where": "age > 200"}, "no value"),
        ({"check": "accuracy >= 0.5", "where": "age > 200", "by": "device"}, "no rows"),
        ({"check": "roc_auc >= 0.5", "where": "y_true = 1"}, "no value"),
    ],
)
def test_it_says_why_there_is_nothing_to_search(rule, why):
    table = classified(features(), BRAZIL)
    miss = explained(rule, table, reference=table.with_columns(pl.col("amount") * 3))
    assert why in miss.note
    assert not miss.slices and not miss.worst_rows


def awkward_columns():
    random = np.random.default_rng(5)
    x, pick = random.random(ROWS), random.integers(0, 6, ROWS)
    low, first = x < 0.15, pick == 0

    def words(*choices):
        return pl.Series(choices).gather(pick)

    def with_gaps(values):
        return pl.Series(values).scatter(np.flatnonzero(pick == 5), None)

    times = pl.Series(np.datetime64("2026-10-01", "us") + (x * 8e12).astype("timedelta64[us]"))
    return {
        "quotes": ('it\'s "odd"', words("O'Neil \\", " O'Neil \\ ", *"abcd"), pick < 2),
        "keyword": ("order", words("select", *"abcd", None), first),
        "missing word": ("c", words("NA", *"abcde"), first),
        "missing word among gaps": ("c", words("NULL", *"abcd", None), first | (pick == 5)),
        "constant's name": ("true", words("2027-01-01", *"abcde"), first),
        "function's name": ("current_date", pick, first),
        "pattern": ("^a.*$", words("007", "7", *"abcd"), first),
        "dotted": ("größe.cm", x * 1e-7, low),
        "missing text": ("c", words("", "  ", None, *"abc"), pick < 3),
        "missing number": ("c", np.where(first, np.nan, x), first),
        "present number": ("c", np.where(first, x, np.nan), first),
        "range with gaps": ("c", with_gaps(-x), (x > 0.4) & (x < 0.6) & (pick != 5)),
        "single precision": ("c", (x * 3).round(2).astype(np.float32), x > 0.7),
        "few in single precision": ("c", (pick / 10 + 0.7).astype(np.float32), first),
        "infinite": ("c", np.where(first, np.inf, x), first),
        "huge": ("c", x * 1e22, low),
        "boolean": ("c", with_gaps(first), first),
        "yes and no": ("c", words("yes", "no", "no", "no", "NA", "no"), first),
        "time": ("c", with_gaps(times), low & (pick != 5)),
        "date": ("c", times.dt.date(), x > 0.8),
        "category": ("c", words(*"abcdef").cast(pl.Categorical), first),
    }


AWKWARD = awkward_columns()


@pytest.mark.parametrize("ending", ["parquet", "csv"])
@pytest.mark.parametrize("kind", AWKWARD)
def test_a_condition_pasted_into_a_rule_file_selects_the_reported_rows(kind, ending, tmp_path):
    name, values, weak = AWKWARD[kind]
    table = regressed(pl.DataFrame({"x": values}), pl.lit(pl.Series(weak)))
    table = pl.DataFrame({name: table["x"], "y_true": table["y_true"], "y_pred": table["y_pred"]})
    path = tmp_path / f"table.{ending}"
    getattr(table, f"write_{ending}")(path)
    found = explained("mae <= 0.1", path, timezone="Asia/Kolkata").slices[0]
    where = yaml.safe_load(f"where: {found.where}")["where"]
    result = checked("mae <= 100", where, path, timezone="Asia/Kolkata")
    assert (result.rows, result.value) == (found.rows, pytest.approx(found.value))
    assert found.rows == pytest.approx(weak.sum(), rel=0.15)


def test_outputs_and_ids_are_never_offered():
    table = classified(features(), pl.int_range(pl.len()) < 600).with_columns(
        key=pl.int_range(pl.len()),
        serial=pl.int_range(pl.len()) + 1000,
        customer_id=pl.int_range(pl.len()) // 20,
        uuid=pl.format("u{}", pl.int_range(pl.len())),
        w=pl.when(pl.int_range(pl.len()) < 600).then(2).otherwise(1),
        truth=pl.format("class {}", "y_true"),
        old=1 - pl.col("y_score"),
        nested=pl.concat_list("age"),
    )
    keys = {"columns": {"id": "KEY", "weight": "w"}, "baseline": {"columns": {"score": "old"}}}
    miss = explained("accuracy >= 0.99", table, **keys)
    assert miss.columns == ("country", "device", "amount", "age")
    assert not miss.slices


def test_each_slice_is_told_once():
    table = features().with_columns(
        name=pl.col("country").str.to_lowercase(), cents=pl.col("amount") * 100
    )
    table = classified(table, BRAZIL | (pl.col("amount") > 77.7))
    first, second = wheres(explained("accuracy >= 0.99", table))
    assert "'br'" in first.lower()
    assert second.startswith(("amount >= ", "cents >= "))


def test_a_few_bad_clusters_do_not_confirm_themselves():
    random = np.random.default_rng(0)
    shops = features(60).with_row_index("shop").with_columns(bad=random.random(60) < 0.15)
    table = classified(shops[random.integers(0, 60, ROWS)], pl.col("bad")).drop("bad")
    assert explained("accuracy >= 0.99", table).slices
    assert not explained("accuracy >= 0.99", table, columns={"cluster": "shop"}).slices


def test_the_order_of_rows_with_ids_changes_nothing():
    table = classified(features(), BRAZIL & (pl.col("amount") > 30)).with_row_index("id")
    one, other = (
        explained("roc_auc >= 1", rows, columns={"id": "id"})
        for rows in (table, table.sort("y_score"))
    )
    assert wheres(one) == wheres(other) != []
    assert one.worst_rows == other.worst_rows


def test_the_surest_mistakes_come_first_in_a_table_of_several_parts():
    table = classified(features(600_000).select("country"), BRAZIL)
    miss = explained("recall >= 0.99", table, cutoff=0.5)
    positives = table.with_row_index("row", 1).filter(y_true=1).sort("y_score")
    assert [int(row.id) for row in miss.worst_rows] == positives["row"][:10].to_list()
    assert miss.slices[0].rows == len(table.filter(BRAZIL))


@pytest.mark.parametrize("rows", [1, 2, 25])
@pytest.mark.parametrize("check", ["mae <= 0", "median_absolute_error <= 0", "max_error <= 0"])
def test_a_tiny_table_has_nothing_that_stands_out(rows, check):
    assert not explained(check, regressed(features(rows), pl.lit(False))).slices


def test_the_misses_are_capped():
    rules = [{"check": f"accuracy >= 0.99{n}", "by": "age"} for n in range(5)]
    report = modelcheck.evaluate(rules, data=classified(features(), BRAZIL))
    [suite] = report.explain().to_dict()["suites"]
    assert len(suite["misses"]) == 20
    assert len({miss["rule"] for miss in suite["misses"]}) == 5
    assert suite["left_out"] == sum(result.missed for result in report.results) - 20


def test_a_table_too_large_to_hold_is_refused_by_name(tmp_path):
    path = tmp_path / "vast.parquet"
    pl.select(x=pl.repeat(1, 20_000_001, dtype=pl.Int8)).write_parquet(path)
    with pytest.raises(modelcheck.ModelcheckError, match=r"vast\.parquet: explain holds"):
        modelcheck.evaluate("rows <= 1", data=path).explain()


def test_users_text_stays_text():
    hostile = "<script>x</script>|`\x1b[2J"
    table = classified(features(), BRAZIL).with_columns(
        pl.col("country").replace("BR", hostile), id=pl.format("<img>{}", pl.int_range(pl.len()))
    )
    explanation = modelcheck.evaluate("recall >= 1", data=table, name="<b>").explain()
    assert explanation.misses[0].slices[0].where == f"country = '{hostile}'"
    for page in (explanation._repr_html_(), explanation.render("markdown")):
        tags, parser = set(), HTMLParser()
        parser.handle_starttag = lambda tag, _, tags=tags: tags.add(tag)
        parser.feed(page)
        assert "code" in tags and not tags & {"script", "img", "b"}
    assert hostile[:10] not in explanation.render("html")
    assert "\x1b" not in str(explanation)


def test_the_command_writes_every_format_and_keeps_the_verdict(tmp_path):
    classified(features(), BRAZIL).write_csv(tmp_path / "t.csv")
    (tmp_path / "good.yaml").write_text("data: t.csv\nrules: [recall >= 0.99, recall >= 0.1]")
    (tmp_path / "bad.yaml").write_text("data: absent.csv\nrules: [recall >= 0.99]")
    reports = [f"--report=out.{ending}" for ending in ("json", "md", "html", "xml")]
    command = [sys.executable, "-m", "modelcheck", "explain", "good.yaml", "bad.yaml", *reports]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2
    written = json.loads((tmp_path / "out.json").read_text())
    good, bad = written["suites"]
    assert not written["passed"] and "absent.csv" in bad["error"]
    assert [miss["slices"][0]["where"] for miss in good["misses"]] == ["country = 'BR'"]
    for shown in (done.stdout, *((tmp_path / f"out.{e}").read_text() for e in ("md", "html"))):
        assert "country = " in shown and "absent.csv" in shown
    assert "<failure" in (tmp_path / "out.xml").read_text()


def test_a_passing_report_has_nothing_to_explain():
    explanation = modelcheck.evaluate("rows >= 1", data=features()).explain()
    assert explanation and "nothing to explain" in str(explanation)


def test_a_planted_slice_comes_first_and_noise_is_quiet():
    trial = runpy.run_path(str(BENCHMARKS / "explain.py"))["trial"]
    runs = [(seed, metric) for seed in range(7) for metric in ("accuracy", "roc_auc", "mse")]
    assert np.mean([trial(*run, plant=True) for run in runs]) >= 0.9
    assert np.mean([trial(*run, plant=False, rows=3000) for run in runs]) >= 0.95
