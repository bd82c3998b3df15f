"""The metrics behind a contract's rules. A check cannot name them."""

from functools import partial
from math import inf
from typing import get_args

from modelcheck.metrics.declaration import Metric, Param
from modelcheck.metrics.families.data import TOTAL
from modelcheck.tables.contract import ContractKey
from modelcheck.tallies import Distinct, Sums

_counted = partial(
    Metric,
    name="breaches",
    meaning="The number of rows that break this key of the contract.",
    definition="each row counts once, whatever its weight",
    better="lower",
    family="Data",
    bounds=(0, inf),
    interval=False,
    describes_data=True,
)
_PRESENCE = partial(Param, kind="column", reads="presence")

# The plan gives each parameter the contract's column, and the survey gives `columns`: how many are
# absent, or extra.
BY_KEY: dict[ContractKey, Metric] = {
    **dict.fromkeys(
        get_args(ContractKey),
        _counted(
            tally=TOTAL,
            formula=lambda total: total,
            params=(Param("column", "column", reads="condition"),),
        ),
    ),
    "missing": _counted(
        tally=TOTAL, formula=lambda total, weight: weight - total, params=(_PRESENCE("column"),)
    ),
    "unique": _counted(
        tally=Distinct(),
        formula=lambda distinct, weight: weight - distinct,
        params=(Param("column", "column", reads="fingerprint"), _PRESENCE("present")),
    ),
    "present": _counted(
        tally=Sums(), formula=lambda weight, columns: weight * columns, is_of_the_whole=True
    ),
    "extra_columns": _counted(
        name="extra_columns",
        meaning="The number of columns that the contract does not list.",
        tally=Sums(),
        formula=lambda weight, columns: 0 * weight + columns,
        is_of_the_whole=True,
    ),
}
