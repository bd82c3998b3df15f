"""How often 95% intervals hold the truth, and how often they let a gate err.

    python benchmarks/coverage.py [--seed N] [--effort X] [--only WORLD]

All the trials of a setting lie in one table, which is sliced by trial. The truth is the value on
that whole table. It exits with 1 if a figure misses its aim by more than chance explains.
"""

import argparse
import sys
from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

import modelcheck


@modelcheck.evaluator(better="lower")
def plain_mae(target, prediction, weight):
    return abs(target - prediction) @ weight / weight.sum()


LABELS = [
    "accuracy", "misclassification_rate", "precision", "recall", "specificity", "fpr", "fnr", "npv",
    "f1", "fbeta(2)", "jaccard", "balanced_accuracy", "mcc", "kappa", "selection_rate",
    "cost(fp=1,fn=5)",
]  # fmt: skip
SCORES = ["roc_auc", "average_precision", "log_loss", "brier", "calibration_ratio"]
CUTOFFS = ["ks", "recall_at_precision(0.6)", "precision_at_recall(0.6)", "recall_at_fpr(0.1)"]
AVERAGES = [
    "f1(average=macro)", "f1(average=weighted)", "f1(average=micro)", "precision(average=macro)",
    "recall(average=macro)", "roc_auc(average=macro)", "average_precision(average=weighted)",
    "balanced_accuracy", "mcc", "kappa", "top_k_accuracy(2)", "log_loss", "brier",
]  # fmt: skip
ERRORS = [
    "mae", "mse", "rmse", "r2", "explained_variance", "mape", "rmsle", "bias", "within(3)",
    "poisson_deviance", "gamma_deviance", "smape", "wape", "mase(scale=scale)", "pinball(0.9)",
    "coverage(lower=low,upper=high)",
]  # fmt: skip
QUANTILES = ["median_absolute_error", "error_quantile(0.9)"]
RANKINGS = ["ndcg(3)", "map", "mrr", "precision_at(3)", "recall_at(3)", "hit_rate(1)"]
LOSSES = {"mae", "mse", "log_loss"}
RESAMPLED = {*CUTOFFS, *QUANTILES, "plain_mae"}


@dataclass(frozen=True)
class Design:
    weighted: bool = False
    paired: bool = False
    cluster_rows: int = 1  # on average


DESIGNS = {
    "plain": Design(),
    "weighted": Design(weighted=True),
    "clustered": Design(cluster_rows=5),
    "30 clusters": Design(cluster_rows=0),  # as many rows as that takes
    "paired": Design(paired=True),
}


