"""The metrics behind a contract's rules. A check cannot name them."""

from dataclasses import replace
from math import inf
from typing import get_args

from modelcheck.metrics.declaration import Metric
from modelcheck.metrics.tallies import Sums
from modelcheck.tables.contract import ContractKey

BREACHES = Metric(
    "breaches",
    "The number of rows that break this key of the contract.",
    "each row counts once, whatever its weight",
    Sums({"total": lambda column: column}),
    lambda total: total,
    better="lower",
    family="Data",
    bounds=(0, inf),
    interval=False,
    describes_data=True,
)
BY_KEY: dict[ContractKey, Metric] = dict.fromkeys(get_args(ContractKey), BREACHES) | {
    "extra_columns": replace(
        BREACHES, name="extra_columns", meaning="The number of columns that the contract lacks."
    )
}
