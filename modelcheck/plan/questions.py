"""What to measure for each rule, once a table's labels and the kinds of its columns are known."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from modelcheck.errors import ModelcheckError
from modelcheck.measure.batch import Input, Sample
from modelcheck.measure.formula import Measure
from modelcheck.measure.influence import OTHER, OWN, Contrast, Question
from modelcheck.measure.labels import Labels
from modelcheck.measure.scope import Scope
from modelcheck.measure.study import Study
from modelcheck.metrics.declaration import Argument
from modelcheck.metrics.tallies import Confusion, Distinct, Function, Steps, Sums, parameters
from modelcheck.plan.needs import LABEL, Model, Reading
from modelcheck.plan.scores import require, score_columns
from modelcheck.tables.table import Kind, Need

ONE_OF_MANY = "Add label=LABEL, label=each or average=macro, weighted or micro, or mend the labels."


@dataclass(frozen=True)
class Asked:
    """What one rule asks of one table."""

    sample: int
    questions: Mapping[str | None, Question]  # under each label for `label=each`, or else None


@dataclass
class Planner:
    """Plans for one table. Rules that come to the same sample or study share it."""

    kinds: Mapping[Need, Kind]
    now: int
    refuse_text: Callable[[Need], object]  # raises the reader's error for text among numbers
    samples: dict[Sample, int] = field(default_factory=dict)

    def ask(
        self, reading: Reading, scope: Scope, labels: Labels | None, is_reference: bool
    ) -> Asked:
        """`labels` is None if the rule reads numbers."""
        check, models = reading.rule.check, reading.models[: 1 if is_reference else 2]
        inputs = [dict(self._inputs(reading, model, labels)) for model in models]
        if isinstance(check.metric.tally, Confusion):
            inputs = [{"target": side["prediction"], **side} for side in inputs]
        choices = dict(self._choices(reading, labels))
        wanted = {label for chosen in choices.values() for label in chosen}
        scores = [self._scores(reading, model, labels, wanted) for model in models]
        sample = _sample(reading, scope, inputs, scores)
        numbers = [
            self.samples.setdefault(
                replace(sample, together=_together(reading, side)), len(self.samples)
            )
            for side in inputs
        ]

        def measure(side: int, chosen: tuple[int, ...]) -> Measure:
            tally = check.metric.tally
            is_confusion = isinstance(tally, Confusion)
            study = Study(
                numbers[side],
                tally,
                tuple(inputs[side].items()),
                self._term_arguments(reading),
                scores[side],
                labels=() if is_confusion else chosen,
                micro=check.average == "micro" and not is_confusion,
            )
            label = chosen[0] if chosen and not check.average else None
            average = check.average if len(chosen) > 1 or is_confusion else None
            return Measure(check.metric, study, check.arguments, label, average)

        def question(chosen: tuple[int, ...]) -> Question:
            own, other = measure(0, chosen), measure(1, chosen) if len(models) > 1 else None
            if check.anchor == "overall":
                other = replace(own, study=own.study._replace(overall=True))
            return Question(own, other, _contrasts(reading, other is not None))

        return Asked(numbers[0], {name: question(chosen) for name, chosen in choices.items()})

    def _choices(
        self, reading: Reading, labels: Labels | None
    ) -> Iterator[tuple[str | None, tuple[int, ...]]]:
        """For each result in a slice, the labels that are taken against the rest."""
        check = reading.rule.check
        if labels is None or not check.metric.per_label:
            yield None, ()
        elif check.average:
            yield None, tuple(range(len(labels.names)))
        elif check.label == "each":
            yield from ((name, (code,)) for code, name in enumerate(labels.names))
        elif check.label is not None:
            yield None, (labels.code(check.label),)
        else:
            yield None, (labels.the_positive(ONE_OF_MANY),)

    def _inputs(
        self, reading: Reading, model: Model, labels: Labels | None
    ) -> Iterator[tuple[str, Input]]:
        def column(need: Need) -> Input:
            if labels:
                return Input(need, "label")
            return self._number(
                replace(need, kind="natural" if reading.reads_labels is None else "number")
            )

        roles = reading.metric.roles
        if "target" in roles:
            yield "target", column(Need(reading.suite.columns.target, "key"))
        if labels and reading.cuts(model):
            positive = labels.the_positive("A `cutoff` needs two; `cutoff: none` turns it off.")
            columns = score_columns(reading.suite, model, labels, self.kinds)
            require([positive], columns, model, labels)
            yield "prediction", Input(self._number(columns[positive]).need, "label", model.cutoff)
        elif "prediction" in roles:
            yield "prediction", column(model.need(model.prediction, "key"))
        for role in ("query", "item"):
            if role in reading.keys:
                yield role, Input(reading.keys[role], "fingerprint" if role == "query" else "key")
        for param, (need, *natural) in reading.column_params(model):
            if param.reads in ("number", "time"):
                yield param.name, Input(need)
            elif param.reads == "key":
                yield from [(param.name, Input(need, "key")), ("", Input(natural[0], "presence"))]
            elif param.reads == "presence":
                yield param.name, Input(need, "presence", optional=True)
            else:
                is_text = self.kinds[need] == "key"
                yield param.name, Input(need, "key" if is_text else "number", optional=True)

    def _scores(
        self, reading: Reading, model: Model, labels: Labels | None, wanted: set[int]
    ) -> tuple[Input | None, ...]:
        if "score" not in reading.metric.roles:
            return ()
        if labels is None:
            if not isinstance(model.score, str) or LABEL in model.score:
                raise ModelcheckError(f"{reading.metric.name} takes one `score` column.")
            unranked_is_fine = "query" in reading.metric.roles
            return (Input(model.score_needs[0], optional=unranked_is_fine),)
        columns = score_columns(reading.suite, model, labels, self.kinds)
        classes = len(labels.names)
        if classes == 2 and len(columns) == 1 and min(columns) < 2:
            wanted = set(columns)  # the other label's score follows from it
        elif not reading.metric.per_label:
            wanted = {*range(classes), *columns}
        require(wanted, columns, model, labels)
        codes = range(max(classes, max(wanted) + 1))
        return tuple(self._number(columns[code]) if code in wanted else None for code in codes)

    def _number(self, need: Need) -> Input:
        if self.kinds[need] != "number":
            self.refuse_text(replace(need, kind="number"))
        return Input(need)

    def _term_arguments(self, reading: Reading) -> tuple[tuple[str, Argument], ...]:
        """Only those that a term takes, so that `fbeta(2)` and `fbeta(3)` share their sums."""
        tally, check = reading.metric.tally, reading.rule.check
        columns = {param.name for param in check.metric.params if param.kind == "column"}
        given = {name: value for name, value in check.arguments if name not in columns}
        if isinstance(tally, Sums):
            taken = tally.inputs
        elif isinstance(tally, Steps):
            terms = [*tally.terms.values(), *tally.largest.values()]
            taken = {name for term in terms for name in parameters(term)}
        else:
            taken = set(given) if isinstance(tally, Function) else set()
        return tuple(item for item in ({"now": self.now} | given).items() if item[0] in taken)


def _sample(
    reading: Reading,
    scope: Scope,
    inputs: list[dict[str, Input]],
    scores: list[tuple[Input | None, ...]],
) -> Sample:
    together = [_together(reading, side) for side in inputs]
    weight = Input(reading.weight, "weight") if reading.weight else None
    cluster = Input(need, "fingerprint") if (need := reading.keys.get("cluster")) else None
    every = [one for side in (*(side.values() for side in inputs), *scores) for one in side]
    labelled = {
        role: [s[role] for s in inputs if role in s and s[role].reading == "label"]
        for role in ("target", "prediction")
    }
    return Sample(
        scope,
        inputs=tuple(dict.fromkeys(filter(None, [*every, weight, cluster, *together]))),
        target=next(iter(labelled["target"]), None) if "target" in reading.metric.roles else None,
        predictions=tuple(labelled["prediction"]),
        weight=weight,
        cluster=cluster,
        row_by_row=isinstance(reading.metric.tally, Function),
    )


def _together(reading: Reading, inputs: Mapping[str, Input]) -> Input | None:
    if isinstance(reading.metric.tally, Distinct):
        return Input(inputs["column"].need, "fingerprint")
    return inputs.get("query")


def _contrasts(reading: Reading, paired: bool) -> tuple[Contrast, ...]:
    check = reading.rule.check
    if not reading.wants_interval:
        return ()
    if not paired or check.aggregate:
        return (OWN, OTHER) if paired else (OWN,)
    factors = {1.0, *(limit.factor for limit in check.limits if limit.anchor)}
    return tuple(dict.fromkeys([OWN, *((1.0, -factor) for factor in sorted(factors))]))
