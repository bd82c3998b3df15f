"""From plans to requests, and from those to tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import polars as pl

from modelcheck.cache import Cache
from modelcheck.errors import ModelcheckError
from modelcheck.plan import LABEL, RulePlan
from modelcheck.read.loaded import LoadedTable
from modelcheck.read.usual import Outcome, without_spoilt_spans
from modelcheck.rows import Part, Scope
from modelcheck.rows.windows import EPOCH, merged, micros, moment
from modelcheck.tables.computed import load
from modelcheck.tables.sources import Source
from modelcheck.tables.table import Need, Request, Table

Role = Literal["data", "reference"]
Spans = tuple[tuple[int, int], ...]
EARLIEST = micros(EPOCH.replace(year=2))


class _Reading(NamedTuple):
    """Which table, and which spans of time of it. With no spans, all of it."""

    role: Role
    spans: Spans = ()


_Wanted = dict[str, tuple[_Reading, set[Need]]]  # under the name of a field of RuleTables


class _Joins(NamedTuple):
    """What `load` is told beside the request."""

    targets: Source | None = None
    baseline: Source | None = None
    id: tuple[str, ...] = ()
    target: str | None = None
    outputs: frozenset[str] = frozenset()


@dataclass(frozen=True)
class RuleTables:
    """What was read for one plan."""

    plan: RulePlan
    data: LoadedTable
    reference: LoadedTable | None = None
    all_times: LoadedTable | None = None  # the data whatever its time, for the slices that it has
    first_time: int | None = None  # for `usual`: no span before the table's first row counts


def read(
    plans: Sequence[RulePlan], cache: Cache, everything: bool = False, stored: Sequence[Need] = ()
) -> list[RuleTables | ModelcheckError]:
    """With `everything`, the columns of the data that no rule needs are read too.

    So are the columns in `stored`. The plans then share one table, which covers all their spans.
    """
    wanted = [dict(_wanted(plan)) for plan in plans]
    if stored:
        spans = merged(span for plan in plans for span in plan.spans)
        whole = _Reading("data", spans if all(plan.spans for plan in plans) else ())
        wanted = [asked | {"data": (whole, {*asked["data"][1], *stored})} for asked in wanted]
    tables = _read_together(plans, wanted, cache, everything)

    def read_alone(some: list[RulePlan], step: int) -> list[Outcome]:
        spans = [plan.span_before([0, *plan.weeks_back][step]) for plan in some]
        alone = [
            {"data": (_Reading("data", (span,)), dict(_wanted(plan))["data"][1])}
            for plan, span in zip(some, spans, strict=True)
        ]
        return [by_field["data"] for by_field in _read_together(some, alone, cache)]

    mended = without_spoilt_spans(plans, [by_field["data"] for by_field in tables], read_alone)
    if any(
        new.spoilt_weeks and not old.spoilt_weeks for old, new in zip(plans, mended, strict=True)
    ):
        return read(mended, cache, everything, stored)
    return [
        _rule_tables(plan, by_field, cache) for plan, by_field in zip(plans, tables, strict=True)
    ]


def _read_together(
    plans: Sequence[RulePlan], wanted: Sequence[_Wanted], cache: Cache, everything: bool = False
) -> list[dict[str, Outcome]]:
    """Each plan's tables. Plans that want the same spans of a table share one reading of it."""
    sharing: dict[_Reading, tuple[list[RulePlan], set[Need]]] = {}
    for plan, asked in zip(plans, wanted, strict=True):
        for reading, needs in asked.values():
            readers, known = sharing.setdefault(reading, ([], set()))
            readers.append(plan)
            known.update(needs)

    tables: dict[_Reading, Outcome] = {}
    for reading, (readers, needs) in sharing.items():
        request = request_of(readers, needs, reading.spans)
        request = replace(request, everything=everything and reading.role == "data")
        try:
            tables[reading] = _loaded(readers, reading.role, request, cache)
        except ModelcheckError as error:
            tables[reading] = error
    return [{name: tables[reading] for name, (reading, _) in asked.items()} for asked in wanted]


def _rule_tables(
    plan: RulePlan, outcomes: Mapping[str, Outcome], cache: Cache
) -> RuleTables | ModelcheckError:
    loaded = {name: table for name, table in outcomes.items() if isinstance(table, LoadedTable)}
    for outcome in outcomes.values():
        if isinstance(outcome, ModelcheckError):
            return outcome
    tables = RuleTables(plan, loaded["data"], loaded.get("reference"), loaded.get("all_times"))
    try:
        return replace(tables, first_time=_first_time(tables, cache)) if plan.weeks_back else tables
    except ModelcheckError as error:
        return error


