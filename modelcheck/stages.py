"""Running a stage for many plans, so that one broken rule leaves the others their verdicts.

A stage's outcome for a plan is either what the next stage needs or an error, which the later
stages hand on.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from modelcheck.cache import Cache
from modelcheck.errors import ModelcheckError
from modelcheck.measure import BoundRule, bind, fit
from modelcheck.progress import step
from modelcheck.read import RuleTables
from modelcheck.survey import survey

A = TypeVar("A")
B = TypeVar("B")


def one_by_one(
    stage: Callable[[A], B], inputs: Sequence[A | ModelcheckError]
) -> list[B | ModelcheckError]:
    """Run a stage that takes one plan at a time."""
    return [together(lambda alone: [stage(alone[0])], [given])[0] for given in inputs]


def together(
    stage: Callable[[Sequence[A]], Sequence[B | ModelcheckError]],
    inputs: Sequence[A | ModelcheckError],
) -> list[B | ModelcheckError]:
    """Run a stage that serves many plans at once. If it fails, halving finds those at fault."""

    def attempt(some: Sequence[A]) -> list[B | ModelcheckError]:
        try:
            return list(stage(some))
        except ModelcheckError as error:
            half = len(some) // 2
            return attempt(some[:half]) + attempt(some[half:]) if half else [error]

    outputs = iter(attempt(unbroken) if (unbroken := without_errors(inputs)) else ())
    return [given if isinstance(given, ModelcheckError) else next(outputs) for given in inputs]


def without_errors(outcomes: Sequence[A | ModelcheckError]) -> list[A]:
    """Those that are not errors."""
    return [outcome for outcome in outcomes if not isinstance(outcome, ModelcheckError)]


def survey_and_bind(
    tables: Sequence[RuleTables | ModelcheckError], cache: Cache
) -> list[BoundRule | ModelcheckError]:
    """From tables that have been read to what is to be measured: survey, fit and bind."""
    with step("Looking for the labels and the slices"):
        surveys = together(partial(survey, cache=cache), tables)
    return one_by_one(partial(bind, cache=cache), together(fit, surveys))
