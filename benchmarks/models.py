"""Sets of labels beside scikit-learn, and `c_index` beside lifelines. The values must agree.

    python benchmarks/models.py [--rows N] [--lifelines PYTHON]

Each figure is the first call of a fresh process, after the library's import. It is in seconds of
CPU, so that a second core gives modelcheck no advantage. Memory is what the call adds to the
process's peak, on Linux.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from harness import header, process, row, shown
from scipy import sparse

FIRST_CALL = r"""
import json, re, sys, time
import numpy as np
def peak():
    return int(re.search(r"VmHWM:\s*(\d+)", open("/proc/self/status").read())[1]) / 1000
folder = sys.argv[1]
{setup}
start, before = time.process_time(), peak()
values = {call}
print(json.dumps([values, time.process_time() - start, peak() - before]))
"""
MATRICES = """
from scipy import sparse
y, p = (sparse.load_npz(f"{folder}/{name}.npz") for name in ("y_true", "y_pred"))
"""
LIFETIMES = 'times, died, risk = np.load(f"{folder}/lifetimes.npy")\n'
OURS = "from modelcheck import evaluate"
FOUR = ["f1(average=micro)", "f1(average=macro)", "accuracy", "hamming_loss"]
SCIKIT_LEARN = """
import pandas as pd, pyarrow.parquet
from sklearn import metrics as sk
from sklearn.preprocessing import MultiLabelBinarizer
def four(y, p):
    averages = [sk.f1_score(y, p, average=average) for average in ("micro", "macro")]
    return [*averages, sk.accuracy_score(y, p), sk.hamming_loss(y, p)]
def binarised():
    table = pd.read_parquet(f"{folder}/tags.parquet")
    binarizer = MultiLabelBinarizer(sparse_output=True)
    return binarizer.fit_transform(table["y_true"]), binarizer.transform(table["y_pred"])
"""


def first_call(setup, call, folder, python=sys.executable):
    code = FIRST_CALL.format(setup=setup, call=call)
    return json.loads(process("-c", code, folder, python=python, allowed=(0,))())


def gate(metrics, data):
    return (
        f"[r.value for r in evaluate({[f'{metric} >= 0' for metric in metrics]}, {data}).results]"
    )


def compare(job, ours, peer, theirs):
    (values, own_time, own_memory), (expected, their_time, their_memory) = ours, theirs
    if not np.allclose(values, expected, rtol=1e-9):
        raise SystemExit(f"{job}: modelcheck gives {values}, and {peer} {expected}.")
    row(
        job,
        f"{shown(own_time)}, {own_memory:.0f} MB",
        f"{peer} {shown(their_time)}, {their_memory:.0f} MB",
        f"{their_time / own_time:.1f}",
    )


def write_tags(folder, rows, tags):
    """Up to five tags a row, some far commoner than others. One in five is mistaken."""
    random = np.random.default_rng(0)
    owners = np.arange(rows).repeat(random.integers(1, 6, rows))
    true, other = (tags * random.random((2, len(owners))) ** 2).astype(int)
    predicted = np.where(random.random(len(owners)) < 0.2, other, true)
    lists = {}
    for name, codes in (("y_true", true), ("y_pred", predicted)):
        matrix = sparse.csr_array((np.ones(len(codes), bool), (owners, codes)), (rows, tags))
        sparse.save_npz(folder / name, matrix.astype(np.int8), compressed=False)
        cells = pl.DataFrame({"row": owners, "tag": codes}).unique(maintain_order=True)
        by_row = cells.group_by("row", maintain_order=True).agg(pl.format("tag{}", "tag"))
        lists[name] = by_row["tag"]
    pl.DataFrame(lists).write_parquet(folder / "tags.parquet")


def label_sets(folder, rows, tags):
    write_tags(folder, rows, tags)
    for form, setup, data, binarise in [
        ("sparse matrices", MATRICES, "dict(y_true=y, y_pred=p)", "y, p"),
        ("lists in Parquet", "", "f'{folder}/tags.parquet'", "*binarised()"),
    ]:
        ours = first_call(setup + OURS, gate(FOUR, data), folder)
        theirs = first_call(setup + SCIKIT_LEARN, f"four({binarise})", folder)
        compare(f"Four metrics of {tags:,} tags, as {form}", ours, "scikit-learn", theirs)


def survival(folder, rows, python):
    random = np.random.default_rng(0)
    risk = random.normal(size=rows)
    time, censoring = random.exponential(800 * np.exp(-risk)), random.exponential(2000, rows)
    observed = np.minimum(time, censoring)
    for kind, times in (("in whole days", np.ceil(observed)), ("that never tie", observed)):
        np.save(folder / "lifetimes", [times, time <= censoring, risk])
        call = gate(["c_index(event=died)"], "dict(y_true=times, y_score=risk, died=died)")
        theirs = first_call(
            LIFETIMES + "from lifelines.utils import concordance_index",
            "[concordance_index(times, -risk, died)]",
            folder,
            python,
        )
        ours = first_call(LIFETIMES + OURS, call, folder)
        compare(f"`c_index` of times {kind}", ours, "lifelines", theirs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--lifelines", help="a Python with lifelines, which needs pandas below 3")
    options = parser.parse_args()
    header(f"{options.rows:,} rows", "modelcheck", "Peer", "Times as fast")
    with tempfile.TemporaryDirectory() as folder:
        for tags in (100, 1000):
            label_sets(Path(folder), options.rows, tags)
        if options.lifelines:
            survival(Path(folder), options.rows, options.lifelines)


if __name__ == "__main__":
    main()