def _wanted(plan: RulePlan) -> Iterator[tuple[str, tuple[_Reading, set[Need]]]]:
    """What the plan needs of each table."""
    needs = {*plan.needs(plan.models), *plan.scope.needs, *plan.ids, *plan.shown_needs}
    if plan.columns.weight:  # a misspelt one must not go unseen
        needs.add(Need(plan.columns.weight, "number"))
    if (clause := plan.rule.clause) and clause.column:  # this tells whether the column is there
        needs.add(Need(clause.column.column, "stored"))
    yield "data", (_Reading("data", plan.spans), needs)

    watched = {*plan.watched_scope.needs} if plan.watched_scope else set()
    if watched:
        yield "all_times", (_Reading("data"), watched)
    if plan.uses_reference:
        of_model = {*plan.needs(plan.models[:1]), *plan.reference_scope.needs, *plan.ids}
        yield "reference", (_Reading("reference"), of_model | watched)
    elif watched and plan.suite.reference:
        yield "reference", (_Reading("reference"), watched)


def request_of(plans: Sequence[RulePlan], needs: set[Need], spans: Spans = ()) -> Request:
    """What to ask of a table for some plans of one suite."""
    suite = plans[0].suite
    patterns = frozenset(need for need in needs if LABEL in need.name and need.kind == "natural")
    # `selection_rate` needs no target, but one that is there tells which labels there are.
    optional = frozenset(plan.target for plan in plans if plan.reads_labels)
    times = tuple(
        (moment(max(start, EARLIEST)), moment(max(end, EARLIEST))) for start, end in spans
    )
    return Request(
        frozenset(needs - patterns),
        patterns,
        optional=optional,
        timezone=suite.timezone,
        time_format=suite.time_format,
        spans=(Need(suite.columns.time or "", "time"), times) if spans else None,
        missing=suite.missing_words,
        contract=suite.contract,
        derive=suite.derive,
        derived_at=tuple(zip(dict(suite.derive), suite.derived_at, strict=False)),
        now=plans[0].now,
        roles=frozenset(name for plan in plans for name in _roles(plan)),
        labels=suite.labels,
    )


def _roles(plan: RulePlan) -> Iterator[str]:
    yield plan.columns.target
    for model in plan.models:
        yield from (model.prediction, *(need.name for need in model.score_needs))


def _loaded(plans: Sequence[RulePlan], role: Role, request: Request, cache: Cache) -> LoadedTable:
    suite = plans[0].suite
    source, joins = suite.reference, _Joins()
    if role == "data":
        # It may supply a `by` or `where` column, so joining it must not depend on other rules.
        baseline = suite.baseline.data if suite.baseline else None
        models = [plan.models[0] for plan in plans]
        outputs = {m.prediction for m in models} | {n.name for m in models for n in m.score_needs}
        columns, source = suite.columns, suite.data
        joins = _Joins(suite.targets, baseline, columns.ids, columns.target, frozenset(outputs))
    assert source

    def reader(request: Request) -> Table:
        return load(source, request, **joins._asdict(), role=role, strict=False)

    def read() -> LoadedTable:
        table = reader(request)
        return LoadedTable(table, table.parts.expand(_as_part).keep(), request, reader)

    others = [column.within[0] for column in suite.contract if column.within]
    versions = [
        given.fingerprint() for given in (source, joins.targets, joins.baseline, *others) if given
    ]
    key = (role, request, joins, *versions)
    return cache.table(key if all(versions) else None, read, _cells)


def _as_part(frame: pl.DataFrame) -> list[Part]:
    return [Part(frame)]


def _cells(loaded: LoadedTable) -> int:
    return loaded.table.origins[0].rows * len(loaded.table.kinds)


def _first_time(tables: RuleTables, cache: Cache) -> int | None:
    """The time of the table's first row.

    If the oldest span has a row, that row's time serves, since then every span counts.
    """
    plan, data = tables.plan, tables.data
    scope = Scope(plan.file_conditions, time=plan.scope.time)

    def earliest(table: LoadedTable) -> int | None:
        def look(part: Part) -> list[tuple[int, int]]:
            times = scope.times(part)
            return [(0, min(times))] if times else []

        for need in scope.needs:
            table.kind(need)
        return table.parts.total(look, min).get(0)

    first = cache.one(data, ("first time", scope), lambda: earliest(data))
    oldest_end = plan.span_before(plan.weeks_back[-1])[1]
    if not plan.spans or (first is not None and first < oldest_end and not plan.rule.every):
        return first
    # The oldest span may be empty, or only its first windows, and yet have rows before it.
    before = request_of([plan], set(scope.needs), ((EARLIEST, first or plan.spans[-1][1]),))
    older = cache.one(
        data, ("older time", scope), lambda: earliest(_loaded([plan], "data", before, cache))
    )
    return first if older is None else older
