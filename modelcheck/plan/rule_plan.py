"""One rule's view of the columns and of time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from math import ceil

from modelcheck.metrics import Metric, Param
from modelcheck.plan.columns import READ_AS, ColumnUse, Model
from modelcheck.plan.conditions import tests_of, with_words_as_null
from modelcheck.rows import Scope
from modelcheck.rows.windows import MICROSECOND, NO_TIME, WEEKS, merged, micros, weeks_before
from modelcheck.rules.suite import Check, Columns, Rule, Suite
from modelcheck.tables.expressions import parse_condition
from modelcheck.tables.header import folded
from modelcheck.tables.table import Need

PAST_SPANS = 5  # that `usual` is the median of
WEEK = timedelta(weeks=1)


@dataclass(frozen=True)
class RulePlan:
    """A `for_each` rule has a plan for each of its columns."""

    suite: Suite
    written: Rule
    now: datetime
    column: str | None = None  # what `each` stands for
    check: Check | None = None  # the rule's, once `each` or what the table holds has been filled in
    spoilt_weeks: frozenset[int] = frozenset()  # those of `weeks_back` that cannot be read

    @cached_property
    def rule(self) -> Rule:
        """The rule as written, with `check` in place of its own if there is one."""
        return replace(self.written, check=self.check) if self.check else self.written

    @property
    def metric(self) -> Metric:
        return self.rule.check.metric

    @property
    def columns(self) -> Columns:
        return self.rule.columns or self.suite.columns

    @cached_property
    def models(self) -> list[Model]:
        """The model, and then the baseline if the rule reads its outputs."""
        columns, baseline = self.columns, self.suite.baseline
        target = columns.target if self.suite.targets else ""
        own = Model(columns.prediction, columns.score, self.rule.cutoff, target=target)
        compares = self.rule.check.anchor == "baseline" or self.metric.compares_with_baseline
        if not compares or baseline is None:
            return [own]
        cutoff = own.cutoff if baseline.cutoff == "inherited" else baseline.cutoff
        prediction, score = baseline.prediction or own.prediction, baseline.score or own.score
        return [own, Model(prediction, score, cutoff, baseline.data is not None, target)]

    def cuts(self, model: Model) -> bool:
        """Whether the model's prediction is made from its scores."""
        kind = self.metric.tally.traits.roles.get("prediction")
        return kind in ("label", "label or number") and model.cutoff is not None

    def reads_scores(self, model: Model) -> bool:
        """Whether the metric, a cutoff or an estimate needs the model's scores."""
        return "score" in self.metric.roles or self.cuts(model) or self.rule.check.estimated

    @cached_property
    def reads_labels(self) -> bool | None:
        """None for a user's function, if only the table can tell."""
        traits = self.metric.tally.traits
        if "label or number" not in traits.roles.values():
            return "label" in traits.roles.values()
        is_said = self.suite.positive is not None or self.suite.labels
        is_asked = "labels" in traits.parameters or any(map(self.cuts, self.models))
        return True if is_said or is_asked else None

    def uses(self, model: Model) -> Iterator[ColumnUse]:
        """The metric's inputs, but for the scores and a prediction that is made from them."""
        columns = self.columns
        for role, kind in self.metric.tally.traits.roles.items():
            kind = "label" if kind == "label or number" and self.reads_labels else kind
            if role == "target":
                yield ColumnUse(role, kind, (Need(columns.target, READ_AS[kind][0]),))
            elif role == "prediction" and not self.cuts(model):
                yield ColumnUse(role, kind, (model.need(model.prediction, READ_AS[kind][0]),))
            elif role in ("query", "item") and (name := getattr(columns, role)):
                yield ColumnUse(role, kind, (Need(name, "key"),), is_identifier=True)
        for param in self.column_params:
            needs = tuple(self._columns_of(param, model))
            yield ColumnUse(param.name, param.reads, needs, is_of_contract=bool(self.rule.clause))

    @property
    def column_params(self) -> list[Param]:
        """The metric's parameters that name columns or give a condition."""
        return [p for p in self.metric.params if p.kind in ("column", "columns", "condition")]

    def _columns_of(self, param: Param, model: Model) -> Iterator[Need]:
        if (clause := self.rule.clause) and clause.column:
            need = Need(clause.column.column, READ_AS[param.reads][0])
            yield replace(need, kind="breach", key=clause.key) if need.kind == "condition" else need
            return
        own = self.models[0]
        given = dict(self.rule.check.arguments)[param.name] or own.prediction
        for name in given if isinstance(given, tuple) else [str(given)]:
            # So `mean(y_score)` follows the baseline to its own score column.
            for mine, theirs in ((own.prediction, model.prediction), (own.score, model.score)):
                if (
                    isinstance(mine, str)
                    and isinstance(theirs, str)
                    and folded(name) == folded(mine)
                ):
                    name = theirs
                    break
            yield Need(name, READ_AS[param.reads][0], model.apart and not param.shared)

    @property
    def target(self) -> Need:
        """The target column, read as labels."""
        return Need(self.columns.target, "key")

    @property
    def weight(self) -> Need | None:
        """The column of weights. A metric that describes the data takes none."""
        name = self.columns.weight
        return Need(name, "number") if name and not self.metric.describes_data else None

    @property
    def wants_interval(self) -> bool:
        return (self.rule.confidence is not None or self.rule.sequential) and self.metric.interval

    @property
    def cluster(self) -> Need | None:
        """The column of clusters, which only an interval needs."""
        name = self.columns.cluster
        return Need(name, "key") if name and self.wants_interval else None

    @property
    def ids(self) -> tuple[Need, ...]:
        """The columns that must tell apart the rows that a model is judged on."""
        names = () if self.metric.describes_data else self.suite.columns.ids
        return tuple(Need(name, "key") for name in names)

    def outputs(self, model: Model) -> list[Need]:
        """The columns of the model's prediction and scores that the rule reads."""
        predictions = [use.columns[0] for use in self.uses(model) if use.name == "prediction"]
        return [*(model.score_needs if self.reads_scores(model) else ()), *predictions]

    @property
    def reads_outputs(self) -> bool:
        """Whether the check reads the model's prediction or score, by role or by name."""
        own = self.models[0]
        outputs = {folded(own.prediction), *(folded(need.name) for need in own.score_needs)}
        read = (need for use in self.uses(own) if use.name != "target" for need in use.columns)
        return bool(self.outputs(own)) or any(folded(need.name) in outputs for need in read)

    def needs(self, models: Sequence[Model]) -> set[Need]:
        """Every way in which the metric's columns must be read."""
        needs = set(filter(None, [self.weight, self.cluster]))
        for model in models:
            needs.update(self.outputs(model), *(use.needs for use in self.uses(model)))
        return needs

    @property
    def lists_rows(self) -> bool:
        """Whether the metric counts the rows that pass some test, so that a miss can list them."""
        metric, tests = self.metric, ("condition", "presence", "key", "fingerprint")
        is_test = any(param.reads in tests for param in self.column_params)
        return is_test and not (
            metric.is_of_the_whole or metric.plugin or self.rule.check.aggregate
        )

    @property
    def shown_needs(self) -> list[Need]:
        """What a report shows of a row at fault: its id, and the cells that were tested."""
        names = [*self.suite.columns.ids]
        for need in (need for use in self.uses(self.models[0]) for need in use.columns):
            tested = parse_condition(need.name).needs if need.kind == "condition" else [need]
            names += sorted({column.name for column in tested})
        return [Need(name, "stored") for name in dict.fromkeys(names)] if self.lists_rows else []

    @property
    def uses_reference(self) -> bool:
        """Whether the rule takes values from the `reference` table."""
        check = self.rule.check
        is_fitted = self.metric.needs_reference and not self.rule.against
        return check.anchor == "reference" or check.estimated or is_fitted

    @cached_property
    def scope(self) -> Scope:
        """The rule's rows in the data, and how they are sliced."""
        rule, time = self.rule, self.suite.columns.time
        span = None
        if rule.last and not self.metric.looks_at_all_times:
            end = micros(self.now) - (rule.delay or timedelta()) // MICROSECOND
            span = (end - rule.last // MICROSECOND, end)
        timed = Need(time, "time") if time and (span or rule.every) else None
        return replace(self.timeless_scope, time=timed, every=rule.every, span=span)

    @property
    def timeless_scope(self) -> Scope:
        """The rule's scope, but for `last` and `every`."""
        where = [self._condition(self.rule.where)] if self.rule.where else []
        by = tuple(Need(name, "key") for name in self.rule.by)
        return Scope((*self.file_conditions, *where), by)

    @property
    def reference_scope(self) -> Scope:
        """An estimate learns from all the slices as one, so the reference need not have them."""
        check, scope = self.rule.check, self.timeless_scope
        if self.metric.tally.traits.pools_reference:  # a leak may be in any row of the reference
            return Scope()
        return replace(scope, by=()) if check.estimated and check.anchor != "reference" else scope

    @property
    def file_conditions(self) -> tuple[Need, ...]:
        """The top level's `where`, on whose rows labels and slice values are settled."""
        where = None if self.rule.reads_all_rows else self.suite.where
        return (self._condition(where),) if where else ()

    def _condition(self, text: str) -> Need:
        """A word such as NA among labels must not take a row out of scope, as a blank does not."""
        words = self.suite.missing_words
        if self.reads_labels and words.isdisjoint(self.suite.labels or ()):
            uses = (use for model in self.models for use in self.uses(model))
            labels = [use.columns[0].name for use in uses if use.kind == "label"]
            predictions = [model.prediction for model in self.models]
            text = with_words_as_null(text, [*labels, *predictions], words)
        return Need(text, "condition")

    @cached_property
    def watched_scope(self) -> Scope | None:
        """The rows whose slices `rows` and `age` judge, be they in the rule's scope or not.

        Only a test of nothing but the `by` columns takes a slice away. Were any other to do so, a
        slice with no matching row would fare better than one with a few.
        """
        if not (self.metric.watches_slices and self.rule.by):
            return None
        tests = tests_of(self.rule.where, self.rule.by) if self.rule.where else []
        conditions = (Need(test, "condition") for test in tests)
        return Scope((*self.file_conditions, *conditions), self.scope.by)

    @property
    def weeks_back(self) -> list[int]:
        """How far back each of the spans lies that `usual` goes by."""
        rule = self.rule
        if rule.check.anchor != "usual" and not rule.against:
            return []
        step = WEEKS[rule.every] if rule.every else ceil((rule.last or WEEK) / WEEK)
        return [step * steps for steps in range(1, PAST_SPANS + 1)]

    @property
    def spans(self) -> tuple[tuple[int, int], ...]:
        """The spans of time whose rows are needed, in order. With none, all are."""
        weeks = [0, *(n for n in self.weeks_back if n not in self.spoilt_weeks)]
        return merged(map(self.span_before, weeks)) if self.scope.span else ()

    def span_before(self, weeks: int) -> tuple[int, int]:
        """The span of `last`, moved back on the calendar."""
        span = self.scope.span or NO_TIME
        start, end = (weeks_before(t, weeks, self.suite.timezone) if weeks else t for t in span)
        return start, end
