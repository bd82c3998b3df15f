"""The pipeline: from a suite of rules to its report."""

from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial

from modelcheck.errors import ModelcheckError, at
from modelcheck.measure.labels import Labels, settle
from modelcheck.pictures import Picture
from modelcheck.plan.labels import label_columns, reads_labels
from modelcheck.plan.needs import Reading
from modelcheck.plan.refusals import refuse_unsound
from modelcheck.plan.work import Work
from modelcheck.progress import step
from modelcheck.results import SuiteReport
from modelcheck.rules.suite import Suite
from modelcheck.verdict.estimates import estimate
from modelcheck.verdict.judge import judge
from modelcheck.verdict.matrix import confusion_matrix


@dataclass(frozen=True)
class Measured:
    data: Work
    reference: Work | None
    labels: Labels | None


def check(suite: Suite, now: datetime) -> SuiteReport:
    try:
        found = measure(suite, now)
        data, reference, labels = found.data, found.reference, found.labels
        rules = tuple(
            judge(rule, estimate(number, data, reference), suite.timezone, now)
            for number, rule in enumerate(suite.rules)
        )
    except ModelcheckError as error:
        return SuiteReport(suite.name, suite, error=str(error))
    return SuiteReport(
        suite.name,
        suite,
        rules=rules,
        origins=data.table.origins + (reference.table.origins if reference else ()),
        positive=labels.positive_name if labels else None,
        confusion=confusion_matrix(data),
        pictures=cache(partial(_pictures, data)),
    )


def measure(suite: Suite, now: datetime, everything: bool = False) -> Measured:
    """With `everything`, the columns that no rule needs are read too."""
    readings = [Reading(suite, rule) for rule in suite.rules]
    for reading in readings:
        with at(reading.rule.place):
            refuse_unsound(reading)

    with step(f"Reading the tables of {suite.name}"):
        data = Work(suite, now, everything=everything)
        compares = any(reading.uses_reference for reading in readings)
        reference = Work(suite, now, is_reference=True) if compares else None

    with step(f"Measuring {suite.name}"):
        of_labels = {n: one for n, one in enumerate(readings) if reads_labels(one, data.table)}
        columns = label_columns(suite, list(of_labels.values()))
        works = [data, reference] if reference else [data]
        # Labels are settled on both tables, so a suite with a reference shares nothing with others.
        manner = object() if reference else suite.positive
        with at(", ".join(work.table.origins[0].name for work in works)):
            spellings = [work.survey(columns, manner) for work in works]
            labels = settle(columns, spellings, suite.positive) if columns else None
        if reference:
            reference.measure(labels, of_labels, None)
        data.measure(labels, of_labels, reference)
    return Measured(data, reference, labels)


def _pictures(data: Work) -> list[Picture]:
    from modelcheck.measure.pictures import pictures

    asked = [
        (data.suite.rules[number], question)
        for number, one in data.asked.items()
        for question in one.questions.values()
    ]
    with step(f"Drawing the pictures of {data.suite.name}"):
        return pictures(asked, data.passes, data.labels)
