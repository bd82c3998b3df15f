"""`where`: a SQL condition on one row of the table."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from modelcheck.errors import ModelcheckError
from modelcheck.tables.table import Kind, Need


@dataclass(frozen=True)
class Condition:
    text: str
    needs: frozenset[Need]

    def evaluate(self, part: pl.DataFrame, kinds: Mapping[Need, Kind], timezone: str) -> pl.Series:
        """For each row true, false, or null where SQL says NULL."""
        from modelcheck.tables.expressions.translate import translated

        own = frozenset((need, kinds[need]) for need in self.needs)
        flagged = frozenset(need for need in self.needs if need.unknown in part)
        try:
            expression = translated(self.text, own, flagged, timezone)
            answer = part.with_columns(expression.alias("where")).get_column("where")
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, ModelcheckError) as error:
            cause = str(error).splitlines()[0][:300]
            raise ModelcheckError(f"`where: {self.text[:200]}`: {cause}") from None
        return answer.rechunk()


def parse_condition(text: str) -> Condition:
    """Check a condition without any data, and find how it reads each column."""
    from modelcheck.tables.expressions.translate import needs_of  # the SQL parser is slow to import

    try:
        return Condition(text, needs_of(text))
    except ModelcheckError as error:
        raise ModelcheckError(f"`where: {text[:200]}`: {error}") from None
