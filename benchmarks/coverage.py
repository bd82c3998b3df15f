"""How often 95% intervals hold the truth, and how often they let a gate err.

    python benchmarks/coverage.py [--seed N] [--effort X] [--only WORLD]

All the trials of a setting lie in one table, which is sliced by trial. The truth is the value on
that whole table. It exits with 1 if a figure misses its aim by more than chance explains.
"""

import argparse
import sys

import numpy as np
from worlds import (
    DESIGNS,
    WORLDS,
    Design,
    applies,
    declared,
    is_quantile,
    is_resampled,
    no_worse_than,
    simulated,
)

import modelcheck


def misses(metrics, keys, paired):
    """For each metric, the shares of its intervals that lie below the truth, and above it."""
    checks = [no_worse_than(metric, "baseline" if paired else 0.5) for metric in metrics]
    truths = modelcheck.evaluate(checks, **keys).results
    sliced = [{"check": check, "by": "trial", "confidence": 0.95} for check in checks]
    rules = modelcheck.evaluate(sliced, **keys).suites[0].rules
    shares = {}
    for metric, whole, rule in zip(metrics, truths, rules, strict=True):
        truth = whole.value - (whole.compared_to if paired else 0)
        ends = [
            result.difference_interval if paired else result.interval for result in rule.results
        ]
        if 2 * len(formed := list(filter(None, ends))) > len(ends):
            shares[metric] = np.mean([(high < truth, low > truth) for low, high in formed], axis=0)
    return shares


def held(metrics, keys, paired=False):
    """The share of the intervals that hold the truth, for each metric that mostly gets one."""
    return {metric: 1 - sides.sum() for metric, sides in misses(metrics, keys, paired).items()}


def averages_held(metrics, world, slices, rows, trials, seed):
    """The share of the intervals of `average(...)` that hold what it comes to over all trials."""
    table = simulated(world, Design(), slices * rows, trials, seed)["data"]
    rules = [{"check": f"average({metric}) >= 0.5", "by": "fold"} for metric in metrics]
    found = []
    for trial in range(trials):
        data = {name: column.reshape(trials, -1)[trial] for name, column in table.items()}
        data["fold"] = np.arange(slices).repeat(rows)
        results = modelcheck.evaluate(rules, data, confidence=0.95).results
        found.append([(x.value, *x.interval) if x.interval else [np.nan] * 3 for x in results])
    value, lower, upper = np.transpose(found)
    truth = np.nanmean(value, axis=1, keepdims=True)
    return ((lower <= truth) & (truth <= upper)).sum(axis=1) / np.isfinite(value).sum(axis=1)


def passing(report):
    """For each rule, the share of its results that pass."""
    return [np.mean([x.status == "pass" for x in r.results]) for r in report.suites[0].rules]


def false_passes(metrics, world, rows, trials, seed):
    """How often a challenger passes that is worse than the baseline by exactly the margin."""
    keys = simulated(world, DESIGNS["paired"], rows, trials, seed)
    better = {"columns": {"prediction": "y_pred", "score": "y_score"}}
    keys |= {"columns": keys["baseline"]["columns"], "baseline": better}
    rules = []
    for metric in metrics:
        (whole,) = modelcheck.evaluate(no_worse_than(metric, "baseline"), **keys).results
        margin = f"{whole.value - whole.compared_to:+.12f}"
        if declared(metric).better == "lower":
            margin = f"* {whole.value / whole.compared_to:.12f}"
        rules.append({"check": no_worse_than(metric, f"baseline {margin}"), "by": "trial"})
    return passing(modelcheck.evaluate(rules, confidence=0.95, **keys))


def false_wins(metrics, world, anchor, rows, trials, seed):
    """How often a slice is shown to beat a `reference` or an `overall` that is its equal."""
    data, other = (simulated(world, Design(), rows, trials, [seed, n])["data"] for n in (0, 1))
    rules = [{"check": no_worse_than(metric, anchor), "by": "trial"} for metric in metrics]
    return passing(modelcheck.evaluate(rules, data, reference=other, confidence=0.95))


def false_alarms(metrics, world, runs, seed):
    """How often twenty slices of 200 rows, each exactly at its limit, close a monitor's gate.

    For each metric: under a fixed limit, and under one on the gap between the slices.
    """
    table = simulated(world, Design(), 200, 20 * runs, seed)["data"]
    truths = modelcheck.evaluate([f"{metric} >= 0" for metric in metrics], table).results
    checks = [no_worse_than(m, f"{x.value:.12f}") for m, x in zip(metrics, truths, strict=True)]
    checks += [f"gap({metric}) <= 0" for metric in metrics]
    rules = [{"check": check, "by": "trial", "benefit_of_doubt": True} for check in checks]
    closed = []
    for run in range(runs):
        data = {name: column.reshape(runs, -1)[run] for name, column in table.items()}
        report = modelcheck.evaluate(rules, data, confidence=0.95)
        closed.append([not rule.passed for rule in report.suites[0].rules])
    return np.mean(closed, axis=0).reshape(2, -1)


