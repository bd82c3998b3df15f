"""From the parts of a table to the arrays that tallies add up.

    Part -> Scope (which rows) -> Slices (in which slice) -> Input (each column) -> Batch

Null, NaN and infinity are counted here, in `RowCounts`, so no tally ever sees them.
"""

from modelcheck.rows.batch import Batch, Batches, Imputed, Subset
from modelcheck.rows.batching import batches_of
from modelcheck.rows.confusion import LabelSets, confusion, overlap
from modelcheck.rows.counts import Count, RowCounts, count_rows
from modelcheck.rows.inputs import Input, InputKind
from modelcheck.rows.labels import NUMBER, Labels, label_key, natural_order, spelt, spelt_slice
from modelcheck.rows.part import Part, factorise, fingerprints, numbered, paired
from modelcheck.rows.scope import EVERY_SIDE, Scope
from modelcheck.rows.slices import (
    MOST_SLICES,
    UNKNOWN,
    Combinations,
    SliceName,
    Slices,
    too_many_slices,
)

__all__ = [
    "EVERY_SIDE",
    "MOST_SLICES",
    "NUMBER",
    "UNKNOWN",
    "Batch",
    "Batches",
    "Combinations",
    "Count",
    "Imputed",
    "Input",
    "InputKind",
    "LabelSets",
    "Labels",
    "Part",
    "RowCounts",
    "Scope",
    "SliceName",
    "Slices",
    "Subset",
    "batches_of",
    "confusion",
    "count_rows",
    "factorise",
    "fingerprints",
    "label_key",
    "natural_order",
    "numbered",
    "overlap",
    "paired",
    "spelt",
    "spelt_slice",
    "too_many_slices",
]
