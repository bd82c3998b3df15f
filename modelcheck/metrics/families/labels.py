"""Metrics of predicted labels. Each count has a row for each slice and a column for each label."""

from functools import partial
from math import inf

import numpy as np

from modelcheck.metrics.declaration import Param, Values
from modelcheck.metrics.registry import metric
from modelcheck.tallies import ConfusionCounts, Matches

of_all_labels = partial(metric, ConfusionCounts(), family="Labels", bounds=(0, 1), estimable=True)
of_matches = partial(
    metric, Matches(), family="Labels", bounds=(0, 1), estimable=True, trials="rows"
)
of_one_label = partial(of_all_labels, per_label=True)
count = partial(of_one_label, bounds=(0, inf), interval=False)

NO_POSITIVE = "no target is positive"
NO_NEGATIVE = "no target is negative"
NONE_EITHER_WAY = "no target and no prediction is positive"


@count(better="higher")
def tp(tp: Values) -> Values:
    """True positives: rows that are positive and predicted so.

    the weight, or else the number, of those rows
    """
    return tp


@count(better="lower")
def fp(fp: Values) -> Values:
    """False positives: rows that are negative but predicted positive.

    the weight, or else the number, of those rows
    """
    return fp


@count(better="lower")
def fn(fn: Values) -> Values:
    """False negatives: rows that are positive but predicted negative.

    the weight, or else the number, of those rows
    """
    return fn


@count(better="higher")
def tn(tn: Values) -> Values:
    """True negatives: rows that are negative and predicted so.

    the weight, or else the number, of those rows
    """
    return tn


@of_matches(better="higher", aliases=["accuracy_score"], of_label_sets=lambda fp, fn: fp + fn == 0)
def accuracy(right: Values, wrong: Values) -> Values:
    """The share of rows whose prediction is right.

    right rows / all rows; of several labels, the whole set must be right
    """
    return right / (right + wrong)


@of_matches(better="lower", aliases=["zero_one_loss"], of_label_sets=lambda fp, fn: fp + fn > 0)
def misclassification_rate(right: Values, wrong: Values) -> Values:
    """The share of rows whose prediction is wrong.

    wrong rows / all rows; of several labels, the whole set must be right
    """
    return wrong / (right + wrong)


@of_matches(better="lower", of_label_sets=lambda fp, fn, known: ((fp + fn) / known).clip(max=1))
def hamming_loss(right: Values, wrong: Values) -> Values:
    """The share of labels that are wrong. With one label a row, it is the misclassification rate.

    (fp + fn) / (rows × the labels that the targets hold or `labels` lists)
    """
    return wrong / (right + wrong)


@of_one_label(
    better="higher",
    aliases=["ppv", "precision_score"],
    support="more positives",
    trials="predicted positives",
    undefined="no row is predicted positive",
)
def precision(tp: Values, fp: Values) -> Values:
    """Of the rows predicted positive, the share that are.

    tp / (tp + fp)
    """
    return tp / (tp + fp)


@of_one_label(
    better="higher",
    aliases=["sensitivity", "tpr", "recall_score"],
    support="positives",
    trials="positives",
    undefined=NO_POSITIVE,
)
def recall(tp: Values, fn: Values) -> Values:
    """Of the positive rows, the share that are found.

    tp / (tp + fn)
    """
    return tp / (tp + fn)


@of_one_label(
    better="higher", aliases=["tnr"], support="negatives", trials="negatives", undefined=NO_NEGATIVE
)
def specificity(tn: Values, fp: Values) -> Values:
    """Of the negative rows, the share that are predicted negative.

    tn / (tn + fp)
    """
    return tn / (tn + fp)


@of_one_label(better="lower", support="negatives", trials="negatives", undefined=NO_NEGATIVE)
def fpr(tn: Values, fp: Values) -> Values:
    """Of the negative rows, the share that raise a false alarm.

    fp / (fp + tn)
    """
    return fp / (fp + tn)


@of_one_label(better="lower", support="positives", trials="positives", undefined=NO_POSITIVE)
def fnr(tp: Values, fn: Values) -> Values:
    """Of the positive rows, the share that are missed.

    fn / (fn + tp)
    """
    return fn / (fn + tp)