def chance(share, trials):
    """How far a measured share may stray: three standard errors, as there are hundreds of them."""
    return 3 * (share * (1 - share) / trials) ** 0.5


def trials_for(rows, resampled, effort):
    return int(effort * (max(50_000 // rows, 100) if resampled else max(400_000 // rows, 600)))


def method(metric, design):
    if is_resampled(metric, design):
        return "bootstrap"
    return "order statistics" if is_quantile(metric) else "closed form"


def measure_coverage(name, seed, effort):
    world = WORLDS[name]
    for rows in world.sizes:
        cells = {metric: {} for metric in world.metrics}
        for number, (title, design) in enumerate(DESIGNS.items()):
            for resampled in (False, True):
                chosen = [
                    m for m in cells if is_resampled(m, design) == resampled and applies(m, design)
                ]
                if chosen:
                    trials = trials_for(rows, resampled, effort)
                    keys = simulated(world, design, rows, trials, [seed, rows, number])
                    for metric, share in held(chosen, keys, design.paired).items():
                        cells[metric][title] = share, share < 0.93 - chance(0.93, trials)
                        yield method(metric, design), *cells[metric][title]
        print()
        show(f"{name}, {rows:,} rows", DESIGNS)
        for metric, row in cells.items():
            show(metric, (marked(*row[title]) if title in row else "" for title in DESIGNS))


GATES = {
    "two classes": ["accuracy", "recall", "f1", "roc_auc", "log_loss"],
    "AUC 0.97": ["recall", "roc_auc"],
    "amounts": ["mae", "mse"],
}


def measure_gates(seed, effort):
    many, some, runs = (int(effort * count) for count in (4000, 1000, 300))
    aims = [(0.025, many), (0.025, some), (0.025, many), (0.025, many), (0.05, runs), (0.05, runs)]
    titles = "margin, 200", "margin, 2,000", "reference", "overall", "20 slices", "their gap"
    print()
    show("wrong verdicts", titles)
    for name, metrics in GATES.items():
        world = WORLDS[name]
        columns = [
            false_passes(metrics, world, 200, many, seed),
            false_passes(metrics, world, 2000, some, seed),
            false_wins(metrics, world, "reference", 200, many, seed),
            false_wins(metrics, world, "overall", 200, many, seed),
            *false_alarms(metrics, world, runs, seed),
        ]
        for metric, *shares in zip(metrics, *columns, strict=True):
            missed = [x > aim + chance(aim, n) for x, (aim, n) in zip(shares, aims, strict=True)]
            show(f"{name}: {metric}", map(marked, shares, missed))
            yield from missed


def measure_averages(seed, effort):
    trials, sizes = int(400 * effort), [(5, 200), (50, 40)]
    print()
    show("average(...)", (f"{slices} of {rows}" for slices, rows in sizes))
    for name, metrics in GATES.items():
        columns = [averages_held(metrics, WORLDS[name], *size, trials, seed) for size in sizes]
        for metric, *shares in zip(metrics, *columns, strict=True):
            missed = [share < 0.93 - chance(0.93, trials) for share in shares]
            show(f"{name}: {metric}", map(marked, shares, missed))
            yield from missed


def marked(figure, missed):
    return f"{'!' if missed else ''}{figure:.1%}"


def show(title, cells):
    print(f"{title:36}", *(f"{cell:>13}" for cell in cells), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--effort", type=float, default=1, help="multiplies the number of trials")
    parser.add_argument("--only", choices=[*WORLDS, "gates", "averages"])
    given = parser.parse_args()
    names = [name for name in WORLDS if given.only in (None, name)]
    cells = [cell for name in names for cell in measure_coverage(name, given.seed, given.effort)]
    missed = [miss for _, _, miss in cells]
    if given.only in (None, "gates"):
        missed += measure_gates(given.seed, given.effort)
    if given.only in (None, "averages"):
        missed += measure_averages(given.seed, given.effort)
    for kind in ("closed form", "order statistics", "bootstrap"):
        if shares := [share for own, share, _ in cells if own == kind]:
            below, inside, above = np.bincount(
                np.digitize(shares, [0.93, 0.97 + 1e-9]), minlength=3
            )
            print(
                f"\n{kind}: mean {np.mean(shares):.1%}, lowest {min(shares):.1%}; {below} settings "
                f"below 93%, {inside} from 93 to 97%, {above} above"
            )
    print(f"\n{sum(missed)} of {len(missed)} figures (marked !) miss by more than chance explains")
    return any(missed)


if __name__ == "__main__":
    sys.exit(main())
