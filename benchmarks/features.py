"""Each feature beside its floor, which is a plain polars read of the columns that it needs.

python benchmarks/features.py [--rows N] [SECTION...]
"""

import argparse
import json
import tempfile
from datetime import timedelta
from pathlib import Path

import polars as pl
import tables
from harness import header, peak_megabytes, process, row, seconds, shown
from peers import EIGHT, FIVE, rules

import modelcheck
from modelcheck import history

THREE = ["y_true", "y_pred", "y_score"]
NOW = tables.YEAR_END


@modelcheck.evaluator(better="lower")
def worst_miss(target, prediction):
    return abs(target - prediction).max()


def cases():
    """A name, a table, its needed columns, the rules, and the top-level keys."""
    context = tables.with_context

    def eight(name, more=(), columns=None, metrics=EIGHT, keys=None, **options):
        roles = dict(zip(["target", "prediction", "score"], THREE, strict=True)) | (columns or {})
        checks = rules(metrics, **options) if isinstance(metrics[0], str) else metrics
        return name, context, [*roles.values(), *more], checks, {"columns": roles, **(keys or {})}

    old = {"baseline": {"columns": {"prediction": "old_pred", "score": "old_score"}}}
    no_worse = [{"check": f"{metric} >= baseline", "confidence": 0.95} for metric in EIGHT]
    many = [{"check": f"{EIGHT[n % 8]} >= {n / 1000}"} for n in range(500)]
    texts = {"target": "true_text", "prediction": "pred_text"}
    yield eight("Eight metrics")
    yield eight("50 rules", metrics=many[:50])
    yield eight("500 rules", metrics=many)
    yield eight("Text labels", columns=texts, keys={"positive": "fraud"})
    yield eight("Weights", columns={"weight": "weight"})
    yield eight("Float32 scores", columns={"score": "score32"})
    yield eight("11 distinct scores", columns={"score": "tied_score"})
    yield "0.1% positives", tables.rare_positives, THREE, rules(EIGHT), {}
    yield eight("A `where`", ["amount"], where="amount > 50")
    yield eight("200 slices", ["segment"], by="segment")
    yield eight("200 slices of text", ["country"], by="country")
    yield eight("1,200 crossed slices", ["country", "device"], by=["country", "device"])
    yield eight("50,000 slices", ["store"], by="store")
    yield eight("365 daily windows", columns={"time": "ts"}, every="day")
    yield eight("`last: 7d` of a year", columns={"time": "ts"}, last=timedelta(days=7))
    yield eight("Intervals", confidence=0.95)
    yield eight("Intervals, 200 slices", ["segment"], by="segment", confidence=0.95)
    yield eight("Intervals, a baseline", ["old_pred", "old_score"], metrics=no_worse, keys=old)
    yield eight("Intervals, clusters of 10", columns={"cluster": "customer"}, confidence=0.95)
    labels = rules(["accuracy", "mcc", "f1(average=macro)", "recall(label=each)"])
    yield "1,000 classes", tables.many_classes, THREE[:2], labels, {}
    yield "Five regression metrics", tables.regression, THREE[:2], rules(FIVE), {}
    yield "A median", tables.regression, THREE[:2], rules(["median_absolute_error"]), {}
    yield "A plugin evaluator", tables.regression, THREE[:2], rules(["worst_miss"]), {}
    data = rules(["rows", "missing_rate(amount)", "mean(amount)", "duplicate_rate(id)", "age(ts)"])
    yield "Five rules on the data", context, ["amount", "id", "ts"], data, {}


