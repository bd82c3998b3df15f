"""Each feature beside its floor, which is a plain polars read of the columns that it needs.

python benchmarks/features.py [--rows N] [SECTION...]
"""

import argparse
import json
import tempfile
from pathlib import Path

import tables
from harness import clocked, first_call, header, medians, process, row, shown
from peers import EIGHT, gate, rules

THREE = ["y_true", "y_pred", "y_score"]
HEADINGS = "modelcheck", "Peak memory", "Floor", "Times floor"


def cases():
    """A name, a table, its needed columns, the rules, and the top-level keys."""
    context = tables.with_context

    def eight(name, more=(), columns=None, metrics=EIGHT, keys=None, **options):
        roles = dict(zip(["target", "prediction", "score"], THREE, strict=True)) | (columns or {})
        checks = rules(metrics, **options) if isinstance(metrics[0], str) else metrics
        return name, context, [*roles.values(), *more], checks, {"columns": roles, **(keys or {})}

    old = {"baseline": {"columns": {"prediction": "old_pred", "score": "old_score"}}}
    signs = zip(EIGHT, [">="] * 6 + ["<="] * 2, strict=True)
    no_worse = [{"check": f"{name} {sign} baseline", "confidence": 0.95} for name, sign in signs]
    many = [{"check": f"{EIGHT[n % 8]} >= {n / 1000}"} for n in range(500)]
    texts = {"target": "true_text", "prediction": "pred_text"}
    yield eight("Eight metrics")
    yield eight("500 rules", metrics=many)
    yield eight("Text labels", columns=texts, keys={"positive": "fraud"})
    yield eight("Weights", columns={"weight": "weight"})
    yield eight("11 distinct scores", columns={"score": "tied_score"})
    yield eight("A `where`", ["amount"], where="amount > 50")
    yield eight("200 slices", ["country"], by="country")
    yield eight("1,200 crossed slices", ["country", "device"], by=["country", "device"])
    yield eight("50,000 slices", ["store"], by="store")
    yield eight("365 daily windows", columns={"time": "ts"}, every="day")
    yield eight("`last: 7d` of a year", columns={"time": "ts"}, last="7d")
    yield eight("Intervals", confidence=0.95)
    yield eight("Intervals, 200 slices", ["country"], by="country", confidence=0.95)
    yield eight("Intervals, a baseline", ["old_pred", "old_score"], metrics=no_worse, keys=old)
    yield eight("Intervals, clusters of 10", columns={"cluster": "customer"}, confidence=0.95)
    labels = rules(["accuracy", "mcc", "f1(average=macro)", "recall(label=each)"])
    yield "1,000 classes", tables.many_classes, THREE[:2], labels, {}
    yield "A median", tables.regression, THREE[:2], rules(["median_absolute_error"]), {}
    yield "A plugin evaluator", tables.regression, THREE[:2], rules(["worst_miss"]), {}
    data = rules(["rows", "missing_rate(amount)", "mean(amount)", "duplicate_rate(id)", "age(ts)"])
    yield "Five rules on the data", context, ["amount", "id", "ts"], data, {}


def compare(name, ours, floor):
    own, plain = medians(ours, floor)
    times = f"{own.seconds / plain.seconds:.1f}"
    row(name, shown(own.seconds), f"{own.megabytes:,.0f} MB", shown(plain.seconds), times)


def read(path, **options):
    return first_call("with_polars.read", path, **options)


def features(rows):
    header("Case", *HEADINGS)
    for name, make, needed, checks, keys in cases():
        path = tables.saved(make, rows)
        compare(name, gate(checks, path, now=tables.YEAR_END, **keys), read(path, columns=needed))
    wide = tables.saved(tables.wide, rows // 50)
    each = rules(["missing_rate(each)"], for_each=["feature_*"])
    compare(f"`for_each` of 500 columns, {rows // 50:,} rows", gate(each, wide), read(wide))


def formats(rows):
    header("Table", *HEADINGS)
    light = rules(["accuracy", "mean(y_score)"])
    for ending in tables.WRITERS:
        size = rows // {"jsonl": 10, "json": 10, "xlsx": 50}.get(ending, 1)
        path = tables.saved(tables.two_classes, size, ending)
        compare(f"{ending}, {size:,} rows", gate(light, path), read(path))
    left, right = (
        tables.saved(make, rows) for make in (tables.predictions_by_id, tables.targets_by_id)
    )
    ours = gate(light, left, targets=right, columns={"id": "id"})
    compare(f"A join of {rows:,} shuffled ids", ours, first_call("with_polars.join", left, right))


def doors(rows):
    header("Eight metrics through", "1,000 rows", f"{rows:,} rows")
    times = {}
    for size in (1000, rows):
        with tempfile.TemporaryDirectory() as scratch:
            for name, arguments in commands(tables.saved(tables.with_context, size), Path(scratch)):
                (timing,) = medians(clocked(process(*arguments, allowed=(0,))))
                times.setdefault(name, []).append(timing.seconds)
    for name, both in times.items():
        row(name, *map(shown, both))


def commands(path, folder):
    """A name, and the arguments of a Python process."""
    for number in range(100):
        text = json.dumps({"data": str(path), "rules": [f"{m} >= {number / 1e4}" for m in EIGHT]})
        (folder / f"{number}.modelcheck.yaml").write_text(text)
    file, check = folder / "0.modelcheck.yaml", ["-m", "modelcheck", "check"]
    pytest = ["-m", "pytest", "--disable-plugin-autoload", "-pmodelcheck", "-pno:cacheprovider"]
    yield "Python", ["-c", f"import modelcheck; modelcheck.assert_passes({str(file)!r})"]
    yield "The command line", [*check, file]
    yield "... with an HTML report", [*check, file, "--report", folder / "report.html"]
    yield "... with a history", [*check, file, "--history", folder / "history.sqlite"]
    yield "... for 100 rule files", [*check, folder]
    yield "pytest", [*pytest, file]
    yield "... for 100 rule files, as 800 tests", [*pytest, folder]


def memory(rows):
    header(f"Rules on {10 * rows:,} rows in a folder of Parquet", "Time", "Peak memory")
    sums = ["f1", "mse", "log_loss"]
    jobs = {
        "f1, mse and log_loss, also by 200 slices": [*rules(sums), *rules(sums, by="segment")],
        "roc_auc": rules(["roc_auc"]),
    }
    for name, checks in jobs.items():
        (timing,) = medians(gate(checks, tables.lake(10 * rows)))
        row(name, shown(timing.seconds), f"{timing.megabytes:,.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help="features, formats, doors or memory")
    parser.add_argument("--rows", type=int, default=10_000_000)
    options = parser.parse_args()
    for section in (features, formats, doors, memory):
        if section.__name__ in options.sections or not options.sections:
            section(options.rows)
