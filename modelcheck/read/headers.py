"""The headers that `for_each` is matched against, and that `derive` must fit."""

from collections.abc import Sequence
from functools import cache

from modelcheck.errors import Inconclusive, ModelcheckError, at
from modelcheck.plan import RulePlan, columns_for_each, for_column
from modelcheck.read.requests import RuleTables
from modelcheck.tables.header import folded
from modelcheck.tables.load import columns_of


def expanded(plans: Sequence[RulePlan]) -> list[list[tuple[RulePlan, ModelcheckError | None]]]:
    """For each rule, its plans: one, or one for each column of its `for_each`.

    With each comes the reason why it cannot be checked, if that is known already.
    """
    suite = plans[0].suite
    derived = [name for name, _ in suite.derive]
    names = [name for plan in plans if plan.rule.for_each for name in plan.rule.for_each.patterns]

    @cache
    def header(role: str) -> list[str]:
        return [*columns_of(getattr(suite, role), names, role), *derived]

    def of_rule(plan: RulePlan) -> list[tuple[RulePlan, ModelcheckError | None]]:
        if not plan.rule.for_each:
            return [(plan, None)]
        roles = ["data", "reference"] if plan.uses_reference else ["data"]
        try:
            headers = {role: header(role) for role in roles}
            with at(plan.rule.place):
                every = [name for role in roles for name in headers[role]]
                columns = columns_for_each(plan.rule.for_each, every)
        except ModelcheckError as error:
            return [(plan, error)]
        known = {role: set(map(folded, headers[role])) for role in roles}

        def doubt(column: str) -> ModelcheckError | None:
            having = [role for role in roles if folded(column) in known[role]]
            is_alone = len(having) == 1 < len(roles)
            return Inconclusive(f"only `{having[0]}` has this column") if is_alone else None

        return [(for_column(plan, column), doubt(column)) for column in columns]

    return [of_rule(plan) for plan in plans]


def unread_faults(tables: RuleTables) -> list[str]:
    """What is wrong with derived columns, though no rule has met it."""
    suite, data = tables.plan.suite, tables.data
    if not suite.derive:
        return []
    from modelcheck.tables.expressions.unread import derive_faults

    given = (suite.data, suite.targets, suite.baseline and suite.baseline.data, suite.reference)
    sources = [source for source in given if source]
    try:
        return list(derive_faults(data.request, data.table.header, sources, suite.columns.ids))
    except ModelcheckError as error:
        return [str(error)]
