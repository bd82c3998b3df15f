"""A case for every built-in metric: a check, a table, and an independent way to get its value.

Cases come in kinds that share a table, so one run can measure a whole kind:

    report = modelcheck.evaluate(kind.rules(), kind.table(seed), **kind.keys(seed))

Every table also has `id`, `group` to slice by, and `w`, whole weights of 1 to 3.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import compress, pairwise

import numpy as np
import polars as pl
import pytrec_eval
from answers import TEXT, TRIES, answers, tries
from scipy import spatial, stats
from sklearn import metrics as sk
from sklearn.preprocessing import MultiLabelBinarizer

from modelcheck.metrics.plugins import catalogue

NOW = datetime(2027, 3, 1, tzinfo=UTC)
ANIMALS = ["bird", "cat", "dog", "eel"]


@dataclass(frozen=True)
class Kind:
    name: str
    make: Callable  # (random generator, rows) -> columns
    oracles: Mapping[str, Callable]  # under each metric as a check writes it: Columns -> value
    columns: Mapping[str, str] = field(default_factory=dict)
    weighted: bool = True  # whether its metrics take weights
    drift: bool = False
    baseline: Mapping | None = None  # if its metrics compare with one

    @property
    def metrics(self):
        return [text for text in self.oracles if metric_name(text) in catalogue()]

    def rules(self, limit=">= 0", **options):
        """Where lower is better, `>= baseline` and its like are turned round. Only a metric that
        has an interval gets `confidence`.
        """

        def rule(text):
            metric = catalogue()[metric_name(text)]
            is_turned = metric.better == "lower" and re.match(">= [a-z]", limit)
            own = {key: options[key] for key in options if metric.interval or key != "confidence"}
            return {"check": f"{text} {limit.replace('>', '<') if is_turned else limit}", **own}

        return [*map(rule, self.metrics)]

    def table(self, seed=0, rows=240):
        random = np.random.default_rng(seed)
        return pl.DataFrame(
            {
                "id": np.arange(rows),
                "group": random.choice(["north", "south", "west"], rows, p=[0.5, 0.3, 0.2]),
                "w": random.integers(1, 4, rows).astype(float),
                **self.make(random, rows),
            }
        )

    def keys(self, seed=0, weight=None):
        """The other arguments of `evaluate`."""
        columns = {**self.columns, **({"weight": weight} if weight else {})}
        keys = {"now": NOW, "columns": columns or None}
        keys |= {"baseline": self.baseline} if self.baseline else {}
        return keys | ({"reference": self.table(seed + 1000, 170)} if self.drift else {})

    def expected(self, table, weight=None, reference=None):
        columns = Columns(table, weight, reference)
        return {text: float(self.oracles[text](columns)) for text in self.metrics}


def metric_name(text):
    return text.split("(")[0]


class Columns:
    """A table's arrays by name, with short names for the roles."""

    def __init__(self, table, weight=None, reference=None):
        self.table, self.reference = table, reference
        self.w = self[weight] if weight else np.ones(len(table))

    def __getitem__(self, name):
        return self.table[name].to_numpy()

    y = property(lambda self: self["y_true"])
    p = property(lambda self: self["y_pred"])
    s = property(lambda self: self["y_score"])
    scores = property(lambda self: np.column_stack([self[f"p_{one}"] for one in ANIMALS]))

    def mean(self, values):
        return np.average(values, weights=self.w)


def of_predictions(function, **arguments):
    return lambda t: function(t.y, t.p, sample_weight=t.w, **arguments)


def of_scores(function, **arguments):
    return lambda t: function(t.y, t.s, sample_weight=t.w, **arguments)


# Labels

