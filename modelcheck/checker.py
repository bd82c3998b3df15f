"""The pipeline: from a suite of rules to its report."""

from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial

from modelcheck.errors import ModelcheckError, at
from modelcheck.measure.labels import Labels, settle
from modelcheck.pictures import Picture
from modelcheck.plan.labels import functions_read_labels, label_columns
from modelcheck.plan.needs import refuse_own_baseline
from modelcheck.plan.work import Work
from modelcheck.progress import step
from modelcheck.results import SuiteReport
from modelcheck.rules.suite import Suite
from modelcheck.tables.table import Need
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


def _pictures(data: Work) -> list[Picture]:
    from modelcheck.measure.pictures import pictures

    asked = [
        (data.suite.rules[number], question)
        for number, one in data.asked.items()
        for question in one.questions.values()
    ]
    with step(f"Drawing the pictures of {data.suite.name}"):
        return pictures(asked, data.passes, data.labels)


def measure(suite: Suite, now: datetime, everything: bool = False) -> Measured:
    """With `everything`, the columns that no rule needs are read too."""
    data = Work.of_data(suite, now, everything)
    reference = data.of_reference()
    works = [data, reference] if reference else [data]
    readings = list(data.readings.values())
    for reading in readings:
        with at(reading.rule.place):
            refuse_own_baseline(reading)

    with step(f"Reading the tables of {suite.name}"):
        names = ", ".join(work.table.origins[0].name for work in works)

    with step(f"Measuring {suite.name}"):
        of_labels = functions_read_labels(readings, data.table, data.parts)
        columns = label_columns(suite, readings, of_labels)
        with at(names):
            spellings: dict[Need, set[str]] = {}
            for work in works:
                for need, texts in work.survey(columns).spellings.items():
                    spellings[need] = spellings.get(need, set()) | texts
            labels = settle(columns, spellings, suite.positive) if columns else None
        if reference:
            reference.measure(labels, of_labels, None)
        data.measure(labels, of_labels, reference)
    return Measured(data, reference, labels)
