"""modelcheck beside other libraries, on the same files. Where both give a value, they must agree.

python benchmarks/peers.py [--rows N] [--PEER PYTHON] [JOB...]
"""

import argparse
import sys

import numpy as np
import tables
from harness import HERE, clocked, first_call, header, medians, process, row, shown

EIGHT = [
    "accuracy",
    "precision",
    "recall",
    "f1",
    "roc_auc",
    "average_precision",
    "log_loss",
    "brier",
]
FIVE = ["mae", "mse", "r2", "mape", "max_error"]
HEADINGS = "Job", "modelcheck", "Peak memory", "Peers", "Times as fast as the first"
FAST_PEERS = {"polars-ds": "polars_ds", "rapidstats": "rapidstats", "scors": "scors"}


def rules(metrics, **options):
    return [{"check": f"{metric} >= 0", **options} for metric in metrics]


def gate(checks, data, **keys):
    return first_call("with_modelcheck.values", checks, data=data, **keys)


def compare(job, ours, peers, values=lambda found: found):
    own, *others = medians(ours, *peers.values())
    for peer, timing in zip(peers, others, strict=True):
        if not isinstance(timing.values, str | None):
            np.testing.assert_allclose(
                *map(values, (own.values, timing.values)), 1e-6, err_msg=peer
            )
    return report(job, own, dict(zip(peers, others, strict=True)))


def report(job, own, peers):
    """Print one row, with the fastest peer first, and return the seconds of each."""
    times = {peer: timing.seconds for peer, timing in peers.items()}
    times = dict(sorted(times.items(), key=lambda pair: pair[1]))
    listed = ", ".join(f"{peer} {shown(seconds)}" for peer, seconds in times.items())
    peak = "" if np.isnan(own.megabytes) else f"{own.megabytes:,.0f} MB"
    row(job, shown(own.seconds), peak, listed, f"{min(times.values()) / own.seconds:.1f}")
    return {"modelcheck": own.seconds, **times}


def fast_peers(path, by=None):
    return {peer: first_call(f"with_{name}.eight", path, by) for peer, name in FAST_PEERS.items()}


def eight(options):
    path = tables.saved(tables.with_context, options.rows)
    peers = fast_peers(path) | {"scikit-learn": first_call("with_scikit_learn.eight", path)}
    times = compare("Eight metrics", gate(rules(EIGHT), path), peers)
    if options.chart:
        chart(times, options.chart)


def slices(options):
    path = tables.saved(tables.with_context, options.rows)
    ours = gate(rules(EIGHT, by="country"), path)
    compare("The same by 200 slices", ours, fast_peers(path, "country"))


def csv(options):
    path = tables.saved(tables.seven_columns, options.rows, "csv")
    compare("The same from a CSV of seven columns", gate(rules(EIGHT), path), fast_peers(path))


def small(options):
    path = tables.saved(tables.seven_columns, 1000, "csv")
    checks = [word for rule in rules(EIGHT) for word in ("--rule", rule["check"])]
    ours = clocked(process("-m", "modelcheck", "check", "--data", path, *checks, allowed=(0,)))
    peer = clocked(process(HERE / "scripts/with_scikit_learn.py", path))
    compare("The same on 1,000 rows, a whole process", ours, {"scikit-learn": peer})


def regression(options):
    path = tables.saved(tables.regression, options.rows)
    peer = first_call("with_polars_ds.five", path)
    compare("Five regression metrics", gate(rules(FIVE), path), {"polars-ds": peer})


def forecasts(options):
    path = tables.saved(tables.regression, options.rows)
    ours = gate(rules(["smape", "wape", "mase(scale=scale)"], by="series"), path)
    peer = first_call("with_polars.forecasts", path)
    compare("Three forecast metrics by 50,000 series", ours, {"a polars group-by": peer})


def ranking(options):
    path = tables.saved(tables.rankings, rows := options.rows * 3 // 10)
    ours = gate(rules(["ndcg(10)", "map", "mrr"]), path, columns={"query": "query", "item": "item"})
    peer = first_call("with_pytrec_eval.ranking", path)
    compare(f"ndcg(10), map and mrr, {rows:,} shuffled rows", ours, {"pytrec_eval": peer})


def intervals(options):
    path = tables.saved(tables.with_context, rows := options.rows // 10)
    ours = gate(rules(["precision", "roc_auc"]), path, confidence=0.95)
    peer = first_call("with_confidenceinterval.intervals", path)
    compare(f"Precision and AUC with intervals, {rows:,} rows", ours, {"confidenceinterval": peer})


def contract(options):
    states, pattern = [f"state {n}" for n in range(5)], "SKU-[0-9]+"
    terms = {
        "id": {"unique": True},
        "price": {"min": 0, "max": 10_000},
        "customer": {"missing": 0},
        "status": {"values": states},
        "sku": {"pattern": pattern},
    }
    pythons = {"pandera": sys.executable, "pointblank": options.pointblank, "Soda": options.soda}
    jobs = {
        "A contract: unique, range, null, set, pattern": tables.orders,
        "The same, with a few rows that break each": tables.spoilt_orders,
    }
    for job, make in jobs.items():
        path = tables.saved(make, options.rows)
        peers = {
            peer: first_call(f"with_{peer.lower()}.contract", path, states, pattern, python=python)
            for peer, python in pythons.items()
            if python
        }
        compare(job, gate([], path, contract=terms), peers, lambda found: [*filter(None, found)])


def drift(options):
    if options.evidently:
        rows = options.rows // 10
        paths = [tables.saved(make, rows) for make in (tables.shifted_features, tables.features)]
        ours = gate(rules(f"psi(x{n})" for n in range(20)), paths[0], reference=paths[1])
        peer = first_call("with_evidently.psi", *paths, python=options.evidently)
        compare(f"PSI of 20 columns, {rows:,} rows", ours, {"Evidently": peer})


def chart(times, path):
    import matplotlib.pyplot as plot

    names = sorted(times, key=times.get, reverse=True)
    plot.rcParams["svg.fonttype"] = "none"
    figure, axes = plot.subplots(figsize=(7, 2.1), layout="constrained")
    colours = ["#2166cc" if name == "modelcheck" else "#aab2bd" for name in names]
    bars = axes.barh(names, [times[name] for name in names], color=colours)
    axes.bar_label(bars, [shown(times[name]) for name in names], padding=4)
    axes.set(title="Eight exact metrics from Parquet", xticks=[], frame_on=False)
    axes.margins(x=0.12)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


JOBS = eight, slices, csv, small, regression, forecasts, ranking, intervals, contract, drift

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help=", ".join(job.__name__ for job in JOBS))
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--soda", help="a Python that has soda-duckdb")
    parser.add_argument("--pointblank", help="a Python that has pointblank and polars")
    parser.add_argument("--evidently", help="a Python that has Evidently")
    parser.add_argument("--chart", help="draw the first job's times in this file")
    options = parser.parse_args()
    header(*HEADINGS)
    for job in JOBS:
        if job.__name__ in options.jobs or not options.jobs:
            job(options)
