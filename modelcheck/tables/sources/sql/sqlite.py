"""SQLite, through its ADBC driver."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import adbc_driver_sqlite
import polars as pl

from modelcheck.tables.cells.text import EXACT_IN_FLOAT, as_text
from modelcheck.tables.raw import Spans
from modelcheck.tables.sources.narrowing import condition, ranges
from modelcheck.tables.sources.sql.adbc import Adbc
from modelcheck.tables.sources.sql.database import (
    CONNECT_SECONDS,
    Column,
    Transfer,
    aliases,
    database_file,
    named,
)


class SQLite(Adbc):
    """A file that is opened for reading only, and so is never created."""

    dialect = "sqlite"
    timeless = True

    def __init__(self, url: str, base: Path) -> None:
        super().__init__(
            adbc_driver_sqlite.connect(f"{database_file(url, base).as_uri()}?mode=ro"),
            {"adbc.sqlite.query.batch_rows": str(1 << 16)},
            [f"PRAGMA busy_timeout = {CONNECT_SECONDS * 1000}", "PRAGMA query_only = ON"],
        )

    def describe(self, query: str) -> list[Column]:
        names = pl.concat(self.fetch(f"SELECT * FROM ({query}\n) LIMIT 0")).columns
        # SQLite calls a second `y` `y:1`, which would hide that the rule could mean either.
        firsts = [re.sub(r":\d+$", "", name) for name in names]
        header = (
            first if first in names else name for first, name in zip(firsts, names, strict=True)
        )
        return [Column(place, name, "any") for place, name in enumerate(header)]

    def transfer(self, column: Column, is_number: bool) -> Transfer:
        """Each cell has a type of its own, and the driver would force all into the first rows'."""
        sql = column.alias
        return Transfer(
            [
                f"CASE typeof({sql}) WHEN 'integer' THEN {sql} END",
                f"CASE typeof({sql}) WHEN 'real' THEN {sql} END",
                f"CASE typeof({sql}) WHEN 'text' THEN {sql} WHEN 'blob' THEN quote({sql}) END",
            ],
            _as_one_type,
        )

    def within(self, query: str, time: Column, spans: Spans) -> str | None:
        """Only text that starts with a real day is left out, so a bad cell is still seen."""
        day = f"substr({time.alias}, 1, 10)"
        near = condition(day, ranges(spans, "day"), lambda bound: f"'{bound}'")
        return f"{near} OR date({day}, '+0 days') IS NOT {day}"

    def rows(
        self, query: str, width: int, selected: Sequence[str], where: str | None
    ) -> Iterator[pl.DataFrame]:
        """A first row shows the driver each type. The OFFSET has each cell worked out only once."""
        examples = ["0", "0.0", "''"] * (len(selected) // 3)
        chosen = f"SELECT * FROM modelcheck_rows WHERE {where or '1'} LIMIT -1 OFFSET 0"
        frames = self.fetch(
            f"WITH modelcheck_rows({aliases(width)}) AS ({query}\n) "
            f"SELECT {named(examples)} UNION ALL SELECT {named(selected)} FROM ({chosen})"
        )
        filled = (frame for frame in frames if frame.height)
        yield next(filled).slice(1)
        yield from filled

    def count(self, query: str, width: int) -> int:
        return int(pl.concat(self.fetch(f"SELECT count(*) FROM ({query}\n)")).item())


def _as_one_type(whole: pl.Series, real: pl.Series, text: pl.Series) -> pl.Series:
    used = [cells for cells in (whole, real, text) if cells.null_count() < len(cells)]
    if len(used) < 2:
        return used[0] if used else whole
    if text.null_count() == len(text) and whole.is_between(-EXACT_IN_FLOAT, EXACT_IN_FLOAT).all():
        return real.fill_null(whole.cast(pl.Float64))
    return text.fill_null(as_text(whole)).fill_null(as_text(real))
