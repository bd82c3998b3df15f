"""The confusion matrix as a heatmap, and as a table with a row for each label."""

from string import ascii_uppercase
from typing import NamedTuple

import numpy as np

from modelcheck.reports.figures import number
from modelcheck.reports.html.tables import Column, Row, Table
from modelcheck.reports.wording import slice_value
from modelcheck.results import Confusion

MOST_IN_HEATMAP = 20
MOST_IN_TABLE = 1000
HEADING_LINES = 3  # that a label may take above its column
COLUMNS = [
    Column("Label", "key"),
    *map(Column, ["Rows", "Precision", "Recall", "F1"]),
    Column("Mistaken for", "text"),
]


class Heatmap(NamedTuple):
    """The cells, and the widths in characters that the style sheet fits them by."""

    labels: list[str]
    letters: list[
        str
    ]  # These head the columns where the labels do not fit. Short labels need none.
    cells: list[list[tuple[int, int]]]  # rows, and their percentage of the true label's
    label_width: int
    count_width: int
    column_width: int


def heatmap(confusion: Confusion) -> Heatmap:
    """If there are too many labels, those of the commonest mistakes."""
    counts = np.asarray(confusion.counts)
    wrong = counts - np.diag(counts.diagonal())
    mistakes = np.maximum(wrong.max(0), wrong.max(1))
    kept = np.sort(np.argsort(-mistakes, kind="stable")[:MOST_IN_HEATMAP])
    shares = 100 * counts / np.maximum(counts.sum(1, keepdims=True), 1)
    labels = [slice_value(confusion.labels[label]) for label in kept]
    longest = max(map(len, labels))
    count_width = len(f"{counts[np.ix_(kept, kept)].max():,}")
    words = (len(word) for label in labels for word in label.split())
    return Heatmap(
        labels,
        list(ascii_uppercase[: len(labels)]) if longest > 2 else [],
        [[(int(counts[i, j]), round(shares[i, j])) for j in kept] for i in kept],
        min(longest, 40) + 4,
        count_width,
        max(count_width, longest // HEADING_LINES, *words, 0) + 1,
    )


def table(confusion: Confusion) -> Table:
    """Each label against the rest, the lowest F1 first."""
    counts = np.asarray(confusion.counts)
    right, true, predicted = counts.diagonal(), counts.sum(1), counts.sum(0)
    wrong = counts - np.diag(right)
    labels = [slice_value(label) for label in confusion.labels]
    order = np.argsort(right / np.maximum(true + predicted, 1), kind="stable")
    rows = [
        [
            labels[i],
            f"{true[i]:,}",
            _ratio(right[i], predicted[i]),
            _ratio(right[i], true[i]),
            _ratio(2 * right[i], true[i] + predicted[i]),
            labels[wrong[i].argmax()] if wrong[i].any() else "",
        ]
        for i in order[:MOST_IN_TABLE]
    ]
    return Table(COLUMNS, list(map(Row, rows)))


def _ratio(part: int, total: int) -> str:
    return number(part / total, 3) if total else "undefined"
