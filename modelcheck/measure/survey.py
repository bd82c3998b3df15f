"""A first look at a table: its labels, its slices and the range of its times."""

from collections.abc import Collection, Hashable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from modelcheck.measure import windows
from modelcheck.measure.labels import MOST_LABELS, LabelColumns
from modelcheck.measure.part import Part
from modelcheck.measure.scope import MOST_SLICES, Keys, Scope, Selector, Slices, too_many_slices
from modelcheck.parts import Parts
from modelcheck.tables.expressions.where import Condition
from modelcheck.tables.table import Need


@dataclass(frozen=True)
class Survey:
    spellings: Mapping[Need, set[str]]
    slices: Mapping[Scope, Slices]


def survey(
    parts: Parts[Part],
    selector: Selector,
    where: Condition | None,
    label_columns: LabelColumns | None,
    scopes: Collection[Scope],
) -> Survey:
    """Labels and slice values are those of the rows that the top-level `where` keeps."""
    crossings = list(dict.fromkeys(scope.by for scope in scopes if scope.by))
    open_ended = [scope for scope in scopes if scope.every and not scope.span]
    top = Scope(tuple(filter(None, [where])), sides=("data", "targets", "baseline"))

    def look(part: Part) -> Iterator[tuple[Hashable, Any]]:
        kept, unsure = selector.select(part, top)
        if label_columns:
            masks = [~rows for rows in unsure.values()] + ([] if kept is None else [kept])
            yield from label_columns.spellings(
                part, np.logical_and.reduce(masks) if masks else None
            )
        for number, by in enumerate(crossings):
            yield ("by", number), _Seen(by, Keys.seen(part, by, kept))
        for number, scope in enumerate(open_ended):
            yield ("times", number), _extremes(part, selector, scope)

    found = parts.total(look, _merge) if label_columns or crossings or open_ended else {}
    keys = {by: Keys.of(by, found["by", number].frame) for number, by in enumerate(crossings)}
    extremes = {scope: found["times", number] for number, scope in enumerate(open_ended)}
    slices = {
        scope: _slices(
            scope, keys.get(scope.by) or Keys(()), extremes.get(scope), selector.timezone
        )
        for scope in scopes
    }
    return Survey({need: seen for need, seen in found.items() if isinstance(need, Need)}, slices)


@dataclass(frozen=True)
class _Seen:
    by: tuple[Need, ...]
    frame: pl.DataFrame

    def __or__(self, other: "_Seen") -> "_Seen":
        both = pl.concat([self.frame, other.frame])
        if len(both) > MOST_SLICES and len(both := both.unique()) > MOST_SLICES:
            raise too_many_slices(self.by)
        return _Seen(self.by, both)


def _merge(first: Any, second: Any) -> Any:
    overfull = isinstance(first, set) and len(first) > MOST_LABELS  # it will be refused as it is
    return first if overfull else first | second


def _extremes(part: Part, selector: Selector, scope: Scope) -> frozenset[Any]:
    assert scope.time
    kept, _ = selector.select(part, scope)
    times = part[scope.time].to_physical()
    times = times if kept is None else times.filter(kept)
    return frozenset({times.min(), times.max()} - {None})


def _slices(scope: Scope, keys: Keys, times: frozenset[int] | None, timezone: str) -> Slices:
    if not scope.every:
        return Slices(scope, keys)
    if scope.span:
        found = windows.inside(*scope.span, scope.every, timezone)
        span = (int(found.edges[0]), int(found.edges[-1])) if found.names else (0, 0)
        return Slices(replace(scope, span=span), keys, found)
    if not times:
        return Slices(scope, keys, windows.Windows((), np.zeros(0, int)))
    return Slices(scope, keys, windows.covering(min(times), max(times), scope.every, timezone))