def features(rows):
    header("Case", "1,000 rows", f"{rows // 10:,} rows", f"{rows:,} rows", "Floor", "Times floor")
    for name, make, needed, checks, keys in cases():
        paths = [tables.saved(make, size) for size in (1000, rows // 10, rows)]
        times = [
            seconds(lambda: modelcheck.evaluate(checks, data=p, now=NOW, **keys)) for p in paths
        ]
        floor = seconds(lambda: pl.read_parquet(paths[-1], columns=needed))
        row(name, *map(shown, [*times, floor]), f"{times[-1] / floor:.1f}")


def formats(rows):
    header("Table", "modelcheck", "Plain polars", "Times that")
    readers = {
        "parquet": pl.read_parquet,
        "arrow": lambda path: pl.read_ipc(path).sum(),  # mapping a file reads none of it
        "csv": pl.read_csv,
        "csv.gz": pl.read_csv,
        "jsonl": pl.read_ndjson,
        "json": pl.read_json,
        "xlsx": pl.read_excel,
    }
    light = ["accuracy >= 0", "mean(y_score) >= 0"]

    def compare(name, plain, **keys):
        ours, floor = seconds(lambda: modelcheck.evaluate(light, **keys)), seconds(plain)
        row(name, shown(ours), shown(floor), f"{ours / floor:.1f}")

    for ending, read in readers.items():
        size = rows // {"json": 10, "xlsx": 50}.get(ending, 1)
        path = tables.saved(tables.two_classes, size, ending)
        compare(f"{ending}, {size:,} rows", lambda: read(path), data=path)
    wide = tables.saved(tables.unused_columns, rows // 10)
    name = f"parquet with 500 unused columns, {rows // 10:,} rows"
    compare(name, lambda: pl.read_parquet(wide, columns=THREE), data=wide)
    left, right = (
        tables.saved(make, rows) for make in (tables.predictions_by_id, tables.targets_by_id)
    )

    def join():
        return pl.read_parquet(left).join(pl.read_parquet(right), "id", "full", validate="1:1")

    compare(
        f"A join of {rows:,} shuffled ids", join, data=left, targets=right, columns={"id": "id"}
    )


def doors(rows):
    header("Eight metrics through", "1,000 rows", f"{rows:,} rows")
    times = {}
    for size in (1000, rows):
        with tempfile.TemporaryDirectory() as scratch:
            for name, work in _doors(tables.saved(tables.two_classes, size), Path(scratch)):
                times.setdefault(name, []).append(seconds(work))
    for name, both in times.items():
        row(name, *map(shown, both))


def _doors(path, folder):
    checks, frame = rules(EIGHT), pl.read_parquet(path).to_pandas()
    for number in range(100):
        text = json.dumps({"data": str(path), "rules": [f"{m} >= {number / 1e4}" for m in EIGHT]})
        (folder / f"{number}.modelcheck.yaml").write_text(text)
    one = folder / "0.modelcheck.yaml"
    yield "Python, from a file", lambda: modelcheck.evaluate(one)
    yield "Python, from a pandas frame", lambda: modelcheck.evaluate(checks, data=frame)
    yield "The command line", process("-m", "modelcheck", "check", one)
    for ending in ("json", "md", "xml", "prom", "html"):
        report = ["--report", folder / f"report.{ending}"]
        yield f"... with a `.{ending}` report", process("-m", "modelcheck", "check", one, *report)
    kept = ["--history", folder / "history.sqlite"]
    yield "... with a history", process("-m", "modelcheck", "check", one, *kept)
    yield "... for 100 rule files", process("-m", "modelcheck", "check", folder)
    pytest = [
        "-m",
        "pytest",
        "--disable-plugin-autoload",
        "-p",
        "modelcheck",
        "-p",
        "no:cacheprovider",
    ]
    yield "pytest", process(*pytest, one)
    yield "... for 100 rule files, as 800 tests", process(*pytest, folder)


def long_history(_):
    header("Runs in the history", "Adding one")
    report = modelcheck.evaluate(rules(EIGHT), data=tables.saved(tables.two_classes, 1000))
    with tempfile.TemporaryDirectory() as scratch:
        for runs in (1, 10_000):
            file = Path(scratch, f"{runs}.sqlite")
            for _ in range(runs):
                history.append(file, report)
            row(f"{runs:,}", shown(seconds(lambda: history.append(file, report), 25)))


def memory(rows):
    header("Rules on a folder of Parquet", "Rows", "Time", "Peak memory")
    jobs = {
        "f1, mse and log_loss, also by 200 slices": [
            *rules(["f1", "mse", "log_loss"]),
            *rules(["f1", "mse", "log_loss"], by="segment"),
        ],
        "roc_auc": rules(["roc_auc"]),
    }
    for name, checks in jobs.items():
        for size in (rows, 10 * rows):
            folder, peaks = tables.lake(size), []
            taken = seconds(lambda: peaks.append(peak_megabytes(checks, data=folder)), 1)
            row(name, f"{size:,}", shown(taken), f"{peaks[0]:,.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sections", nargs="*", help="features, formats, doors, long_history or memory"
    )
    parser.add_argument("--rows", type=int, default=10_000_000)
    options = parser.parse_args()
    for section in (features, formats, doors, long_history, memory):
        if section.__name__ in options.sections or not options.sections:
            section(options.rows)
