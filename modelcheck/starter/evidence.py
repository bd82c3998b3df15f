"""What the rows say of how two columns are related. A guess from names is checked against it."""

from collections.abc import Mapping
from math import lgamma, log, sqrt

import polars as pl

from modelcheck.starter.columns import Column, class_of

BEYOND_CHANCE = 3  # standard errors
ONE_IN_A_MILLION = log(1e6)


def could_predict(column: Column, target: Column) -> bool:
    """Whether the two hold the same sort of value."""
    if target.is_binary or not target.is_number:
        return not column.classes.isdisjoint(target.classes) and (
            not column.is_number or column.distinct <= max(target.distinct, 2) + 1
        )
    return column.is_number


def predicts(column: Column, target: Column) -> bool:
    """Whether it holds the same labels, or numbers that are nearer than the target's mean."""
    if column is target or not could_predict(column, target):
        return False
    if column.classes and column.classes <= target.classes:
        return True
    if not (column.is_number and target.is_number):
        return False
    misses = (column.values - target.values).drop_nans().abs().mean()
    spread = (target.present - target.present.mean()).abs().mean()
    return isinstance(misses, float) and isinstance(spread, float) and misses < spread


def agree(first: Column, second: Column) -> bool:
    """Whether two columns of labels are the same more often than chance explains."""
    rows = pl.DataFrame({"first": first.row_classes, "second": second.row_classes}).drop_nulls()
    firsts, seconds = (dict(column.value_counts().iter_rows()) for column in rows)
    by_chance = sum(n * seconds.get(label, 0) for label, n in firsts.items()) / max(len(rows), 1)
    same = int((rows["first"] == rows["second"]).sum())
    return bool(
        same - by_chance > BEYOND_CHANCE * sqrt(by_chance * (1 - by_chance / max(len(rows), 1)))
    )


def lean(score: pl.Series, labels: Column, label: str) -> float:
    """By how many standard errors the label's rows outrank the others: Mann and Whitney's z."""
    rows = _scored(score, labels, label)
    own = int(rows["own"].sum())
    others = len(rows) - own
    if not (own and others):
        return 0.0
    ranks = float(rows["score"].rank().filter(rows["own"]).sum())
    return (ranks - own * (len(rows) + 1) / 2) / sqrt(own * others * (len(rows) + 1) / 12)


def above_cutoff(score: pl.Series, labels: Column) -> str | None:
    """The class of the rows above a cutoff, if the two labels are just the score cut there."""
    if len(labels.classes) != 2:
        return None
    rows = pl.DataFrame({"class": labels.row_classes, "score": score}).drop_nans().drop_nulls()
    ends = rows.group_by("class").agg(low=pl.min("score"), high=pl.max("score"))
    if len(ends) != 2:
        return None
    (_, bottom, below), (label, above, top) = ends.sort("low", "high").iter_rows()
    return str(label) if below <= above and bottom < above and below < top else None


def is_cut_from(labels: Column, score: Column) -> bool:
    """Whether a cutoff on the score gives the labels, on too many rows for that to be luck."""
    if (label := above_cutoff(score.values, labels)) is None:
        return False
    rows = _scored(score.values, labels, label)
    own = int(rows["own"].sum())
    orders = lgamma(len(rows) + 1) - lgamma(own + 1) - lgamma(len(rows) - own + 1)
    return orders > ONE_IN_A_MILLION


def is_top_of(labels: Column, scores: Mapping[str, Column]) -> bool:
    """Whether each row's label is the one that scores highest, on too many rows for luck."""
    if len(scores) < 2 or len(labels.present) < 30:
        return False
    top = pl.DataFrame([column.values for column in scores.values()]).max_horizontal()
    return all(
        (column.values == top).filter(labels.row_classes == class_of(label)).all()
        for label, column in scores.items()
    )


def is_confidence(score: Column) -> bool:
    """Whether it is never below a half, as is the probability of the likelier of two labels."""
    return score.is_probability and bool((score.present >= 0.5).all())


def _scored(score: pl.Series, labels: Column, label: str) -> pl.DataFrame:
    own = labels.row_classes == class_of(label)
    return pl.DataFrame({"own": own, "score": score}).drop_nans().drop_nulls()
