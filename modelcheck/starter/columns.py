"""What each column of a table looks like, as far as that tells what it is for."""

import re
from collections.abc import Iterable, Set
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from modelcheck.errors import ModelcheckError, some
from modelcheck.tables.cells.lists import is_list
from modelcheck.tables.cells.text import TRUTH_WORDS, as_text, as_text_by_value, is_missing, is_text
from modelcheck.tables.load import load
from modelcheck.tables.sources import Source
from modelcheck.tables.table import MISSING_WORDS, Kind, Need, Request, Table

MOST_LABELS = 1000


@dataclass(frozen=True, eq=False)
class Column:
    """One column of the table, whole."""

    name: str
    kind: Kind  # number, time, key or list
    values: pl.Series  # as `kind`
    cells: pl.Series  # as they are spelt

    @property
    def shown(self) -> str:
        """Its name, for a sentence."""
        return some([self.name])

    def has(self, words: Set[str]) -> bool:
        """Whether its name holds one of the words."""
        return not words.isdisjoint(self.words)

    @cached_property
    def words(self) -> list[str]:
        """The words of its name: `yPredProba_1` has y, pred, proba and 1."""
        return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", self.name).lower())

    @cached_property
    def present(self) -> pl.Series:
        """The values of the rows that have one."""
        values = self.values.filter(~self._is_missing)
        return values.drop_nans().drop_nulls() if self.is_number else values.drop_nulls()

    @cached_property
    def distinct(self) -> int:
        return self.present.n_unique()

    @property
    def lacking(self) -> int:
        """The rows that a contract counts as missing."""
        return int(self._is_missing.sum())

    @cached_property
    def missing_words(self) -> list[str]:
        """The words for no value that it holds."""
        if self.kind == "list":
            return []
        return sorted(as_text(self.cells.filter(self._is_missing).unique()).drop_nulls())

    @cached_property
    def labels(self) -> dict[str, int]:
        """Rows by label, commonest first. Empty unless the column could hold labels."""
        return _counted(self.present) if self._has_labels else {}

    @cached_property
    def spellings(self) -> dict[str, int]:
        """As `labels`, but `yes` is not yet the number 1."""
        return _counted(self.cells.filter(~self._is_missing)) if self._has_labels else {}

    @cached_property
    def row_classes(self) -> pl.Series:
        """The class of each row."""
        classes = {label: class_of(label) for label in self.labels}
        return as_text(self.values).replace_strict(classes, default=None, return_dtype=pl.String)

    @cached_property
    def stray(self) -> str | None:
        """A cell that is no number, where nine in ten are."""
        if self.kind != "key" or not is_text(self.values.dtype):
            return None
        text = self.present.cast(pl.String)
        others = text.filter(text.str.strip_chars().cast(pl.Float64, strict=False).is_null())
        return others[0] if 0 < len(others) <= len(text) / 10 else None

    @property
    def has_leading_zeros(self) -> bool:
        return is_text(self.cells.dtype) and self.cells.cast(pl.String).str.contains(r"^0\d").any()

    @cached_property
    def _is_missing(self) -> pl.Series:
        return is_missing(self.cells, MISSING_WORDS)

    @property
    def _has_labels(self) -> bool:
        is_plain = self.kind in ("key", "number") and not self.has_fractions
        return is_plain and self.distinct <= MOST_LABELS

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


def read_columns(source: Source, given: Iterable[str]) -> list[Column]:
    """Each column that has a name of its own, and one value or one list in each row.

    Of nested fields, only those among the `given` names are read.
    """
    fields = [name for name in given if "{label}" not in name and re.search(r"[.\[]", name)]
    optional = frozenset(Need(name, kind) for name in fields for kind in ("natural", "key"))
    table = load(source, Request(frozenset(), everything=True, optional=optional), strict=False)
    frame = _whole(table)
    columns = {
        need.name: Column(need.name, kind, frame[need.column], frame[Need(need.name, "key").column])
        for need, kind in table.kinds.items()
        if need.kind == "natural"
    }
    names = [name.strip() for name in table.header if name.strip()]
    lists = [Need(name, "list") for name in names if _may_hold_lists(columns.get(name))]
    if lists:
        table = load(source, Request(frozenset(lists)), strict=False)
        frame = _whole(table)
        for need in lists:
            if table.kinds.get(need) in ("list", "text"):
                values = frame[need.column]
                cells = columns[need.name].cells if need.name in columns else values
                columns[need.name] = Column(need.name, "list", values, cells)
    ordered = [columns[name] for name in dict.fromkeys([*names, *columns]) if name in columns]
    if not ordered:
        raise ModelcheckError(
            "the table has no column of plain values. Name a nested field, as in "
            "--column prediction=output.text."
        )
    if len(table.header) == 1 and _holds_several(ordered[0]):
        raise ModelcheckError(
            f"the table's one column, {ordered[0].shown}, looks like several with blanks between "
            """them. Give the table as '{path: FILE, separator: " ", header: [NAME, ...]}'."""
        )
    return ordered


def _holds_several(column: Column) -> bool:
    """Whether its name and each of its cells have the same number of words, and more than one."""
    if (words := len(column.name.split())) < 2 or column.kind != "key":
        return False
    return bool((as_text(column.present).str.count_matches(r"\S+") == words).all())


def _may_hold_lists(column: Column | None) -> bool:
    if column is None:  # A stored list has no plain reading.
        return True
    if column.kind != "key" or not is_text(column.values.dtype):
        return False
    return 2 * is_list(column.present.cast(pl.String)).sum() > len(column.present)


def _whole(table: Table) -> pl.DataFrame:
    parts = table.parts.total(lambda part: [(None, [part])], list.__add__)
    return pl.concat(parts[None], how="vertical_relaxed")


def _counted(values: pl.Series) -> dict[str, int]:
    counts = as_text_by_value(values).alias("label").drop_nulls().value_counts()
    return dict(counts.sort("count", "label", descending=[True, False]).iter_rows())