@of_one_label(
    better="higher",
    support="more negatives",
    trials="predicted negatives",
    undefined="no row is predicted negative",
)
def npv(tn: Values, fn: Values) -> Values:
    """Of the rows predicted negative, the share that are.

    tn / (tn + fn)
    """
    return tn / (tn + fn)


@of_one_label(
    better="higher", aliases=["f1_score"], support="more positives", undefined=NONE_EITHER_WAY
)
def f1(tp: Values, fp: Values, fn: Values) -> Values:
    """The harmonic mean of precision and recall.

    2tp / (2tp + fp + fn)
    """
    return fbeta(tp, fp, fn, beta=1)


@of_one_label(
    better="higher",
    aliases=["fbeta_score"],
    params=[Param("beta", bounds=(0, 1e6), exclusive=True)],
    support="more positives",
    undefined=NONE_EITHER_WAY,
)
def fbeta(tp: Values, fp: Values, fn: Values, beta: float) -> Values:
    """Like F1, with recall counting `beta` times as much as precision.

    (1 + beta²)tp / ((1 + beta²)tp + fp + beta² fn)
    """
    return (1 + beta**2) * tp / ((1 + beta**2) * tp + fp + beta**2 * fn)


@of_one_label(
    better="higher",
    aliases=["jaccard_score"],
    support="more positives",
    trials="positives either way",
    undefined=NONE_EITHER_WAY,
)
def jaccard(tp: Values, fp: Values, fn: Values) -> Values:
    """Of the rows that are positive or predicted positive, the share that are both.

    tp / (tp + fp + fn)
    """
    return tp / (tp + fp + fn)


@of_all_labels(
    better="higher",
    aliases=["balanced_accuracy_score"],
    support="rarer class",
    undefined="the targets hold one class",
    averages_labels=True,
)
def balanced_accuracy(tp: Values, fn: Values) -> Values:
    """Accuracy as if every class were equally common.

    the mean recall of the labels among the targets
    """
    present = (tp + fn).real > 0
    classes = over_labels(present)
    return np.where(
        classes > 1, over_labels(np.where(present, recall(tp, fn), 0)) / classes, np.nan
    )


@of_all_labels(
    better="higher",
    bounds=(-1, 1),
    aliases=["matthews_corrcoef"],
    support="rarer class",
    undefined="the targets or the predictions hold one class",
)
def mcc(tp: Values, fp: Values, fn: Values) -> Values:
    """Matthews' correlation of predictions with targets: 0 is chance and 1 is perfect.

    (accuracy - Σ t·p) / √((1 - Σ t²)(1 - Σ p²)), for each label's share t of the targets and p of
    the predictions
    """
    true, predicted = label_shares(tp + fn), label_shares(tp + fp)
    spread = (1 - over_labels(true**2)) * (1 - over_labels(predicted**2))
    beyond_chance = accuracy(over_labels(tp), over_labels(fn)) - over_labels(true * predicted)
    return np.where(spread.real > 0, beyond_chance / spread**0.5, np.nan)


@metric(
    ConfusionCounts(has_target=False),
    family="Labels",
    better=None,
    bounds=(0, 1),
    per_label=True,
    trials="rows",
)
def selection_rate(tp: Values, fp: Values, fn: Values, tn: Values) -> Values:
    """The share of rows that are predicted positive.

    (tp + fp) / all rows
    """
    return (tp + fp) / (tp + fp + fn + tn)


@of_one_label(
    better="lower",
    bounds=(0, inf),
    params=[Param("fp", bounds=(0, inf)), Param("fn", bounds=(0, inf))],
)
def cost(sums: dict[str, Values], fp: float, fn: float) -> Values:
    """The cost of the mistakes per row, at a price of `fp` a false alarm and `fn` a miss.

    (fp × false positives + fn × false negatives) / all rows
    """
    rows = sums["tp"] + sums["fp"] + sums["fn"] + sums["tn"]
    return (fp * sums["fp"] + fn * sums["fn"]) / rows


def over_labels(by_label: Values) -> Values:
    return by_label.sum(axis=1)


def label_shares(by_label: Values) -> Values:
    return by_label / over_labels(by_label)[:, None]