OF_COUNTS = {
    "tp": lambda tn, fp, fn, tp: tp,
    "fp": lambda tn, fp, fn, tp: fp,
    "fn": lambda tn, fp, fn, tp: fn,
    "tn": lambda tn, fp, fn, tp: tn,
    "specificity": lambda tn, fp, fn, tp: tn / (tn + fp),
    "fpr": lambda tn, fp, fn, tp: fp / (tn + fp),
    "fnr": lambda tn, fp, fn, tp: fn / (fn + tp),
    "npv": lambda tn, fp, fn, tp: tn / (tn + fn),
    "selection_rate": lambda tn, fp, fn, tp: (fp + tp) / (tn + fp + fn + tp),
    "cost(fp=2, fn=7)": lambda tn, fp, fn, tp: (2 * fp + 7 * fn) / (tn + fp + fn + tp),
}
OF_ONE_LABEL = {
    "precision": sk.precision_score,
    "recall": sk.recall_score,
    "f1": sk.f1_score,
    "fbeta(beta=2)": partial(sk.fbeta_score, beta=2),
    "jaccard": sk.jaccard_score,
}
OF_ALL_LABELS = {
    "accuracy": of_predictions(sk.accuracy_score),
    "misclassification_rate": of_predictions(sk.zero_one_loss),
    "balanced_accuracy": of_predictions(sk.balanced_accuracy_score),
    "mcc": of_predictions(sk.matthews_corrcoef),
    "kappa": of_predictions(sk.cohen_kappa_score),
    "hamming_loss": of_predictions(sk.hamming_loss),
}


def from_counts(formula, label, t):
    tables = sk.multilabel_confusion_matrix(t.y, t.p, sample_weight=t.w, labels=[label])
    return formula(*tables.ravel())


def averaged_counts(formula, average, t):
    tables = sk.multilabel_confusion_matrix(t.y, t.p, sample_weight=t.w).reshape(-1, 4)
    if average == "micro":
        return formula(*tables.sum(axis=0))
    weights = tables[:, 2:].sum(axis=1) if average == "weighted" else None
    return np.average([formula(*one) for one in tables], weights=weights)


def with_argument(text, argument):
    return f"{text[:-1]}, {argument})" if text.endswith(")") else f"{text}({argument})"


# Scores: each a function of whether the row is positive, its score and its weight


def cutoffs(y, s, w):
    """The recall, false positive rate and precision at each cutoff."""
    for cutoff in np.unique(s):
        tp, fp = w[(s >= cutoff) & y].sum(), w[(s >= cutoff) & ~y].sum()
        yield tp / w[y].sum(), fp / w[~y].sum(), tp / (tp + fp)


def best(value):
    return lambda y, s, w: max(0, *(value(*point) for point in cutoffs(y, s, w)))


def ece(bins, y, s, w):
    edges = [*(n / bins for n in range(bins)), 2]
    inside = [(low <= s) & (s < high) for low, high in pairwise(edges)]
    return sum(abs(w[rows] @ (s[rows] - y[rows])) for rows in inside) / w.sum()


def capture(top, y, s, w):
    """Read off the gains curve, which is straight within a tie."""
    fpr, tpr, _ = sk.roc_curve(y, s, sample_weight=w, drop_intermediate=False)
    positives = np.average(y, weights=w)
    return np.interp(top, tpr * positives + fpr * (1 - positives), tpr)


OF_ONE_SCORE = {
    "roc_auc": lambda y, s, w: sk.roc_auc_score(y, s, sample_weight=w),
    "average_precision": lambda y, s, w: sk.average_precision_score(y, s, sample_weight=w),
    "gini": lambda y, s, w: 2 * sk.roc_auc_score(y, s, sample_weight=w) - 1,
    "capture(top=0.23)": partial(capture, 0.23),
    "lift(10%)": lambda y, s, w: capture(0.1, y, s, w) / 0.1,
    "ks": best(lambda tpr, fpr, ppv: tpr - fpr),
    "recall_at_precision(0.71)": best(lambda tpr, fpr, ppv: tpr * (ppv >= 0.71)),
    "precision_at_recall(0.61)": best(lambda tpr, fpr, ppv: ppv * (tpr >= 0.61)),
    "recall_at_fpr(0.21)": best(lambda tpr, fpr, ppv: tpr * (fpr <= 0.21)),
    "ece": partial(ece, 10),
    "ece(bins=25)": partial(ece, 25),
    "calibration_ratio": lambda y, s, w: (w @ s) / (w @ y),
}


