"""How well and how fast `explain` finds a weak slice.

python benchmarks/explain.py simulate [--runs 100] [--rows 20000]
python benchmarks/explain.py speed --sliceline-python PYTHON
python benchmarks/explain.py memory
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import modelcheck
from modelcheck.tables.computed import load
from modelcheck.tables.sources import FrameSource
from modelcheck.tables.table import Need, Request

CHECKS = {
    "accuracy": "accuracy >= 0.999",
    "recall": "recall >= 0.999",
    "roc_auc": "roc_auc >= 0.999",
    "mse": "mse <= 0.01",
    "error_quantile": "error_quantile(0.9) <= 0.01",
}
ROWS = 20_000
SAME_SLICE = 0.7  # the rows that two slices share, over the rows in either

# It needs codes, so numbers go in ten bins first, as its own examples do. That is not timed.
SLICELINE = """
import sys, time
import pandas as pd
from sliceline.slicefinder import Slicefinder
table = pd.read_parquet(sys.argv[1])
errors = (table.pop("y_true") != table.pop("y_pred")).to_numpy(float)
def coded(column):
    if column.dtype.kind in "if":
        return pd.qcut(column, 10, labels=False, duplicates="drop")
    return column.factorize()[0]
codes = table.drop(columns="y_score").apply(coded).to_numpy()
def fit(rows):
    finder = Slicefinder(alpha=0.95, k=4, max_l=2, min_sup=10, verbose=False)
    finder.fit(codes[:rows], errors[:rows])
fit(300)
start = time.perf_counter()
fit(None)
print(time.perf_counter() - start)
"""


def features(random, rows, count):
    """Text of 3 to 30 values, and numbers of three shapes."""

    def text():
        values = pl.Series([f"v{n}" for n in range(random.integers(3, 31))])
        return values.gather(random.integers(0, len(values), rows))

    makers = [
        text,
        lambda: random.normal(size=rows),
        lambda: random.lognormal(3, 1, rows).round(2),
        lambda: random.integers(18, 90, rows),
    ]
    return pl.DataFrame({f"c{n}": makers[n % 5 % 4]() for n in range(count)})


def planted(random, table):
    """A slice of 2 to 10% of the rows, on one column or two."""

    def term(values, share):
        if values.dtype == pl.String:
            return (values == values[0]).to_numpy()
        start = random.choice([0, 1 - share, random.uniform(0, 1 - share)])
        low, high = np.quantile(values.to_numpy(), [start, start + share])
        return values.is_between(low, high).to_numpy()

    count = random.integers(1, 3)
    while True:
        share = random.uniform(0.02, 0.1) ** (1 / count)
        names = random.choice(table.columns, count, replace=False)
        weak = np.logical_and.reduce([term(table[str(name)], share) for name in names])
        if 0.02 <= weak.mean() <= 0.1:
            return weak


def with_predictions(random, table, weak, metric):
    """In the weak slice, 38% of labels are wrong and not 11%, or errors are 2.5 times as large."""
    noise = random.normal(size=len(table))
    if metric in ("mse", "error_quantile"):
        target = random.normal(10, 3, len(table))
        return table.with_columns(y_true=target, y_pred=target + noise * np.where(weak, 2.5, 1))
    target = random.random(len(table)) < 0.4
    margin = np.where(weak, 0.6, 2.5) * (target - 0.5) + noise
    score = 1 / (1 + np.exp(-margin))
    return table.with_columns(y_true=1 * target, y_pred=1 * (margin > 0), y_score=score)


def selected(table, where):
    need = Need(where, "condition")
    read = load(FrameSource(table), Request(frozenset([need])))
    return pl.concat(part[need.column] for part in read.parts).to_numpy()


def trial(seed, metric, plant, rows=ROWS, columns=12):
    """Whether the planted slice came first, or, with none planted, whether nothing came."""
    random = np.random.default_rng([seed, list(CHECKS).index(metric), plant])
    table = features(random, rows, columns)
    weak = planted(random, table) if plant else np.zeros(rows, bool)
    table = with_predictions(random, table, weak, metric)
    [miss] = modelcheck.evaluate(CHECKS[metric], data=table).explain().misses
    if not (plant and miss.slices):
        return not plant and not miss.slices
    found = selected(table, miss.slices[0].where)
    return (found & weak).sum() / (found | weak).sum() >= SAME_SLICE


def simulate(options):
    print(f"Of {options.runs} runs: planted slice first, noise quiet")
    for metric in CHECKS:
        first, quiet = (
            sum(trial(seed, metric, plant, options.rows) for seed in range(options.runs))
            for plant in (True, False)
        )
        print(f"{metric:16}{first:6}{quiet:6}", flush=True)


def large_table(rows):
    random = np.random.default_rng(0)
    table = features(random, rows, 30)
    weak = (table["c0"] == "v1").to_numpy() | (table["c0"] == "v2").to_numpy()
    return with_predictions(random, table, weak & (table["c1"] > 0).to_numpy(), "accuracy")


def speed(options):
    with TemporaryDirectory() as folder:
        path = Path(folder, "table.parquet")
        large_table(100_000).write_parquet(path)
        times = []
        for _ in range(4):  # the first pays for imports, which sliceline is spared too
            start = time.perf_counter()
            modelcheck.evaluate(CHECKS["accuracy"], data=path).explain()
            times.append(time.perf_counter() - start)
        command = [options.sliceline_python, "-c", SLICELINE, path]
        theirs = float(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    ours = float(np.median(times[1:]))
    print(
        f"100,000 rows: explain {ours:.2f} s, sliceline {theirs:.1f} s, {theirs / ours:.0f} times"
    )


def memory(options):
    with TemporaryDirectory() as folder:
        # A child's peak starts at its parent's size, so this process must not hold the table.
        subprocess.run([sys.executable, __file__, "tables", "--folder", folder], check=True)
        for name in ("table.parquet", "table.csv", "distinct-strings.parquet"):
            arguments = ["explain", "--data", Path(folder, name), "--rule", CHECKS["accuracy"]]
            start = time.perf_counter()
            child = subprocess.Popen(
                [sys.executable, "-m", "modelcheck", *arguments], stdout=subprocess.DEVNULL
            )
            _, status, usage = os.wait4(child.pid, 0)
            assert status == 0
            seconds, megabytes = time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6
            print(f"1,000,000 rows, {name}: {seconds:.1f} s, {megabytes:.0f} MB at the peak")


def tables(options):
    table = large_table(1_000_000)
    table.write_parquet(options.folder / "table.parquet")
    table.write_csv(options.folder / "table.csv")
    strings = pl.format("note number {}", pl.int_range(pl.len()))
    table.with_columns(c29=strings).write_parquet(options.folder / "distinct-strings.parquet")


if __name__ == "__main__":
    commands = {one.__name__: one for one in (simulate, speed, memory, tables)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=commands)
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--rows", type=int, default=ROWS)
    parser.add_argument("--sliceline-python", default=sys.executable, help="one that has sliceline")
    parser.add_argument("--folder", type=Path, default=Path(), help="where `tables` writes")
    options = parser.parse_args()
    commands[options.command](options)
