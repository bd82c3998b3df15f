"""Simulated tables whose truth is known: many trials of one setting, in one table."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import polars as pl

import modelcheck
from modelcheck.metrics.plugins import catalogue


@modelcheck.evaluator(better="lower")
def plain_mae(target, prediction, weight):
    return abs(target - prediction) @ weight / weight.sum()


@modelcheck.evaluator(better="higher", per_row=True)
def is_near(target, prediction):
    return abs(target - prediction) < 0.3 * target


LABELS = [
    "accuracy", "misclassification_rate", "precision", "recall", "specificity", "fpr", "fnr", "npv",
    "f1", "fbeta(2)", "jaccard", "balanced_accuracy", "mcc", "kappa", "selection_rate",
    "cost(fp=1,fn=5)", "flip_rate", "negative_flip_rate",
]  # fmt: skip
SCORES = ["roc_auc", "gini", "average_precision", "log_loss", "brier", "calibration_ratio"]
CUTOFFS = [
    "ks", "recall_at_precision(0.6)", "precision_at_recall(0.6)", "recall_at_fpr(0.1)",
    "capture(0.2)", "lift(0.1)",
]  # fmt: skip
AVERAGES = [
    "f1(average=macro)", "f1(average=weighted)", "f1(average=micro)", "precision(average=macro)",
    "recall(average=macro)", "roc_auc(average=macro)", "average_precision(average=weighted)",
    "balanced_accuracy", "mcc", "kappa", "top_k_accuracy(2)", "log_loss", "brier",
    "kappa(weights=linear)", "kappa(weights=quadratic)",
]  # fmt: skip
ERRORS = [
    "mae", "mse", "rmse", "r2", "explained_variance", "mape", "rmsle", "bias", "within(3)",
    "poisson_deviance", "gamma_deviance", "smape", "wape", "mase(scale=scale)", "pinball(0.9)",
    "coverage(lower=low,upper=high)", "interval_score(lower=low,upper=high,alpha=0.1)",
    "pearson", "spearman", "is_near",
]  # fmt: skip
QUANTILES = ["median_absolute_error", "error_quantile(0.9)"]
RANKINGS = ["ndcg(3)", "map", "mrr", "precision_at(3)", "recall_at(3)", "hit_rate(1)"]
TAGS = [
    "accuracy", "hamming_loss", "f1(average=micro)", "f1(average=macro)", "f1(average=samples)",
    "precision(average=weighted)", "jaccard(average=samples)",
]  # fmt: skip
TEXTS = ["exact_match", "token_f1", "wer", "cer", "rouge_l"]
TRIES = ["pass_at(y_pred,1)", "pass_at(y_pred,3)", "pass_all(y_pred,3)"]
LATENCIES = [f"quantile(y_pred,{q})" for q in (0.1, 0.5, 0.95, 0.99)]


def declared(metric):
    return catalogue()[metric.split("(")[0]]


def is_quantile(metric):
    return declared(metric).tally.tail({}) is not None


def is_resampled(metric, design):
    is_ordered = is_quantile(metric) and not design.paired
    return not (declared(metric).tally.traits.influence or is_ordered)


def no_worse_than(metric, limit):
    return f"{metric} {'<=' if declared(metric).better == 'lower' else '>='} {limit}"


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
        table |= {f"{name}{n}": score for n, score in enumerate(odds.T / odds.sum(axis=1))}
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


def latencies(draws):
    """A column with a long tail: its skew is 3.7."""
    noises = zip("yb", draws.two_models(), (200, 220), strict=True)
    table = {f"{name}_pred": median * np.exp(0.8 * noise) for name, noise, median in noises}
    return table, {"baseline": {"prediction": "b_pred"}}


def passes(draws):
    """A column of 0 and 1, in which nine rows in ten are 1."""
    noises = zip("yb", draws.two_models(), (1.28, 1.1), strict=True)
    table = {f"{name}_pred": (noise < edge).astype(int) for name, noise, edge in noises}
    return table, {"baseline": {"prediction": "b_pred"}}


def tags(draws):
    """Five tags, on 46% down to 10% of the rows."""
    target = draws.normal(5) > np.linspace(0.1, 1.3, 5)
    table = {"y_true": target.astype(np.int8)}
    for name, noise, apart in zip("yb", draws.two_models(5), (2.6, 2.3), strict=True):
        table[f"{name}_pred"] = (noise + apart * target > 1.5).astype(np.int8)
    return table, {"baseline": {"prediction": "b_pred"}}


def lifetimes(draws):
    """About a third of the times are censored."""
    risk = draws.normal()
    time, end = np.exp(0.8 * draws.normal() - risk), np.exp(0.7 + draws.normal())
    table = {"y_true": np.minimum(time, end), "event": (time <= end).astype(int)}
    for name, noise, size in zip("yb", draws.two_models(), (0.5, 0.7), strict=True):
        table[f"{name}_score"] = risk + size * noise
    return table, {"baseline": {"score": "b_score"}}


def transcripts(draws, words=12):
    """Targets of 3 to 12 words. Hard rows have more of their words misheard."""
    length = np.searchsorted(np.linspace(-1.3, 1.3, words - 3), draws.normal()) + 3

    def spoken(wrong):
        heard = [pl.Series([f"word{n}", "uh"]).gather(wrong[:, n] * 1) for n in range(words)]
        said = [pl.when(pl.Series(length > n)).then(word) for n, word in enumerate(heard)]
        return pl.select(pl.concat_str(said, separator=" ", ignore_nulls=True)).to_series()

    hardness = draws.normal()[:, None]
    table = {"y_true": spoken(np.zeros((draws.rows, words), bool))}
    for name, noise, skill in zip("yb", draws.two_models(words), (1.8, 1.6), strict=True):
        table[f"{name}_pred"] = spoken(hardness + noise > skill)
    return table, {"baseline": {"prediction": "b_pred"}}


def attempts(draws, tries=5):
    """Each row that is drawn is a task, with five tries."""
    ease = 1.2 * draws.normal()[:, None]
    table = {"query": np.arange(draws.rows).repeat(tries)}
    for name, noise, skill in zip("yb", draws.two_models(tries), (0.4, 0.2), strict=True):
        table[f"{name}_pred"] = (ease + noise + skill > 0).ravel()
    return table, {"columns": {"query": "query"}, "baseline": {"prediction": "b_pred"}}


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
    "latencies": World(latencies, ["mean(y_pred)", "share(y_pred>500)", *LATENCIES]),
    "passes": World(passes, ["mean(y_pred)", "share(y_pred=1)"]),
    # The method's constants were not tuned to the rest.
    "tags": World(tags, TAGS, (300,)),
    "lifetimes": World(lifetimes, ["c_index(event=event)"], (300,)),
    "transcripts": World(transcripts, TEXTS, (200,)),
    "attempts": World(attempts, TRIES, (200,)),
    "grades": World(grades, ["precision", "f1", "kappa", *SCORES, "ks"], (300,)),
    "sales": World(
        sales, ["mae", "mse", "r2", "bias", "wape", "poisson_deviance", *QUANTILES], (300,)
    ),
}


def simulated(world, design, rows, trials, seed):
    """The keywords of `evaluate` for a table of trials."""
    draws = Draws(seed, trials, rows, design.cluster_rows)
    table, keys = world.draw(draws)
    columns, items = keys.get("columns", {}), len(next(iter(table.values()))) // draws.rows
    table["trial"] = draws.trial.repeat(items)
    if design.weighted:
        table["weight"], columns["weight"] = draws.random.lognormal(0, 0.7, draws.rows), "weight"
    if draws.cluster is not None:
        table["cluster"], columns["cluster"] = draws.cluster.repeat(items), "cluster"
    return {"data": table, "columns": columns or None, "baseline": {"columns": keys["baseline"]}}


def applies(metric, design):
    own = declared(metric)
    if design.weighted:
        return not (own.tally.traits.weights_remedy or own.describes_data)
    # These take columns that are not a model's, or compare with the baseline by themselves.
    is_unpaired = own.name in ("coverage", "interval_score", "share") or own.compares_with_baseline
    return not (design.paired and is_unpaired)