def from_score(function, label, column, t):
    return function(t.y == label, t[column], t.w)


def averaged_scores(function, average, t):
    positive = np.column_stack([t.y == label for label in ANIMALS])
    if average == "micro":
        return function(positive.ravel(), t.scores.ravel(), t.w.repeat(len(ANIMALS)))
    each = [function(y, s, t.w) for y, s in zip(positive.T, t.scores.T, strict=True)]
    return np.average(each, weights=t.w @ positive if average == "weighted" else None)


def two_classes(random, rows, digits=12):
    y = (random.random(rows) < 0.4).astype(int)
    score = 1 / (1 + np.exp(0.8 - 1.5 * y - random.normal(size=rows)))
    prediction = np.where(random.random(rows) < 0.75, y, 1 - y)
    return {"y_true": y, "y_pred": prediction, "y_score": score.round(digits).clip(0.1**digits)}


TWO_CLASSES = {
    **OF_ALL_LABELS,
    **{text: partial(from_counts, formula, 1) for text, formula in OF_COUNTS.items()},
    **{text: of_predictions(function) for text, function in OF_ONE_LABEL.items()},
    **{text: partial(from_score, one, 1, "y_score") for text, one in OF_ONE_SCORE.items()},
    "log_loss": of_scores(sk.log_loss),
    "brier": of_scores(sk.brier_score_loss),
}


def many_classes(random, rows):
    y = random.choice(4, rows, p=[0.2, 0.35, 0.25, 0.2])
    odds = np.exp(random.normal(size=(rows, 4)) + 1.2 * np.eye(4)[y])
    scores = odds / odds.sum(axis=1, keepdims=True)
    names = np.array(ANIMALS)
    labels = {"y_true": names[y], "y_pred": names[scores.argmax(axis=1)]}
    return labels | {f"p_{name}": column for name, column in zip(ANIMALS, scores.T, strict=True)}


def of_all_scores(function, **arguments):
    return lambda t: function(t.y, t.scores, sample_weight=t.w, labels=ANIMALS, **arguments)


MANY_CLASSES = {
    **OF_ALL_LABELS,
    "log_loss": of_all_scores(sk.log_loss),
    "brier": of_all_scores(sk.brier_score_loss),
    "top_k_accuracy(1)": of_all_scores(sk.top_k_accuracy_score, k=1),
    "top_k_accuracy(k=2)": of_all_scores(sk.top_k_accuracy_score, k=2),
}
for text, formula in OF_COUNTS.items():
    MANY_CLASSES[with_argument(text, "label=cat")] = partial(from_counts, formula, "cat")
for text, function in OF_ONE_LABEL.items():
    of_cat = of_predictions(function, labels=["cat"], average="macro")
    MANY_CLASSES[with_argument(text, "label=cat")] = of_cat
for text, function in OF_ONE_SCORE.items():
    MANY_CLASSES[with_argument(text, "label=cat")] = partial(from_score, function, "cat", "p_cat")

AVERAGES = {}
for average in ("macro", "weighted", "micro"):
    argument = f"average={average}"
    for text in ("specificity", "fpr", "fnr", "npv"):
        AVERAGES[f"{text}({argument})"] = partial(averaged_counts, OF_COUNTS[text], average)
    for text, function in OF_ONE_LABEL.items():
        AVERAGES[with_argument(text, argument)] = of_predictions(function, average=average)
    for text in ("roc_auc", "average_precision", "ks", "ece"):
        AVERAGES[f"{text}({argument})"] = partial(averaged_scores, OF_ONE_SCORE[text], average)


# Regression and forecasts


