"""Rules that could not fail, or would ignore part of the table. No row is needed to see that."""

from dataclasses import replace

from modelcheck.errors import ModelcheckError
from modelcheck.metrics.tallies import Function
from modelcheck.plan.needs import Model, Reading
from modelcheck.tables.header import folded
from modelcheck.tables.load import input_files


def refuse_unsound(reading: Reading) -> None:
    _refuse_own_target(reading)
    _refuse_own_baseline(reading)
    _refuse_itself(reading)
    _refuse_weights(reading)


def _refuse_own_target(reading: Reading) -> None:
    target = reading.suite.columns.target
    for model in reading.models if "target" in reading.metric.roles else ():
        for need in reading.outputs(model):
            if folded(need.name) == folded(target) and not (need.of_baseline or need.of_data):
                raise ModelcheckError(
                    f"the column {target!r} is both the target and the model's output, so the "
                    "rule would compare it with itself. Mend `columns`."
                )


def _refuse_own_baseline(reading: Reading) -> None:
    suite, (own, *others) = reading.suite, reading.models
    if not others or not suite.data or not suite.baseline:
        return
    other, theirs = others[0], suite.baseline.data
    if theirs and theirs.frame is not None:
        same_table = theirs.frame is suite.data.frame
    elif theirs and (files := [file.resolve() for file in input_files(theirs)]):
        same_files = files == [file.resolve() for file in input_files(suite.data)]
        same_table = same_files and theirs.sheet == suite.data.sheet
    else:
        same_table = not theirs or (suite.data.frame is None and theirs == suite.data)

    def outputs(model: Model) -> object:
        needs = reading.needs([replace(model, apart=model.apart and not same_table)])
        cutoff = model.cutoff if reading.cuts(model) else None
        return {(folded(n.name), n.of_baseline) for n in needs}, cutoff

    if outputs(own) == outputs(other):
        raise ModelcheckError(
            f"for {reading.metric.name}, the baseline is the model itself: both would read the "
            "same columns of one table. Give the baseline its own `columns`, `cutoff` or `data`."
        )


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
