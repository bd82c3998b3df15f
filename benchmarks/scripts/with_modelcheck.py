"""Any rules, with the value of each result."""

import modelcheck.api
import modelcheck.checker


@modelcheck.evaluator(better="lower")
def worst_miss(target, prediction):
    return abs(target - prediction).max()


def values(rules, **keys):
    report = modelcheck.evaluate(rules, **keys)
    if errors := [suite.error for suite in report.suites if suite.error]:
        raise SystemExit(errors[0])
    return [result.value for result in report.results]
