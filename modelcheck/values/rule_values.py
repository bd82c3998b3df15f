"""Everything that a rule's verdict rests on, but for the intervals."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from modelcheck.arrays import Array
from modelcheck.rows import SliceName
from modelcheck.tallies.base import Notes

Reasons = dict[int, str]  # by position among the results


@dataclass(frozen=True)
class RuleValues:
    """Each array has an entry for each result: with `label=each`, every slice for each label."""

    slice_names: list[SliceName]
    value: Array  # NaN where it is undefined
    rows: Array
    support: Array
    compared_to: Array  # NaN if there is nothing to compare with
    measured: Array  # beside an estimate, the value on the rows that have a target; or else NaN
    shown: Array  # the numbers of the slices that have a result
    skipped: Reasons = field(default_factory=dict)
    missing: Reasons = field(default_factory=dict)  # too many rows lack a value, or there is no row
    undefined: Reasons = field(default_factory=dict)
    note: Notes | None = None  # by position
    empty_span: tuple[SliceName, str] | None = (
        None  # what has no rows though it must, and the reason
    )
    constants: Sequence[Array] = ()  # the values that some constant predictions would have
    is_perfect: bool = False  # every prediction equals its target

    @property
    def judged(self) -> Array:
        """The positions that are not skipped."""
        return np.delete(np.arange(len(self.slice_names)), list(self.skipped))


def one_after_another(labels: Sequence[RuleValues]) -> RuleValues:
    """The values of several labels as those of one rule."""
    if len(labels) == 1:
        return labels[0]
    size, notes = len(labels[0].slice_names), [values.note for values in labels]

    def joined(name: str) -> Array:
        return np.concatenate([getattr(values, name) for values in labels])

    def shifted(name: str) -> Reasons:
        by_label = enumerate(getattr(values, name) for values in labels)
        return {
            n * size + position: why for n, reasons in by_label for position, why in reasons.items()
        }

    def note(position: int, missed: bool) -> str | None:
        tell = notes[position // size]
        return tell(position % size, missed) if tell else None

    return replace(
        labels[0],
        slice_names=[name for values in labels for name in values.slice_names],
        value=joined("value"),
        rows=joined("rows"),
        support=joined("support"),
        compared_to=joined("compared_to"),
        measured=joined("measured"),
        skipped=shifted("skipped"),
        missing=shifted("missing"),
        undefined=shifted("undefined"),
        note=note if any(notes) else None,
        constants=(),
    )


def by_position(reasons: Reasons, slices: Array) -> Reasons:
    """From reasons by slice to reasons by position among the chosen slices."""
    chosen = enumerate(slices.tolist()) if reasons else ()
    return {position: reasons[number] for position, number in chosen if number in reasons}
