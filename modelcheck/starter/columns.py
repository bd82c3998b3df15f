"""What each column of a table looks like, as far as that tells what it is for."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from modelcheck.tables.cells.text import TRUTH_WORDS, as_text
from modelcheck.tables.load import load
from modelcheck.tables.sources import Source
from modelcheck.tables.table import MISSING_WORDS, Kind, Need, Request

MOST_LABELS = 1000


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: Kind
    values: pl.Series  # as `kind`

    @cached_property
    def words(self) -> list[str]:
        """The words of its name: `yPredProba_1` has y, pred, proba and 1."""
        return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.name).lower())

    @cached_property
    def present(self) -> pl.Series:
        return self.values.drop_nans().drop_nulls() if self.is_number else self.values.drop_nulls()

    @cached_property
    def distinct(self) -> int:
        return self.present.n_unique()

    @cached_property
    def labels(self) -> dict[str, int]:
        """Rows by label, commonest first. Empty unless the column could hold labels."""
        if self.kind == "time" or self.has_fractions or self.distinct > MOST_LABELS:
            return {}
        counts = self.present.alias("label").value_counts()
        pairs = list(zip(as_text(counts["label"]), counts["count"], strict=True))
        labels = {label: rows for label, rows in sorted(pairs, key=_commonest) if label}
        proper = {label: n for label, n in labels.items() if label not in MISSING_WORDS}
        return proper if all(label.lower() in TRUTH_WORDS for label in proper) else labels

    @cached_property
    def classes(self) -> frozenset[str]:
        return frozenset(map(class_of, self.labels))

    @property
    def is_number(self) -> bool:
        return self.kind == "number"

    @cached_property
    def has_fractions(self) -> bool:
        return self.is_number and bool((self.present != self.present.floor()).any())

    @property
    def is_probability(self) -> bool:
        return self.has_fractions and bool(self.present.is_between(0, 1).all())

    @property
    def is_binary(self) -> bool:
        return len(self.classes) in (1, 2)

    @property
    def is_zero_one(self) -> bool:
        return bool(self.classes) and (self.classes <= {"0", "1"} or self.classes <= {"-1", "1"})


def class_of(label: str) -> str:
    """One spelling for the labels that the checker takes for one."""
    folded = label.casefold()
    return f"{TRUTH_WORDS[folded]:g}" if folded in TRUTH_WORDS else folded


def read_columns(source: Source) -> list[Column]:
    table = load(source, Request(frozenset(), everything=True))
    parts = table.parts.total(lambda part: [(None, [part])], lambda one, other: one + other)
    frame = pl.concat(parts[None], how="vertical_relaxed")
    natural: list[Need] = [need for need in table.kinds if need.kind == "natural" and need.name]
    return [Column(need.name, table.kinds[need], frame.get_column(need.column)) for need in natural]


def _commonest(pair: tuple[Any, int]) -> tuple[int, str]:
    return -pair[1], str(pair[0])
