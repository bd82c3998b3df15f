"""How good estimates are, and how often and how soon a sequential rule fails.

    python benchmarks/monitors.py [--seed N] [--effort X] [--only PART] [--nannyml PYTHON]

It exits with 1 if a figure misses its aim by more than chance explains.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import NormalDist
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import polars as pl

import modelcheck
from modelcheck.intervals import Spread
from modelcheck.verdict import sequential

# Estimates

SHIFTS = {"none": (0, 1), "harder": (0, 0.4), "lower": (-0.8, 1), "higher": (1.2, 0.7)}
TWO = ["accuracy", "precision", "recall", "f1", "roc_auc", "average_precision"]
MANY = ["accuracy", "f1(average=macro)", "recall(average=macro)", "roc_auc(average=macro)"]


def scored(random, rows, classes, shift=0, spread=1):
    """An overconfident model. Its inputs shift, but what its scores mean stays the same."""
    logits = np.zeros((rows, classes))
    logits[:, 1:] = spread * random.standard_normal((rows, classes - 1))
    logits[:, 1] += shift
    logits[:, 1:] = 2 * logits[:, 1:] - 1
    target = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    odds = np.exp(1.4 * logits)
    scores = odds / odds.sum(axis=1, keepdims=True)
    return {
        "y_true": target,
        "y_pred": scores.argmax(axis=1),
        "y_score": scores[:, 1] if classes == 2 else scores,
    }


def estimates(classes, reference_rows, rows, trials, seed):
    """By metric and shift: how often the interval holds the measured value, and the mean error.

    Each trial has a reference of its own, so that the reference's noise counts.
    """
    random, metrics = np.random.default_rng(seed), TWO if classes == 2 else MANY
    rules = [{"check": f"estimated({metric}) >= 0.5", "by": "shift"} for metric in metrics]
    found = []
    for _ in range(trials):
        slices = [scored(random, rows, classes, *shift) for shift in SHIFTS.values()]
        data = {name: np.concatenate([own[name] for own in slices]) for name in slices[0]}
        data["shift"] = np.arange(len(slices)).repeat(rows)
        reference = scored(random, reference_rows, classes)
        report = modelcheck.evaluate(
            rules, data, reference=reference, labels=list(range(classes)), confidence=0.95
        )
        found.append([(*(r.interval or [np.nan] * 2), r.value, r.measured) for r in report.results])
    lower, upper, value, measured = np.array(found, float).reshape(trials, len(metrics), -1, 4).T
    holds = np.where(np.isnan(lower + measured), np.nan, (lower <= measured) & (measured <= upper))
    return np.nanmean(holds, axis=-1).T, np.nanmean(value - measured, axis=-1).T


# Sequential rules

YEAR = 365


@dataclass(frozen=True)
class Monitor:
    """`draw` makes rows whose value is at the limit if `miss` is 0, good at -1 and bad at 1."""

    metric: str
    operator: str
    draw: Callable


def mistakes(random, rows, miss, limit=0.1):
    """8%, 10% and 12% of the rows are wrong."""
    target = random.random(rows) < 0.5
    return {"y_true": target, "y_pred": target ^ (random.random(rows) < limit * (1 + 0.2 * miss))}


def rankings(random, rows, miss):
    """AUCs of 0.87, 0.85 and 0.82, with 30% positives."""
    target = random.random(rows) < 0.3
    apart = 2**0.5 * NormalDist().inv_cdf({-1: 0.87, 0: 0.85, 1: 0.82}[miss])
    return {"y_true": target, "y_score": random.standard_normal(rows) + apart * target}


def errors(random, rows, miss):
    """Errors with a long tail, 10% smaller or larger than at the limit."""
    return {"y_true": np.zeros(rows), "y_pred": (1 + 0.1 * miss) * random.lognormal(0, 1, rows)}


def flags(random, rows, miss):
    return {"y_pred": (random.random(rows) < 0.05 * (1 + 0.3 * miss)).astype(int)}


MONITORS = {
    "error rate": Monitor("misclassification_rate", "<=", mistakes),
    "rare errors": Monitor("misclassification_rate", "<=", partial(mistakes, limit=0.002)),
    "roc_auc": Monitor("roc_auc", ">=", rankings),
    "mae": Monitor("mae", "<=", errors),
    "a mean": Monitor("mean(y_pred)", "<=", errors),
    "a mean, floor": Monitor("mean(y_pred)", ">=", lambda r, rows, miss: errors(r, rows, -miss)),
    "a 0/1 mean": Monitor("mean(y_pred)", "<=", flags),
    "a quantile": Monitor("quantile(y_pred, 0.9)", "<=", errors),
}


def days_of(monitor, rows, days, miss, random):
    """The value on many days together, and what a sequential rule makes of each of them."""
    data = monitor.draw(random, rows * days, miss)
    data["day"] = np.datetime64("1900-01-01") + np.arange(days).repeat(rows)
    check = f"{monitor.metric} {monitor.operator} 0.5"
    rule = {"check": check, "every": "day", "sequential": True}
    with patch.object(sequential, "_tested", wraps=sequential._tested) as tested:
        report = modelcheck.evaluate([check, rule], data, columns={"time": "day"}, now="2100-01-01")
    return report.results[0].value, tested.call_args.args[2]


def drawn(stages, limit, random):
    """A history whose days are drawn from those of `days_of`. `stages` are (days, how many)."""
    chosen = [(days, random.integers(len(days.values), size=count)) for days, count in stages]
    columns = [
        [column[own] for column in (days.values, days.down, days.up, *days.spread)]
        for days, own in chosen
    ]
    values, down, up, *spread = map(np.concatenate, zip(*columns, strict=True))
    changed = {"values": values, "down": down, "up": up, "spread": Spread(*spread)}
    return replace(stages[0][0], limit=limit, **changed)


def alarms(histories):
    """For each history and day, whether a run on that day would fail.

    A window's ratios rest on no later window, so one recursion stands for a run on every day.
    """
    ratios = np.nan_to_num([history.log_ratios() for history in histories])
    running, found = np.full(ratios[:, 0].shape, -np.inf), []
    for day in ratios.swapaxes(0, 1):
        running = np.logaddexp(running, 0) + day
        found.append(np.logaddexp.reduce(running + np.log(sequential.PRIOR), axis=1))
    return np.transpose(found) >= sequential.alarm_level("day", 0.95, 1)


def lenient_limits(monitor, rows, count, random):
    """The limit that `reference` comes to, for each of many references at the limit."""
    reference = monitor.draw(random, rows * count, 0) | {"trial": np.arange(count).repeat(rows)}
    rule = {"check": f"{monitor.metric} {monitor.operator} 0.5", "by": "trial"}
    results = modelcheck.evaluate([rule], reference, confidence=0.95).results
    return [result.interval["<" in monitor.operator] for result in results if result.interval]


def sequential_figures(monitor, rows, years, seed, pool=1_500_000, references=(500, 5000)):
    """The shares of years with a false alarm, and the median days to notice a miss.

    The first are under a number and against each size of reference, in a second year at the limit
    or in the first, whichever has more. The second are after 30 and after 1,000 good days.
    """
    random, days = np.random.default_rng(seed), min(pool // rows, 30_000)
    (limit, level), (_, good), (_, bad) = (
        days_of(monitor, rows, days // (3 if miss else 1), miss, random) for miss in (0, -1, 1)
    )
    shares, delays = [], []
    for limits in [
        [limit] * years,
        *(lenient_limits(monitor, n, years, random) for n in references),
    ]:
        failed = alarms([drawn([(level, 2 * YEAR)], own, random) for own in limits])
        shares.append(failed.reshape(-1, 2, YEAR).any(axis=2).mean(axis=0).max())
    for before in (30, 1000):
        histories = [drawn([(good, before), (bad, YEAR)], limit, random) for _ in range(years // 4)]
        failed = alarms(histories)[:, before:]
        delays.append(np.median(np.where(failed.any(axis=1), failed.argmax(axis=1) + 1, np.inf)))
    return shares, delays


# The tables


def show(title, cells):
    print(f"{title:36}", *(f"{cell:>11}" for cell in cells), flush=True)


def chance(share, trials):
    """How far a measured share may stray: three standard errors, as there are many of them."""
    return 3 * (share * (1 - share) / trials) ** 0.5


def measure_estimates(seed, effort):
    trials = int(200 * effort)
    for classes, reference_rows in ((2, 1000), (2, 20_000), (3, 1000), (3, 20_000)):
        holds, bias = estimates(classes, reference_rows, 2000, trials, seed)
        print()
        show(f"{classes} classes, reference of {reference_rows:,}", [*SHIFTS, "worst bias"])
        for metric, shares, own in zip(TWO if classes == 2 else MANY, holds, bias, strict=True):
            show(metric, [*(f"{share:.1%}" for share in shares), f"{max(own, key=abs):+.4f}"])
            yield from shares < 0.93 - chance(0.93, trials)
        print(f"mean {holds.mean():.1%}, lowest {holds.min():.1%}")


def measure_sequential(seed, effort):
    years = int(600 * effort)
    for rows in (500, 20):
        print()
        titles = "a number", "ref. 500", "ref. 5,000", "after 30", "after 1,000"
        show(f"{rows} rows a day: false alarms, days", titles)
        for name, monitor in MONITORS.items():
            shares, delays = sequential_figures(monitor, rows, years, seed)
            show(name, [*(f"{share:.1%}" for share in shares), *(f"{days:g}" for days in delays)])
            yield from (share > 0.05 + chance(0.05, years) for share in shares)
            if (name, rows) == ("error rate", 500):
                yield max(delays) > 10


def beside_nannyml(python, seed):
    """The errors on the data in NannyML's wheel, and the time for 100 days of 2 million rows."""
    scripts = Path(__file__).parent / "scripts"
    with TemporaryDirectory() as folder:
        random = np.random.default_rng(seed)
        days = np.datetime64("2026-01-01", "us") + np.arange(100).astype("m8[D]")
        for name, rows in (("reference", 200_000), ("data", 2_000_000)):
            table = pl.DataFrame(scored(random, rows, 2) | {"day": days.repeat(rows // 100)})
            table.drop(["y_true"] * (name == "data")).write_parquet(f"{folder}/{name}.parquet")

        def run(python, name, *more):
            script = scripts / f"{name}_estimates.py"
            return json.loads(subprocess.check_output([python, script, folder, *more]))

        theirs = run(python, "nannyml")
        ours, with_intervals = (run(sys.executable, "modelcheck", c) for c in ("null", "0.95"))
    print()
    show("mean error: ours, NannyML's", ["roc_auc", "", "f1", "", "accuracy", ""])
    for name, errors in theirs["errors"].items():
        pairs = list(zip(ours["errors"][name], errors, strict=True))
        show(name, [f"{error:.4f}" for pair in pairs for error in pair])
        yield from (own > 1.05 * other for own, other in pairs)
    show("time", ["ours", "intervals", "NannyML"])
    for clock in ("seconds", "processor seconds"):
        show(clock, [f"{own[clock]:.2f}" for own in (ours, with_intervals, theirs)])
    yield 5 * ours["seconds"] > theirs["seconds"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--effort", type=float, default=1, help="multiplies the number of trials")
    parser.add_argument("--only", choices=["estimates", "sequential", "nannyml"])
    parser.add_argument("--nannyml", help="a Python that has nannyml and statsmodels")
    given = parser.parse_args()
    parts = {
        "estimates": measure_estimates(given.seed, given.effort),
        "sequential": measure_sequential(given.seed, given.effort),
        "nannyml": beside_nannyml(given.nannyml, given.seed) if given.nannyml else (),
    }
    missed = [miss for name in parts if given.only in (None, name) for miss in parts[name]]
    print(f"\n{sum(missed)} of {len(missed)} figures miss by more than chance explains")
    return any(missed)


if __name__ == "__main__":
    sys.exit(main())
