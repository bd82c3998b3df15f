"""All that the survey finds for one rule."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from modelcheck.cache import Cache
from modelcheck.errors import Inconclusive, ModelcheckError, at, some
from modelcheck.metrics.label_sets import of_label_sets
from modelcheck.plan import Model, RulePlan
from modelcheck.read import LoadedTable, RuleTables
from modelcheck.rows import Labels, Scope, windows
from modelcheck.survey.label_columns import LabelColumns, coding_probes, label_columns
from modelcheck.survey.probes import Answers, Asked, HasRows, IsFloat32, SliceValues, answers
from modelcheck.survey.slices import Slicing, View
from modelcheck.tables.header import folded
from modelcheck.tables.table import Need, Side


@dataclass(frozen=True)
class Survey:
    """Its plan has the metric that suits what the table holds."""

    plan: RulePlan
    data: View
    past: tuple[View, ...]  # the same slices, moved back by each of `usual`'s steps
    reference: View | None
    labels: Labels | None
    has_label_sets: bool
    as_float32: bool  # one of the two tables stores the column as Float32, so both are rounded
    has_rows_to_count: bool  # before the rule's own `where`, in `last` or in its newest window
    first_time: int | None
    note: str | None = None


def survey(loaded: Sequence[RuleTables], cache: Cache) -> list[Survey]:
    """One pass over each table serves all the rules. A user's function may take one before it."""
    for tables in loaded:
        _require_columns(tables)
    codings = answers((asked for tables in loaded for asked in coding_probes(tables)), cache)
    surveyors = [_Surveyor(tables, label_columns(tables, codings)) for tables in loaded]
    answered = answers((asked for surveyor in surveyors for asked in surveyor.probes()), cache)
    return [surveyor.survey(answered, cache) for surveyor in surveyors]


def _require_columns(tables: RuleTables) -> None:
    """Raise the first fault in what the rule reads. Labels and lists are checked later."""
    plan, data, clause = tables.plan, tables.data, tables.plan.rule.clause
    if clause and clause.column and clause.key != "present" and _is_absent(tables):
        raise Inconclusive("the column is absent")
    for side in _sides(tables):
        if fault := data.table.side_faults.get(side):
            raise ModelcheckError(fault)
    weight = [Need(plan.columns.weight, "number")] if plan.columns.weight else []
    _require(data, [*plan.scope.needs, *_plain_needs(plan, plan.models), *weight, *plan.ids])
    if tables.reference and plan.uses_reference:
        of_model = _plain_needs(plan, plan.models[:1])
        _require(tables.reference, [*plan.reference_scope.needs, *of_model])


def _plain_needs(plan: RulePlan, models: Sequence[Model]) -> Iterator[Need]:
    for model in models:
        for use in plan.uses(model):
            yield from use.columns if use.kind not in ("label", "texts") else ()
        yield from model.score_needs if plan.reads_scores(model) else ()
    yield from filter(None, [plan.weight, plan.cluster])


def _require(table: LoadedTable, needs: Iterable[Need]) -> None:
    if fault := next(filter(None, map(table.table.faults.get, needs)), None):
        raise ModelcheckError(fault)


def _is_absent(tables: RuleTables) -> bool:
    clause = tables.plan.rule.clause
    return bool(
        clause and clause.column and not tables.data.has(Need(clause.column.column, "stored"))
    )


def _sides(tables: RuleTables) -> tuple[Side, ...]:
    """A rule is about the rows of every table that it takes values from, and of no others."""
    plan, suppliers = tables.plan, tables.data.table.sides
    if plan.rule.check.estimated:
        return ("data",)
    sides: set[Side] = {"data", "baseline"} if plan.models[-1].apart else {"data"}
    sides.update(suppliers.get(need, "data") for need in plan.needs(plan.models))
    if plan.suite.targets and plan.reads_outputs:  # the model may have left rows out
        sides.add("targets")
    return tuple(sorted(sides))