def amounts(random, rows):
    """In eighths, so that errors tie and lie exactly on their tolerances."""
    y = random.integers(8, 160, rows) / 8
    prediction = (y + random.integers(-20, 28, rows) / 8).clip(0.125)
    bounds = {"low": prediction - 1.5, "high": prediction + 1}
    return {"y_true": y, "y_pred": prediction, "naive": random.integers(1, 9, rows) / 4, **bounds}


def error_quantile(q, t):
    errors = abs(t.p - t.y)
    if (t.w == t.w.round()).all():
        return np.quantile(errors.repeat(t.w.astype(int)), q)
    return min(one for one in errors if t.mean(errors <= one) >= q - 1e-12)


def pearson(x, y, w):
    (x_x, x_y), (_, y_y) = np.cov(x, y, aweights=w)
    return x_y / np.sqrt(x_x * y_y)


def spearman(t):
    if (t.w == t.w.round()).all():
        return stats.spearmanr(*(x.repeat(t.w.astype(int)) for x in (t.y, t.p))).statistic
    return pearson(*(np.sign(x[:, None] - x) @ t.w for x in (t.y, t.p)), t.w)


def interval_score(alpha, t):
    """It is a multiple of the pinball losses of its two ends."""
    ends = [(t["low"], alpha / 2), (t["high"], 1 - alpha / 2)]
    losses = (sk.mean_pinball_loss(t.y, end, sample_weight=t.w, alpha=q) for end, q in ends)
    return 2 / alpha * sum(losses)


AMOUNTS = {
    "pearson": lambda t: pearson(t.y, t.p, t.w),
    "spearman": spearman,
    "interval_score(lower=low, upper=high, alpha=0.2)": partial(interval_score, 0.2),
    "mae": of_predictions(sk.mean_absolute_error),
    "mse": of_predictions(sk.mean_squared_error),
    "rmse": of_predictions(sk.root_mean_squared_error),
    "r2": of_predictions(sk.r2_score),
    "explained_variance": of_predictions(sk.explained_variance_score),
    "mape": of_predictions(sk.mean_absolute_percentage_error),
    "rmsle": of_predictions(sk.root_mean_squared_log_error),
    "max_error": lambda t: sk.max_error(t.y, t.p),
    "median_absolute_error": partial(error_quantile, 0.5),
    "error_quantile(0.93)": partial(error_quantile, 0.93),
    "error_quantile(0)": partial(error_quantile, 0),
    "error_quantile(1)": partial(error_quantile, 1),
    "bias": lambda t: t.mean(t.p - t.y),
    "within(1.5)": lambda t: t.mean(abs(t.p - t.y) <= 1.5),
    "poisson_deviance": of_predictions(sk.mean_poisson_deviance),
    "gamma_deviance": of_predictions(sk.mean_gamma_deviance),
    "smape": lambda t: t.mean(2 * abs(t.p - t.y) / (abs(t.y) + abs(t.p))),
    "wape": lambda t: t.mean(abs(t.p - t.y)) / t.mean(abs(t.y)),
    "mase(scale=naive)": lambda t: t.mean(abs(t.p - t.y) / t["naive"]),
    "pinball(0.9)": of_predictions(sk.mean_pinball_loss, alpha=0.9),
    "pinball(0.1, column=low)": lambda t: sk.mean_pinball_loss(
        t.y, t["low"], sample_weight=t.w, alpha=0.1
    ),
    "coverage(lower=low, upper=high)": lambda t: t.mean((t["low"] <= t.y) & (t.y <= t["high"])),
}


# Grades, tags and survival


def grades(random, rows):
    y = random.integers(1, 6, rows)
    new, old = ((y + random.integers(-2, 3, rows) * (random.random(rows) < 0.5)) for _ in "ab")
    return {"y_true": y, "y_pred": new.clip(1, 5), "y_old": old.clip(1, 5)}


GRADES = {
    f"kappa(weights={weights})": of_predictions(sk.cohen_kappa_score, weights=weights)
    for weights in ("linear", "quadratic")
}
FLIPS = {
    "flip_rate": lambda t: sk.zero_one_loss(t["y_old"], t.p, sample_weight=t.w),
    "negative_flip_rate": lambda t: t.mean((t["y_old"] == t.y) & (t.p != t.y)),
}


