"""How a suite's two tables are read: its data, with what is joined to it, and its reference."""

from modelcheck.plan.needs import Model
from modelcheck.rules.suite import Suite
from modelcheck.tables.load import load
from modelcheck.tables.table import Request, Table


def read_data(suite: Suite, request: Request) -> Table:
    assert suite.data
    columns = suite.columns
    compares = any(rule.check.anchor == "baseline" for rule in suite.rules)
    scores = Model(columns.prediction, columns.score, None).score_needs
    return load(
        suite.data,
        request,
        targets=suite.targets,
        baseline=suite.baseline.data if suite.baseline and compares else None,
        id=columns.id,
        target=columns.target,
        outputs=[columns.prediction, *(need.name for need in scores)],
    )


def read_reference(suite: Suite, request: Request) -> Table:
    assert suite.reference
    return load(suite.reference, request, role="reference")
