"""`for_each`: one rule becomes a plan for each of many columns."""

from collections.abc import Collection
from dataclasses import replace
from fnmatch import fnmatchcase
from glob import has_magic

from modelcheck.errors import ModelcheckError, some
from modelcheck.plan.conditions import with_column
from modelcheck.plan.rule_plan import RulePlan
from modelcheck.rules.suite import ForEach
from modelcheck.tables.header import folded
from modelcheck.tallies import Argument


def columns_for_each(wanted: ForEach, header: Collection[str]) -> list[str]:
    """The columns that the patterns match. A plain name may be a nested field, so it stays."""
    names = {folded(name): name.strip() for name in header if name.strip()}

    def matching(pattern: str) -> list[str]:
        if folded(pattern) in names or not has_magic(pattern):
            return [names.get(folded(pattern), pattern)]
        return [name for key, name in names.items() if fnmatchcase(key, folded(pattern))]

    for pattern in wanted.patterns:
        if not matching(pattern):
            raise ModelcheckError(
                f"`for_each` has {pattern!r}, which matches no column. "
                f"The columns are {some(names.values(), 40)}."
            )
    excluded = {name for pattern in wanted.excluded for name in matching(pattern)}
    every = dict.fromkeys(name for pattern in wanted.patterns for name in matching(pattern))
    if not (columns := [name for name in every if name not in excluded]):
        raise ModelcheckError("`except` leaves none of the columns of `for_each`.")
    return columns


def for_column(plan: RulePlan, column: str) -> RulePlan:
    """The plan with the column in place of `each`."""
    check = plan.rule.check
    kinds = {param.name: param.kind for param in plan.column_params}

    def filled(name: str, value: Argument) -> Argument:
        if kinds.get(name) == "condition":
            return with_column(str(value), column)
        if isinstance(value, tuple):
            return tuple(column if item == "each" else item for item in value)
        return column if name in kinds and value == "each" else value

    arguments = tuple((name, filled(name, value)) for name, value in check.arguments)
    return replace(plan, column=column, check=replace(check, arguments=arguments))