class Draws:
    """The randomness of some trials. Rows of one cluster share a part of it."""

    def __init__(self, seed, trials, rows, cluster_rows=1):
        self.random = np.random.default_rng(seed)
        self.trial = np.arange(trials).repeat(rows)
        self.rows, self.cluster = trials * rows, None
        if cluster_rows != 1:
            sizes = self.random.lognormal(
                0, 0.7, (trials, rows // cluster_rows if cluster_rows else 30)
            )
            sizes = self.random.multinomial(rows, sizes / sizes.sum(axis=1, keepdims=True))
            self.cluster = np.arange(sizes.size).repeat(sizes.ravel())

    def normal(self, *columns):
        own = self.random.standard_normal((self.rows, *columns))
        if self.cluster is None:
            return own
        shared = self.random.standard_normal((self.cluster[-1] + 1, *columns))
        return 0.7**0.5 * own + 0.3**0.5 * shared[self.cluster]

    def two_models(self, *columns):
        """The noise in two models that err much alike."""
        first = self.normal(*columns)
        return first, 0.8 * first + 0.6 * self.normal(*columns)


def two_classes(share, separation):
    def world(draws):
        target = draws.normal() < NormalDist().inv_cdf(share)
        table = {"y_true": target}
        for name, noise, apart in zip(
            "yb", draws.two_models(), (separation, 0.9 * separation), strict=True
        ):
            odds = np.exp(apart * (noise + apart * (target - 0.5))) * share / (1 - share)
            table |= {f"{name}_score": odds / (1 + odds), f"{name}_pred": odds > 0.3}
        return table, {"baseline": {"prediction": "b_pred", "score": "b_score"}}

    return world


def four_classes(draws):
    target = np.searchsorted([-0.1, 0.7, 1.3], draws.normal())  # 46%, 30%, 14% and 10%
    table = {"y_true": target}
    for name, noise, apart in zip("yb", draws.two_models(4), (1.8, 1.6), strict=True):
        odds = np.exp(apart * (noise + apart * (target[:, None] == np.arange(4))))
        table |= {f"{name}{n}": one for n, one in enumerate(odds.T / odds.sum(axis=1))}
        table[f"{name}_pred"] = odds.argmax(axis=1)
    baseline = {"prediction": "b_pred", "score": {n: f"b{n}" for n in range(4)}}
    return table, {"columns": {"score": {n: f"y{n}" for n in range(4)}}, "baseline": baseline}


def amounts(draws):
    """Skewed targets, whose errors are skewed too and grow with them."""
    level = 20 * np.exp(0.4 * draws.normal())
    table = {"y_true": level * np.exp(0.25 * draws.normal()), "scale": level / 4}
    for name, noise, size in zip("yb", draws.two_models(), (0.15, 0.2), strict=True):
        table[f"{name}_pred"] = level * np.exp(size * noise)
    table |= {"low": 0.6 * table["y_pred"], "high": 1.6 * table["y_pred"]}
    return table, {"baseline": {"prediction": "b_pred"}}


def grades(draws):
    """Scores in ten steps, which vary more among the positives."""
    target = draws.normal() > 0.15
    table = {"y_true": target}
    for name, noise, apart in zip("yb", draws.two_models(), (1.3, 1), strict=True):
        grade = np.floor(3.5 + 1.5 * (noise * (1 + 0.7 * target) + apart * target)).clip(0, 9)
        table |= {f"{name}_score": (grade + 0.5) / 10, f"{name}_pred": grade > 4}
    return table, {"baseline": {"prediction": "b_pred", "score": "b_score"}}


def sales(draws):
    """Counts with a long tail, of which a quarter are zero."""
    level = 2 * np.exp(0.6 * draws.normal())
    table = {"y_true": draws.random.poisson(level * np.exp(0.3 * draws.normal())).astype(float)}
    for name, noise, size in zip("yb", draws.two_models(), (0.2, 0.3), strict=True):
        table[f"{name}_pred"] = level * np.exp(size * noise)
    return table, {"baseline": {"prediction": "b_pred"}}


def searches(draws, items=5):
    """Each row that is drawn is a query."""
    relevance = np.searchsorted([0.5, 1.3], draws.normal(items))
    table = {"y_true": relevance.ravel(), "query": np.arange(draws.rows).repeat(items)}
    for name, noise in zip("yb", draws.two_models(items), strict=True):
        table[f"{name}_score"] = (relevance + noise).ravel()
    return table, {"columns": {"query": "query"}, "baseline": {"score": "b_score"}}


@dataclass(frozen=True)
class World:
    draw: Callable
    metrics: list[str]
    sizes: tuple[int, ...] = (200, 2000)


WORLDS = {
    "two classes": World(two_classes(0.3, 1.4), LABELS + SCORES + CUTOFFS),
    "AUC 0.97": World(two_classes(0.3, 2.66), ["recall", "f1", "mcc", *SCORES]),
    "5% positives": World(two_classes(0.05, 1.8), LABELS + SCORES + CUTOFFS, (600,)),
    "four classes": World(four_classes, AVERAGES),
    "amounts": World(amounts, [*ERRORS, *QUANTILES, "plain_mae"]),
    "searches": World(searches, RANKINGS),
    # The method's constants were not tuned to these two.
    "grades": World(grades, ["precision", "f1", "kappa", *SCORES, "ks"], (300,)),
    "sales": World(
        sales, ["mae", "mse", "r2", "bias", "wape", "poisson_deviance", *QUANTILES], (300,)
    ),
}


def simulated(world, design, rows, trials, seed):
    """The keywords of `evaluate` for a table of trials."""
    draws = Draws(seed, trials, rows, design.cluster_rows)
    table, keys = world.draw(draws)
    columns, items = keys.get("columns", {}), len(table["y_true"]) // draws.rows
    table["trial"] = draws.trial.repeat(items)
    if design.weighted:
        table["weight"], columns["weight"] = draws.random.lognormal(0, 0.7, draws.rows), "weight"
    if draws.cluster is not None:
        table["cluster"], columns["cluster"] = draws.cluster.repeat(items), "cluster"
    baseline = {"columns": keys["baseline"]} if design.paired else None
    return {"data": table, "columns": columns or None, "baseline": baseline}


def applies(metric, design):
    if design.weighted:
        return metric not in RANKINGS  # they refuse weights
    return not (design.paired and metric.startswith("coverage"))  # its columns are not a model's


def held(metrics, keys):
    """For each metric, the share of the intervals that hold the truth."""
    paired = bool(keys["baseline"])
    checks = [f"{metric} >= {'baseline' if paired else 0.5}" for metric in metrics]
    truths = modelcheck.evaluate(checks, **keys).results
    sliced = [{"check": check, "by": "trial", "confidence": 0.95} for check in checks]
    rules = modelcheck.evaluate(sliced, **keys).suites[0].rules
    shares = {}
    for metric, whole, rule in zip(metrics, truths, rules, strict=True):
        truth = whole.value - (whole.compared_to if paired else 0)
        ends = [one.difference_interval if paired else one.interval for one in rule.results]
        shares[metric] = np.mean([low <= truth <= high for low, high in filter(None, ends)])
    return shares


def passing(report):
    """For each rule, the share of its results that pass."""
    return [np.mean([one.status == "pass" for one in r.results]) for r in report.suites[0].rules]


def no_worse_than(metric, limit):
    return f"{metric} {'<=' if metric in LOSSES else '>='} {limit}"


def false_passes(metrics, world, rows, trials, seed):
    """How often a challenger passes that is worse than the baseline by exactly the margin."""
    keys = simulated(world, DESIGNS["paired"], rows, trials, seed)
    better = {"columns": {"prediction": "y_pred", "score": "y_score"}}
    keys |= {"columns": keys["baseline"]["columns"], "baseline": better}
    rules = []
    for metric in metrics:
        (whole,) = modelcheck.evaluate(f"{metric} >= baseline", **keys).results
        margin = f"{whole.value - whole.compared_to:+.12f}"
        if metric in LOSSES:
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
    checks = [no_worse_than(m, f"{one.value:.12f}") for m, one in zip(metrics, truths, strict=True)]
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


def measure_coverage(name, seed, effort):
    world = WORLDS[name]
    for rows in world.sizes:
        cells = {metric: {} for metric in world.metrics}
        for number, (title, design) in enumerate(DESIGNS.items()):
            for resampled in (False, True):
                chosen = [m for m in cells if (m in RESAMPLED) == resampled and applies(m, design)]
                if chosen:
                    trials = trials_for(rows, resampled, effort)
                    keys = simulated(world, design, rows, trials, [seed, rows, number])
                    for metric, share in held(chosen, keys).items():
                        cells[metric][title] = share, share < 0.93 - chance(0.93, trials)
        print()
        show(f"{name}, {rows:,} rows", DESIGNS)
        for metric, row in cells.items():
            show(metric, (marked(*row[title]) if title in row else "" for title in DESIGNS))
            yield from ((metric in RESAMPLED, *cell) for cell in row.values())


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
            misses = [x > aim + chance(aim, n) for x, (aim, n) in zip(shares, aims, strict=True)]
            show(f"{name}: {metric}", map(marked, shares, misses))
            yield from misses


def marked(figure, missed):
    return f"{'!' if missed else ''}{figure:.1%}"


def show(title, cells):
    print(f"{title:36}", *(f"{cell:>13}" for cell in cells), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--effort", type=float, default=1, help="multiplies the number of trials")
    parser.add_argument("--only", choices=[*WORLDS, "gates"])
    given = parser.parse_args()
    names = [name for name in WORLDS if given.only in (None, name)]
    cells = [cell for name in names for cell in measure_coverage(name, given.seed, given.effort)]
    misses = [miss for _, _, miss in cells]
    if given.only in (None, "gates"):
        misses += measure_gates(given.seed, given.effort)
    for resampled, kind in enumerate(("closed form", "resampled")):
        if shares := [share for is_resampled, share, _ in cells if is_resampled == resampled]:
            below, inside, above = np.bincount(
                np.digitize(shares, [0.93, 0.97 + 1e-9]), minlength=3
            )
            print(
                f"\n{kind}: mean {np.mean(shares):.1%}, lowest {min(shares):.1%}; {below} settings "
                f"below 93%, {inside} from 93 to 97%, {above} above"
            )
    print(f"\n{sum(misses)} of {len(misses)} figures (marked !) miss by more than chance explains")
    return any(misses)


if __name__ == "__main__":
    sys.exit(main())
