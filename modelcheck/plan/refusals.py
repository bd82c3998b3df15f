"""Rules that could not fail, or would ignore part of the table. No row is needed to see that."""

from dataclasses import replace

from modelcheck.errors import ModelcheckError
from modelcheck.metrics.tallies import Function
from modelcheck.plan.needs import Model, Reading
from modelcheck.tables.header import folded
from modelcheck.tables.sources import Source


def refuse_unsound(reading: Reading) -> None:
    _refuse_own_target(reading)
    _refuse_unused_prediction(reading)
    _refuse_own_baseline(reading)
    _refuse_itself(reading)
    _refuse_weights(reading)


def _refuse_own_target(reading: Reading) -> None:
    suite = reading.suite
    for model in reading.models if "target" in reading.metric.roles else ():
        named = (own[0] for param, own in reading.column_params(model) if not param.shared)
        for need in (*reading.outputs(model), *named):
            table = suite.baseline.data if suite.baseline and need.of_baseline else suite.data
            is_target = folded(need.name) == folded(suite.columns.target)
            if is_target and _same_table(table, suite.targets or suite.data):
                raise ModelcheckError(
                    f"the column {need.name!r} of one table is both the target and the model's "
                    "output, so the rule would compare it with itself."
                )


def _refuse_unused_prediction(reading: Reading) -> None:
    baseline, (_, *others) = reading.suite.baseline, reading.models
    if not (baseline and others and reading.cuts(others[0])):
        return
    if baseline.prediction and not baseline.score and baseline.cutoff == "inherited":
        raise ModelcheckError(
            f"the baseline takes this rule's `cutoff`, so its prediction {baseline.prediction!r} "
            "would be ignored. Give the baseline `cutoff: none`, or name its `score`."
        )


def _refuse_own_baseline(reading: Reading) -> None:
    suite, (own, *others) = reading.suite, reading.models
    if not others or not suite.baseline:
        return
    is_apart = not _same_table(suite.baseline.data or suite.data, suite.data)

    def outputs(model: Model) -> object:
        needs = reading.needs([replace(model, apart=model.apart and is_apart)])
        cutoff = model.cutoff if reading.cuts(model) else None
        return {(folded(need.name), need.of_baseline) for need in needs}, cutoff

    if outputs(own) == outputs(others[0]):
        raise ModelcheckError(
            f"for {reading.metric.name}, the baseline is the model itself: both would read the "
            "same columns of one table. Give the baseline its own `columns`, `cutoff` or `data`."
        )


def _same_table(first: Source | None, second: Source | None) -> bool:
    return first.is_same_table(second) if first and second else first is second


def _refuse_itself(reading: Reading) -> None:
    rule, anchor = reading.rule, reading.rule.check.anchor
    if anchor == "overall" and not (rule.by or rule.every):
        raise ModelcheckError("each label's `overall` is its own value. Add `by` or `every`.")
    if anchor == "reference" and reading.metric.family == "Drift":
        raise ModelcheckError("the reference's distance from itself is 0. Give a number as limit.")


def _refuse_weights(reading: Reading) -> None:
    tally = reading.metric.tally
    if reading.weight and isinstance(tally, Function) and not tally.weighted:
        raise ModelcheckError(
            f"the table has weights, and the evaluator {reading.metric.name!r} would ignore them. "
            "Give it a parameter `weight`."
        )
    if reading.weight and "query" in tally.roles:
        raise ModelcheckError(
            f"{reading.metric.name} counts every query once, so it would ignore the weights. Put "
            "it in a rule file that names no `weight`."
        )
