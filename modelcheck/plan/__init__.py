"""The first stage: what each rule needs read. It looks at no row."""

from modelcheck.plan.columns import LABEL, ColumnUse, Model
from modelcheck.plan.for_each import columns_for_each, for_column
from modelcheck.plan.refusals import refuse_unsound
from modelcheck.plan.rule_plan import PAST_SPANS, RulePlan

__all__ = [
    "LABEL",
    "PAST_SPANS",
    "ColumnUse",
    "Model",
    "RulePlan",
    "columns_for_each",
    "for_column",
    "refuse_unsound",
]
