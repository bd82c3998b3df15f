"""What to add up for one rule in one view of a table."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from modelcheck.arrays import Array
from modelcheck.errors import ModelcheckError
from modelcheck.measure.inputs import InputBuilder
from modelcheck.measure.statistic import Comparison, Statistic
from modelcheck.plan import Model
from modelcheck.rows import MOST_SLICES, Batch, Input, Subset, too_many_slices
from modelcheck.rows.windows import micros
from modelcheck.survey import Survey, View
from modelcheck.tallies import OTHER, OWN, Aggregation, Binding, Contrast, Rows, Term

ONE_OF_MANY = "Add label=LABEL, label=each or average=macro, weighted or micro, or mend the labels."
# Both are slices times labels. A few are counted whether a rule needs them or not.
FEW_LABEL_COUNTS = 1_000_000
MOST_LABEL_COUNTS = 25_000_000

ByLabel = Mapping[str | None, Comparison]  # under each label for `label=each`, or else under None


@dataclass(frozen=True)
class _CostlyTerm:
    """A tally's term, as a column that a batch is given."""

    aggregation: Aggregation
    function: Term

    @property
    def key(self) -> Any:
        return self.aggregation.binding.column_key(self.function)

    def __call__(self, batch: Batch) -> Array:
        tally, binding = self.aggregation
        return tally.compute(self.function, Rows(binding, batch))


@dataclass(frozen=True)
class Binder:
    """`models` are those whose outputs the view's table has."""

    survey: Survey
    view: View
    models: Sequence[Model]
    impute: Callable[[Batch], Batch] | None = None  # for an estimate, what stands in for targets

    def comparisons(
        self, with_intervals: bool = True, fitted: Sequence[Any] = (None, None)
    ) -> ByLabel:
        """`fitted` is what the tally made of the reference: by slice, and for all slices as one."""
        plan = self.survey.plan
        check, traits = plan.rule.check, plan.metric.tally.traits
        choices = dict(self._choices())
        bindings = self._bindings({label for chosen in choices.values() for label in chosen})

        def statistic(binding: Binding, chosen: tuple[int, ...]) -> Statistic:
            if not traits.by_label:  # each row then comes once for each of the chosen labels
                binding = binding._replace(labels=chosen, micro=check.average == "micro")
            label = chosen[0] if chosen and not check.average else None
            average = check.average if len(chosen) > 1 or traits.by_label else None
            aggregation = Aggregation(plan.metric.tally, binding)
            return Statistic(plan.metric, aggregation, check.arguments, label, average)

        sides = [binding._replace(fitted=fitted[0]) for binding in bindings]
        if check.anchor == "overall":
            sides.append(bindings[0]._replace(overall=True, fitted=fitted[1]))
        contrasts = self._contrasts(len(sides) > 1) if with_intervals else ()
        return {
            name: Comparison(tuple(statistic(side, chosen) for side in sides), contrasts)
            for name, chosen in choices.items()
        }

    @property
    def inputs(self) -> InputBuilder:
        return InputBuilder(self.survey, self.view.table, has_target=self.impute is None)

    def _bindings(self, wanted: Collection[int]) -> list[Binding]:
        """One for each model whose value is measured."""
        plan = self.survey.plan
        metric, traits = plan.metric, plan.metric.tally.traits
        inputs = [self.inputs.of(model) for model in self.models]
        scores = [
            self.inputs.scores(model, wanted if metric.per_label else None)
            if "score" in metric.roles
            else ()
            for model in self.models
        ]
        subset = self._subset(inputs, scores)
        if metric.compares_with_baseline:
            inputs = [{**inputs[0], "baseline": inputs[1]["prediction"]}]

        # Only the arguments that a term takes count, so `fbeta(2)` and `fbeta(3)` share their sums.
        given = {"now": micros(plan.now), **dict(plan.rule.check.arguments)}
        names = [name for name in given if name in traits.parameters and name not in inputs[0]]
        arguments = tuple((name, given[name]) for name in names)
        bindings = [
            Binding(subset, tuple(by_name.items()), arguments, by_code)
            for by_name, by_code in zip(inputs, scores, strict=False)
        ]
        costly = tuple(
            _CostlyTerm(Aggregation(metric.tally, binding), term)
            for binding in bindings
            for term in traits.computed
        )
        return [binding._replace(subset=replace(subset, computed=costly)) for binding in bindings]

    def _subset(
        self, inputs: Sequence[Mapping[str, Input]], scores: Sequence[Sequence[Input | None]]
    ) -> Subset:
        plan, labels = self.survey.plan, self.survey.labels
        traits, target = plan.metric.tally.traits, inputs[0].get("target")
        weight = Input(plan.weight, "weight") if plan.weight else None
        cluster = Input(plan.cluster, "fingerprint") if plan.cluster else None
        every = [input for group in (*(i.values() for i in inputs), *scores) for input in group]
        if self.impute:
            every = [*(i for i in every if i != target), *self.inputs.scores(self.models[0], None)]
        predictions = [by_name["prediction"] for by_name in inputs if "prediction" in by_name]
        is_labelled = bool(target and target.kind.startswith("label"))
        return Subset(
            self.view.slices,
            tuple(dict.fromkeys(filter(None, [*every, weight, cluster]))),
            labels,
            target,
            tuple(input for input in predictions if target and input.kind == target.kind),
            weight,
            cluster,
            together=inputs[0].get("query"),
            by_label=self._counts_by_label() and is_labelled,
            row_by_row=traits.row_by_row,
            impute=self.impute,
        )

    def _counts_by_label(self) -> bool:
        """Counts for each label in each slice take much room, so they are made only if needed."""
        plan, labels = self.survey.plan, self.survey.labels
        cells = self.view.slices.size * len(labels.names) if labels else 0
        traits = plan.metric.tally.traits
        is_needed = plan.metric.per_label or traits.rests_on_classes or plan.rule.allow_missing > 0
        if labels and is_needed and cells > MOST_LABEL_COUNTS:
            raise ModelcheckError(
                f"this rule counts {len(labels.names):,} labels in each of "
                f"{self.view.slices.size:,} slices, and the limit is {MOST_LABEL_COUNTS:,} counts. "
                "Slice by a coarser column."
            )
        return is_needed or cells <= FEW_LABEL_COUNTS

    def _choices(self) -> Iterator[tuple[str | None, tuple[int, ...]]]:
        """For each result in a slice, the labels that are taken against the rest."""
        check, labels, slices = self.survey.plan.rule.check, self.survey.labels, self.view.slices
        if labels is None or not check.metric.per_label:
            yield None, ()
        elif check.average:
            yield None, tuple(range(len(labels.names)))
        elif check.label == "each":
            if slices.size * len(labels.names) > MOST_SLICES:
                raise too_many_slices(slices.scope.by, each_label=True)
            yield from ((name, (code,)) for code, name in enumerate(labels.names))
        elif check.label is not None:
            yield None, (labels.code(check.label),)
        elif self.survey.has_label_sets:
            raise ModelcheckError(f"each row has a list of labels. {ONE_OF_MANY}")
        else:
            yield None, (labels.the_positive(ONE_OF_MANY),)

    def _contrasts(self, is_paired: bool) -> tuple[Contrast, ...]:
        plan = self.survey.plan
        check = plan.rule.check
        if not plan.wants_interval:
            return ()
        if not is_paired:
            return (OWN,)
        if check.is_spread:
            return OWN, OTHER
        factors = {1.0, *(limit.factor for limit in check.limits if limit.anchor)}
        return tuple(dict.fromkeys([OWN, *((1.0, -factor) for factor in sorted(factors))]))
