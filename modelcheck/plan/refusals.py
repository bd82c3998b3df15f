"""Rules that could not fail, or would ignore part of the table. No row is needed to see that."""

from dataclasses import replace

from modelcheck.errors import ModelcheckError
from modelcheck.plan.columns import Model
from modelcheck.plan.rule_plan import RulePlan
from modelcheck.tables.header import folded
from modelcheck.tables.sources import Source


def refuse_unsound(plan: RulePlan) -> None:
    """Raise if the rule would not check what it seems to."""
    _refuse_own_target(plan)
    _refuse_wrong_baseline(plan)
    _refuse_own_baseline(plan)
    _refuse_itself(plan)
    if plan.weight and (remedy := plan.metric.tally.traits.weights_remedy):
        raise ModelcheckError(f"the table has weights, and {remedy}")
    if plan.rule.check.estimated and plan.cluster:
        raise ModelcheckError(
            "the interval of an estimate takes each row's outcome to be independent, so it would "
            "ignore `cluster`. Give this rule `confidence: none`."
        )


def _refuse_own_target(plan: RulePlan) -> None:
    suite, of_each_model = plan.suite, {p.name for p in plan.column_params if not p.shared}
    for model in plan.models if "target" in plan.metric.roles else ():
        named = (use.columns[0] for use in plan.uses(model) if use.name in of_each_model)
        for need in (*plan.outputs(model), *named):
            table = suite.baseline.data if suite.baseline and need.of_baseline else suite.data
            is_target = folded(need.name) == folded(plan.columns.target)
            is_joined = folded(need.name) == folded(suite.columns.target) and suite.targets
            if is_target and _same_table(table, suite.targets if is_joined else suite.data):
                raise ModelcheckError(
                    f"the column {need.name!r} of one table is both the target and the model's "
                    "output, so the rule would compare it with itself."
                )


def _refuse_wrong_baseline(plan: RulePlan) -> None:
    baseline, (_, *others) = plan.suite.baseline, plan.models
    if not (baseline and others):
        return
    inherits = baseline.cutoff == "inherited" and plan.cuts(others[0])
    if inherits and baseline.prediction and not baseline.score:
        raise ModelcheckError(
            f"the baseline takes this rule's `cutoff`, so its prediction {baseline.prediction!r} "
            "would be ignored. Give the baseline `cutoff: none`, or name its `score`."
        )
    for role in ("prediction", "score"):
        is_own = getattr(plan.columns, role) != getattr(plan.suite.columns, role)
        if is_own and getattr(baseline, role):
            raise ModelcheckError(
                f"this rule has a {role} column of its own, but the baseline's is that of the "
                "file's main output. Put the rule in a file with a `baseline` of its own."
            )


def _refuse_own_baseline(plan: RulePlan) -> None:
    suite, (own, *others) = plan.suite, plan.models
    if not others or not suite.baseline:
        return
    is_apart = not _same_table(suite.baseline.data or suite.data, suite.data)

    def outputs(model: Model) -> object:
        needs = plan.needs([replace(model, apart=model.apart and is_apart)])
        cutoff = model.cutoff if plan.cuts(model) else None
        return {(folded(need.name), need.of_baseline) for need in needs}, cutoff

    if outputs(own) == outputs(others[0]):
        raise ModelcheckError(
            f"for {plan.metric.name}, the baseline is the model itself: both would read the "
            "same columns of one table. Give the baseline its own `columns`, `cutoff` or `data`."
        )


def _same_table(first: Source | None, second: Source | None) -> bool:
    return first.is_same_table(second) if first and second else first is second


def _refuse_itself(plan: RulePlan) -> None:
    rule, metric, anchor = plan.rule, plan.metric, plan.rule.check.anchor
    if anchor == "overall" and not (rule.by or rule.every):
        raise ModelcheckError("each label's `overall` is its own value. Add `by` or `every`.")
    if metric.needs_reference and anchor in ("reference", "usual"):
        raise ModelcheckError("the reference's distance from itself is 0. Give a number as limit.")
    if metric.compares_with_baseline and anchor in ("baseline", "reference"):
        raise ModelcheckError(
            f"{metric.name} compares with the baseline already. Give a number as limit."
        )
    if plan.uses_reference and _same_table(plan.suite.reference, plan.suite.data):
        raise ModelcheckError(
            "`reference` is the same table as `data`, so the rule would compare it with itself. "
            "Give other rows, such as the training data."
        )