@dataclass(frozen=True)
class _Surveyor:
    tables: RuleTables
    label_columns: LabelColumns | None

    def probes(self) -> Iterator[Asked]:
        for slicing in self._slicings():
            yield from slicing.probes()
        yield from self.label_columns.probes() if self.label_columns else ()
        yield from self._precision_probes()
        yield from self._row_probes()

    def survey(self, answered: Answers, cache: Cache) -> Survey:
        plan, table, columns = self.tables.plan, self.tables.data, self.label_columns
        data, *reference = (slicing.view(answered, cache) for slicing in self._slicings())
        labels = columns.labels(answered, cache) if columns else None
        has_label_sets = bool(columns and columns.are_sets)

        def moved_back(weeks: int) -> View:
            how = weeks, plan.suite.timezone
            slices = cache.one(table, (data.slices, how), lambda: data.slices.moved_back(*how))
            return replace(data, slices=slices)

        with at(plan.rule.place):
            plan, note = self._settled(labels if has_label_sets else None)
        return Survey(
            plan,
            data,
            tuple(map(moved_back, plan.weeks_back)),
            next(iter(reference), None),
            labels,
            has_label_sets,
            any(answered[asked] for asked in self._precision_probes()),
            all(answered[asked] for asked in self._row_probes()),
            self.tables.first_time,
            note,
        )

    def _slicings(self) -> Iterator[Slicing]:
        """That of the data, and then that of the reference if the rule compares with it."""
        tables, plan = self.tables, self.tables.plan
        watched: list[Asked] = []
        if (scope := plan.watched_scope) and tables.all_times:
            _require(tables.all_times, scope.needs)
            having = filter(None, [tables.all_times, tables.reference])
            watched = [(t, SliceValues(scope)) for t in having if all(map(t.has, scope.needs))]
        of_data = replace(plan.scope, sides=_sides(tables))
        yield Slicing(plan, tables.data, of_data, watched, plan.rule.slices)
        if tables.reference and plan.uses_reference:
            yield Slicing(plan, tables.reference, plan.reference_scope)

    def _precision_probes(self) -> list[Asked]:
        tables, plan = self.tables, self.tables.plan
        uses = plan.uses(plan.models[0]) if plan.metric.needs_reference else ()
        both = list(filter(None, [tables.data, tables.reference]))
        compared = (use.columns[0] for use in uses if use.columns[0].kind == "natural")
        return [(table, IsFloat32(need)) for need in compared for table in both if table.has(need)]

    def _row_probes(self) -> list[Asked]:
        """A count of 0 says something only if there were rows to count among."""
        plan = self.tables.plan
        span, conditions = plan.scope.span, plan.file_conditions if plan.rule.where else ()
        if not (plan.metric.counts_rows and (span or conditions)):
            return []
        if span and (every := plan.rule.every):
            edges = windows.inside(*span, every, plan.suite.timezone).edges.tolist()
            span = (edges[-2], edges[-1]) if len(edges) > 1 else windows.NO_TIME
        scope = Scope(conditions, time=plan.scope.time if span else None, span=span)
        return [(self.tables.data, HasRows(scope))]

    def _settled(self, label_sets: Labels | None) -> tuple[RulePlan, str | None]:
        """The plan with what only the table could tell of its check, and a note on that."""
        plan, note = self.tables.plan, None
        check, clause = plan.rule.check, plan.rule.clause
        metric = (
            check.metric.variant and check.metric.variant(dict(check.arguments))
        ) or check.metric
        if label_sets:
            if check.estimated:
                raise ModelcheckError("an estimate needs one label a row, and these are lists.")
            by_row, classes = check.average == "samples", len(label_sets.names)
            metric = of_label_sets(metric, check.arguments, by_row, classes, label_sets.known)
        elif check.average == "samples":
            raise ModelcheckError("average=samples needs a list of labels in each row.")
        check = replace(check, metric=metric, average=check.average if metric.per_label else None)
        # These two clauses need only the header. The number of absent or extra columns goes to
        # their metric as its argument `columns`, so they are judged as any other check is.
        if clause and clause.key == "present":
            check = replace(check, arguments=(("columns", int(_is_absent(self.tables))),))
            note = "the table has no such column" if _is_absent(self.tables) else None
        elif clause and clause.key == "extra_columns":
            # A contract on a nested field lists the column that holds it.
            names = [folded(column.column) for column in plan.suite.contract]
            listed = {*names, *(name.replace("[", ".").partition(".")[0] for name in names)}
            extra = [name for name in self.tables.data.table.header if folded(name) not in listed]
            check = replace(check, arguments=(("columns", len(extra)),))
            note = f"the contract does not list {some(extra, 20)}" if extra else None
        return replace(plan, check=check), note