def tags(random, rows):
    """Some rows have no tag, on either side or on both."""
    true = random.random((rows, 4)) < [0.5, 0.3, 0.2, 0.3]
    predicted = true ^ (random.random((rows, 4)) < 0.2)
    return {
        name: [list(compress(ANIMALS, row)) for row in matrix]
        for name, matrix in (("y_true", true), ("y_pred", predicted))
    }


def of_tags(function, **arguments):
    binarised = MultiLabelBinarizer(classes=ANIMALS).fit_transform
    return lambda t: function(binarised(t.y), binarised(t.p), sample_weight=t.w, **arguments)


TAGS = {
    "accuracy": of_tags(sk.accuracy_score),
    "misclassification_rate": of_tags(sk.zero_one_loss),
    "hamming_loss": of_tags(sk.hamming_loss),
}
for text, function in OF_ONE_LABEL.items():
    TAGS[with_argument(text, "label=cat")] = of_tags(function, labels=[1], average="macro")
    for average in ("macro", "weighted", "micro", "samples"):
        averaged = of_tags(function, average=average, zero_division=0)
        TAGS[with_argument(text, f"average={average}")] = averaged


def lifetimes(random, rows):
    """With tied times and tied scores."""
    risk = random.normal(size=rows)
    time, censoring = random.exponential(8 * np.exp(-risk)), random.exponential(20, rows)
    observed = np.ceil(np.minimum(time, censoring))
    return {"y_true": observed, "died": (time <= censoring) * 1, "y_score": risk.round(1)}


def c_index(t):
    """Every pair is looked at."""
    time, died = t.y, t["died"] == 1
    outlives = (time[:, None] < time) | ((time[:, None] == time) & ~died)
    comparable = np.outer(t.w * died, t.w) * outlives
    return (comparable * (np.sign(t.s[:, None] - t.s) + 1) / 2).sum() / comparable.sum()


# Ranking


