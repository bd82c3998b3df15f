"""The confusion matrix as a heatmap, and as a table with a row for each label."""

from typing import NamedTuple

import numpy as np

from modelcheck.reports.figures import number
from modelcheck.reports.wording import one_line
from modelcheck.results import Confusion

MOST_IN_HEATMAP = 20
MOST_IN_TABLE = 1000


class Heatmap(NamedTuple):
    labels: list[str]
    cells: list[list[tuple[int, int]]]  # rows, and their percentage of the true label's


class Class(NamedTuple):
    label: str
    rows: int
    precision: str
    recall: str
    f1: str
    mistaken_for: str  # most often


def heatmap(confusion: Confusion) -> Heatmap:
    """If there are too many labels, those of the commonest mistakes."""
    counts = np.asarray(confusion.counts)
    wrong = counts - np.diag(counts.diagonal())
    mistakes = np.maximum(wrong.max(0), wrong.max(1))
    kept = np.sort(np.argsort(-mistakes, kind="stable")[:MOST_IN_HEATMAP])
    shares = 100 * counts / np.maximum(counts.sum(1, keepdims=True), 1)
    return Heatmap(
        [one_line(confusion.labels[label], 24) for label in kept],
        [[(int(counts[i, j]), round(shares[i, j])) for j in kept] for i in kept],
    )


def table(confusion: Confusion) -> list[Class]:
    """The lowest F1 first."""
    counts = np.asarray(confusion.counts)
    right, true, predicted = counts.diagonal(), counts.sum(1), counts.sum(0)
    wrong = counts - np.diag(right)
    labels = [one_line(label, 60) for label in confusion.labels]
    order = np.argsort(right / np.maximum(true + predicted, 1), kind="stable")
    return [
        Class(
            labels[i],
            int(true[i]),
            _ratio(right[i], predicted[i]),
            _ratio(right[i], true[i]),
            _ratio(2 * right[i], true[i] + predicted[i]),
            labels[wrong[i].argmax()] if wrong[i].any() else "",
        )
        for i in order[:MOST_IN_TABLE]
    ]


def _ratio(part: int, whole: int) -> str:
    return number(part / whole, 3) if whole else "undefined"
