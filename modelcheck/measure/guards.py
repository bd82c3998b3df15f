"""Slips that only the rows can show. Each is a hidden metric whose value must be 0."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from modelcheck.cache import Cache
from modelcheck.errors import some
from modelcheck.measure.inputs import InputBuilder
from modelcheck.measure.statistic import Comparison, Statistic
from modelcheck.metrics import Metric
from modelcheck.metrics.declaration import Values
from modelcheck.metrics.families.scores import not_adding_up
from modelcheck.plan import Model
from modelcheck.read import LoadedTable
from modelcheck.rows import Combinations, Input, Scope, Slices, Subset
from modelcheck.survey import Survey, View
from modelcheck.tallies import Aggregation, Binding, Distinct, Sums

NEARLY_ALL = 0.9


class Guard(NamedTuple):
    """A hidden metric on some of a rule's rows, and what to say if it is not 0."""

    table: LoadedTable
    comparison: Comparison
    complaint: str  # `{value}` stands for the value
    weeks_back: int = 0  # a slip in an earlier span spoils that span, and is no error


def _is_off_scale(
    outside: Values, large: Values, above: Values, weight: Values, cutoff: float
) -> Values:
    """Whether the scores are percentages and the cutoff a probability, or the other way round."""
    rows = weight  # a guard takes no weights
    if 0 < cutoff < 1:
        return 1.0 * ((large > 0) & (above >= NEARLY_ALL * rows))
    return 1.0 * ((outside == 0) & (rows > 0) & (not 0 <= cutoff <= 1))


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
    """Those that one rule needs, on every set of rows that it takes a value from."""
    plan = survey.plan
    yield from _of_view(survey, survey.data, plan.models, cache)
    for weeks, view in zip(plan.weeks_back, survey.past, strict=True):
        for guard in _of_view(survey, view, plan.models, cache):
            yield guard._replace(weeks_back=weeks)
    if survey.reference:
        for guard in _of_view(survey, survey.reference, plan.models[:1], cache):
            yield guard._replace(complaint=f"in the reference, {guard.complaint}")


def _of_view(survey: Survey, view: View, models: Sequence[Model], cache: Cache) -> Iterator[Guard]:
    plan, table, scope = survey.plan, view.table, view.slices.scope

    def guard(metric: Metric, rows: Scope, complaint: str, **how: Any) -> Guard:
        slices = cache.one(table, ("whole", rows), lambda: Slices(rows, Combinations(())))
        inputs = (*(input for _, input in how.get("inputs", ())), *how.get("scores", ()))
        binding = Binding(Subset(slices, inputs), **how)
        statistic = Statistic(metric, Aggregation(metric.tally, binding), binding.arguments)
        return Guard(table, Comparison((statistic,)), complaint)

    unsliced = replace(scope, by=(), every=None, sides=("data",))
    # A join has made sure of its ids, and a reference need not have any.
    if plan.ids and scope.sides == ("data",) and all(map(table.has, plan.ids)):
        first, *others = (Input(need, "fingerprint", optional=True) for need in plan.ids)
        names = ", ".join(need.name for need in plan.ids)
        yield guard(
            _REPEATS,
            unsliced,
            f"the id {names!r} repeats in {{value}} of the rows, which would count more than once "
            "(empty ids repeat each other). "
            f"`duplicate_rate({names}) <= 0` finds them. If such rows belong together, name the "
            "column as `cluster`; if several columns tell rows apart, give `id` a list.",
            inputs=(("column", first._replace(others=tuple(others))),),
        )
    inputs = InputBuilder(survey, table)
    for model in models:
        if plan.cuts(model) and model.cutoff != "top":
            score = inputs.of(model)["prediction"]._replace(kind="number", cutoff=None)
            yield guard(
                _OFF_SCALE,
                replace(unsliced, conditions=plan.file_conditions),
                _off_scale(model, score, is_baseline=model is not models[0]),
                inputs=(("column", score),),
                arguments=(("cutoff", model.cutoff),),
            )
        reads_all = model.cutoff == "top" if plan.cuts(model) else not plan.metric.per_label
        reads_all = bool(reads_all and survey.labels and plan.reads_scores(model))
        if reads_all and (unclaimed := inputs.label_scores(model).unclaimed):
            yield guard(
                _INCOMPLETE,
                unsliced,
                f"the scores of the targets' labels do not add up to 1, and {some(unclaimed)} "
                "may hold those of labels that no target has. List every label in `labels`.",
                scores=tuple(filter(None, inputs.scores(model, None))),
            )


def _off_scale(model: Model, score: Input, is_baseline: bool) -> str:
    assert isinstance(model.cutoff, float | int)
    scores = (
        "reach beyond 1, and nearly all lie above it"
        if 0 < model.cutoff < 1
        else "lie within 0 to 1"
    )
    whose = "the baseline's" if is_baseline else "the"
    return (
        f"{whose} cutoff {model.cutoff:g} is on another scale than "
        f"{score.need.name!r}, whose scores {scores}. Write the cutoff on the scale of the scores."
    )