def rankings(random, rows):
    """With tied scores, items that were not retrieved, and queries with nothing relevant."""
    query = random.integers(0, rows // 10, rows)
    relevance = random.choice(4, rows, p=[0.6, 0.2, 0.1, 0.1]) * (query % 7 > 0)
    score = (relevance * 0.3 + random.normal(size=rows)).round(0)
    score = pl.Series(score).set(pl.Series((random.random(rows) < 0.15) | (query == 3)), None)
    items = [f"d{number}" for number in random.permutation(rows)]
    return {"q": [f"q{n}" for n in query], "doc": items, "y_true": relevance, "y_score": score}


def trec(measure, t, depth=None):
    judged, run = {}, {}
    for query, item, relevance, score in t.table["q", "doc", "y_true", "y_score"].rows():
        judged.setdefault(query, {})[item] = int(relevance)
        if score is not None:
            run.setdefault(query, []).append((score, item))
    top = {query: {i: s for s, i in sorted(run[query], reverse=True)[:depth]} for query in run}
    found = pytrec_eval.RelevanceEvaluator(judged, {measure}).evaluate(top)
    return sum(sum(values.values()) for values in found.values()) / len(judged)


RANKING = {
    "ndcg": partial(trec, "ndcg"),
    "ndcg(3)": partial(trec, "ndcg_cut.3"),
    "map": partial(trec, "map"),
    "map(3)": partial(trec, "map_cut.3"),
    "mrr": partial(trec, "recip_rank"),
    "mrr(2)": partial(trec, "recip_rank", depth=2),
    "precision_at(12)": partial(trec, "P.12"),
    "recall_at(3)": partial(trec, "recall.3"),
    "hit_rate(2)": partial(trec, "success.2"),
}


# Data and drift


def features(random, rows):
    shift = random.normal() / 2
    size = random.normal(shift, size=rows)
    return {
        "size": size,
        "visits": random.poisson(3 + shift, rows),
        "patchy": np.where(random.random(rows) < 0.2, np.nan, size),
        "colour": [[None, "red", "tan", "jade", f"x{shift}"][n] for n in random.choice(5, rows)],
        "seen": [NOW + timedelta(hours=int(n)) for n in random.integers(-900, 50, rows)],
    }


DATA = {
    "rows": lambda t: len(t.table),
    "missing_rate(patchy)": lambda t: np.isnan(t["patchy"]).mean(),
    "missing_rate(colour)": lambda t: list(t["colour"]).count(None) / len(t.table),
    "duplicate_rate(visits)": lambda t: t.table["visits"].to_pandas().duplicated().mean(),
    "distinct(visits)": lambda t: len(set(t["visits"])),
    "min(size)": lambda t: t["size"].min(),
    "max(size)": lambda t: t["size"].max(),
    "mean(size)": lambda t: t["size"].mean(),
    "sum(size)": lambda t: t["size"].sum(),
    "std(size)": lambda t: t["size"].std(ddof=1),
    "quantile(size, 0.8)": lambda t: np.quantile(t["size"], 0.8),
    "share(size > 0.2)": lambda t: (t["size"] > 0.2).mean(),
    "count(visits < 3)": lambda t: (t["visits"] < 3).sum(),
    "age(seen)": lambda t: min((NOW - s).total_seconds() for s in t.table["seen"] if s <= NOW),
}


def shares(column, t):
    """Those of each bin, in the table and in the reference."""
    both = [t.table[column].to_list(), t.reference[column].to_list()]
    if t.table[column].dtype.is_numeric():
        edges = np.nanpercentile(both[1], range(0, 101, 10))

        def bin_of(value):
            return None if np.isnan(value) else sum(value >= edges[:-1]) + (value > edges[-1])

        both = [list(map(bin_of, values)) for values in both]
    bins = {*both[0], *both[1]}
    return [np.array([values.count(one) / len(values) for one in bins]) for values in both]


def psi(column, t):
    current, reference = (np.where(share, share, 0.0001) for share in shares(column, t))
    return sum((current - reference) * np.log(current / reference))


def js_distance(column, t):
    return spatial.distance.jensenshannon(*shares(column, t), base=2)


def ks_distance(column, t):
    return stats.ks_2samp(t[column], t.reference[column], method="asymp").statistic


def wasserstein(column, t):
    return stats.wasserstein_distance(t[column], t.reference[column])


DRIFT = {
    f"{distance.__name__}({column})": partial(distance, column)
    for distances, columns in [
        ((psi, js_distance), ("size", "patchy", "colour")),
        ((ks_distance, wasserstein), ("size", "visits")),
    ]
    for distance in distances
    for column in columns
}
DRIFT["unseen_rate(id)"] = lambda t: np.isin(t["id"], t.reference["id"], invert=True).mean()

KINDS = [
    Kind("two classes", two_classes, TWO_CLASSES),
    Kind("tied scores", partial(two_classes, digits=1), TWO_CLASSES),
    Kind("many classes", many_classes, MANY_CLASSES, {"score": "p_{label}"}),
    Kind("averages", many_classes, AVERAGES, {"score": "p_{label}"}),
    Kind("amounts", amounts, AMOUNTS),
    Kind("ranking", rankings, RANKING, {"query": "q", "item": "doc"}, weighted=False),
    Kind("data", features, DATA, weighted=False),
    Kind("drift", features, DRIFT, weighted=False, drift=True),
    Kind("grades", grades, GRADES),
    Kind("flips", grades, FLIPS, baseline={"columns": {"prediction": "y_old"}}),
    Kind("tags", tags, TAGS),
    Kind("survival", lifetimes, {"c_index(event=died)": c_index}),
    Kind("text", answers, TEXT),
    Kind("tries", tries, TRIES, {"query": "task"}, weighted=False),
]
KIND = {kind.name: kind for kind in KINDS}
