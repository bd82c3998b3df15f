"""Slips that only the rows can show. Each is a hidden metric whose value must be 0."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from modelcheck.cache import Cache
from modelcheck.errors import some
from modelcheck.measure.inputs import Inputs
from modelcheck.measure.statistic import Comparison, Statistic
from modelcheck.metrics import Metric
from modelcheck.metrics.declaration import Values
from modelcheck.metrics.families.scores import not_adding_up
from modelcheck.plan import Model
from modelcheck.read import LoadedTable
from modelcheck.rows import Input, Keys, Scope, Slices, Subset
from modelcheck.survey import Survey
from modelcheck.tallies import Aggregation, Binding, Distinct, Sums

NEARLY_ALL = 0.9
WHOSE = ("the", "the baseline's")


class Guard(NamedTuple):
    table: LoadedTable
    comparison: Comparison
    complaint: str  # `{value}` stands for the value


def _is_off_scale(
    outside: Values, large: Values, above: Values, weight: Values, cutoff: float
) -> Values:
    """Whether the scores are percentages and the cutoff a probability, or the other way round."""
    if 0 < cutoff < 1:
        return 1.0 * ((large > 0) & (above >= NEARLY_ALL * weight))
    return 1.0 * ((outside == 0) & (weight > 0) & (not 0 <= cutoff <= 1))


_hidden = partial(Metric, "guard", "", "", better="lower")
_REPEATS = _hidden(Distinct(), lambda distinct, weight: weight - distinct)
_OFF_SCALE = _hidden(
    Sums(
        {
            "outside": lambda column: (column < 0) | (column > 1),
            "large": lambda column: column > 1.5,  # no rounding of a probability comes to that
            "above": lambda column, cutoff: column >= cutoff,
        }
    ),
    _is_off_scale,
)
_INCOMPLETE = _hidden(Sums({"rows": not_adding_up}), lambda rows: rows)


def guards(survey: Survey, cache: Cache) -> Iterator[Guard]:
    """Those that one rule needs."""
    plan, table, scope = survey.plan, survey.data.table, survey.data.slices.scope

    def guard(
        metric: Metric, rows: Scope, complaint: str, table: LoadedTable = table, **how: Any
    ) -> Guard:
        slices = cache.one(table, ("whole", rows), lambda: Slices(rows, Keys(())))
        inputs = (*(input for _, input in how.get("inputs", ())), *how.get("scores", ()))
        binding = Binding(Subset(slices, inputs), **how)
        statistic = Statistic(metric, Aggregation(metric.tally, binding), binding.arguments)
        return Guard(table, Comparison((statistic,)), complaint)

    own = replace(scope, by=(), every=None, sides=("data",))
    if plan.ids and scope.sides == ("data",):  # a join has made sure of its ids
        first, *others = (Input(need, "fingerprint") for need in plan.ids)
        names = ", ".join(need.name for need in plan.ids)
        yield guard(
            _REPEATS,
            own,
            f"the id {names!r} repeats in {{value}} of the rows, which would count more than once. "
            f"`duplicate_rate({names}) <= 0` lists them. If such rows belong together, name the "
            "column as `cluster`; if several columns tell rows apart, give `id` a list.",
            inputs=(("column", first._replace(others=tuple(others))),),
        )
    inputs = Inputs(survey, table)
    cut = [(table, model, whose) for model, whose in zip(plan.models, WHOSE, strict=False)]
    if survey.reference:
        cut.append((survey.reference.table, plan.models[0], "in the reference, the"))
    for source, model, whose in cut:
        if plan.cuts(model) and model.cutoff != "top":
            score = Inputs(survey, source).of(model)["prediction"]
            score = score._replace(kind="number", cutoff=None)
            yield guard(
                _OFF_SCALE,
                replace(own, conditions=plan.file_conditions)
                if source is table
                else Scope(plan.file_conditions),
                _off_scale(model, score, whose),
                source,
                inputs=(("column", score),),
                arguments=(("cutoff", model.cutoff),),
            )
    for model in plan.models:
        reads_all = model.cutoff == "top" if plan.cuts(model) else not plan.metric.per_label
        reads_all = bool(reads_all and survey.labels and plan.reads_scores(model))
        if reads_all and (unclaimed := inputs.label_scores(model).unclaimed):
            yield guard(
                _INCOMPLETE,
                own,
                f"the scores of the targets' labels do not add up to 1, and {some(unclaimed)} "
                "may hold those of labels that no target has. List every label in `labels`.",
                scores=tuple(filter(None, inputs.scores(model, None))),
            )


def _off_scale(model: Model, score: Input, whose: str) -> str:
    assert isinstance(model.cutoff, float | int)
    scores = (
        "reach beyond 1, and nearly all lie above it"
        if 0 < model.cutoff < 1
        else "lie within 0 to 1"
    )
    return (
        f"{whose} cutoff {model.cutoff:g} is on another scale than "
        f"{score.need.name!r}, whose scores {scores}. Write the cutoff on the scale of the scores."
    )
