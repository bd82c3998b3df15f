"""Cutting a table into batches, and counting the rows that cannot go into one."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from modelcheck import progress
from modelcheck.arrays import Array, Groups, added
from modelcheck.parts import Parts
from modelcheck.rows.batch import Batch, Batches, Computed, Dropped, Subset
from modelcheck.rows.confusion import confusion
from modelcheck.rows.inputs import Input, InputValues, read
from modelcheck.rows.part import Part
from modelcheck.rows.slices import Slices


def batches_of(parts: Parts[Part], subsets: Mapping[int, Subset]) -> Batches:
    """For each part, a batch of each subset, under the subset's number."""
    by_slices: dict[Slices, list[tuple[int, Subset]]] = {}
    for number, subset in subsets.items():
        by_slices.setdefault(subset.slices, []).append((number, subset))

    def cut(part: Part) -> Iterator[tuple[int, Batch]]:
        values = cache(partial(read, part))
        for slices, numbered in by_slices.items():
            kept, unsure = slices.scope.select(part)
            groups = slices.of(part)
            for number, subset in numbered:
                columns = {input: values(subset.labels, input) for input in subset.inputs}
                yield number, _batch(subset, part, groups, columns, kept, unsure)
        progress.advance(part.frame.height)

    return parts.expand(cut)


def _batch(
    subset: Subset,
    part: Part,
    slices: Groups,
    columns: Mapping[Input, InputValues],
    kept: Array | None,
    unsure: Mapping[str, Array],
) -> Batch:
    arrays: dict[Hashable, Any] = {input: column.values for input, column in columns.items()}
    batch = Batch(slices, arrays, arrays[subset.weight] if subset.weight else None)
    usable, dropped = _usable(subset, slices, columns, kept, unsure)
    rows = None if usable is None else np.flatnonzero(usable)
    batch = batch if rows is None else batch.take(rows)
    computed = {term.key: _computed(term, subset, part, batch, rows) for term in subset.computed}
    batch = replace(batch, columns={**batch.columns, **computed}, dropped=dropped)
    if subset.impute:
        return subset.impute(batch)
    return batch if subset.row_by_row else batch.merged(subset.classes)


def _usable(
    subset: Subset,
    slices: Groups,
    columns: Mapping[Input, InputValues],
    kept: Array | None,
    unsure: Mapping[str, Array],
) -> tuple[Array | None, Dropped]:
    """A mask of the rows that can be used, or None for all, and the counts of the others."""
    missing = [*unsure.items()]
    words: dict[str, Array] = {}
    for input, column in columns.items():
        if column.missing is not None:
            missing.append((_lack(input), column.missing))
        for word, rows in column.words.items():
            words[word] = slices.sum(rows if kept is None else rows & kept)
    infinite = [
        (f"{input.need.name} is infinite", column.infinite)
        for input, column in columns.items()
        if column.infinite is not None
    ]
    if not missing and not infinite:
        return kept, Dropped(words=words)

    in_scope = np.ones(slices.rows, bool) if kept is None else kept
    complete, by_cause = _without(in_scope, missing, slices)
    usable, invalid = _without(complete, infinite, slices)
    by_label = None
    if by_cause and subset.by_label and subset.target and subset.target in columns:
        target = columns[subset.target]
        has_target = True if target.missing is None else ~target.missing
        dropped = np.flatnonzero(in_scope & ~complete & has_target)
        labels = target.values.take(dropped)
        by_label = confusion(slices.take(dropped), labels, labels, subset.classes, None)["tp"]
    return usable, Dropped(by_cause, invalid, by_label, words)


def _lack(input: Input) -> str:
    if input.need.kind == "condition":
        return f"no answer to `{input.need.name}`, which is NULL there"
    names = [input.need.name, *(other.need.name for other in input.others)]
    return (
        f"no {' or '.join(dict.fromkeys(names[:5]))}{' for the baseline' * input.need.of_baseline}"
    )


def _without(
    rows: Array, faults: list[tuple[str, Array]], slices: Groups
) -> tuple[Array, dict[str, Array]]:
    """The rows that have none of the faults. Each of the others counts under its first fault."""
    rows = rows.copy()
    counts: dict[str, Array] = {}
    for cause, faulty in faults:
        if (dropped := np.flatnonzero(rows & faulty)).size:
            rows[dropped] = False
            counts[cause] = added(counts.get(cause), slices.take(dropped).sum())
    return rows, counts


def _computed(
    compute: Computed, subset: Subset, part: Part, batch: Batch, rows: Array | None
) -> Array:
    """The values for a batch, which has these rows of its part. The part remembers them."""
    height = part.frame.height
    key = compute.function, compute.key, subset.labels
    values, is_known = part.once(key, lambda: (np.empty(height), np.zeros(height, bool)))
    rows = np.arange(height) if rows is None else rows
    if (fresh := np.flatnonzero(~is_known[rows])).size:
        values[rows[fresh]] = compute(batch if len(fresh) == len(rows) else batch.take(fresh))
        is_known[rows[fresh]] = True
    return np.asarray(values[rows])
