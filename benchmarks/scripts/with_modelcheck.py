"""Any rules, with the value of each result."""

import modelcheck.api
import modelcheck.checker


@modelcheck.evaluator(better="lower")
def worst_miss(target, prediction):
    return abs(target - prediction).max()


def values(rules, **keys):
    return [result.value for result in modelcheck.evaluate(rules, **keys).results]
