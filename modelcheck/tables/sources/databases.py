"""What differs between databases: the address, staying read-only, and how each type travels.

A query's columns are known by position, as c0, c1 and so on, so no name is ever put into SQL.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

import adbc_driver_postgresql
import adbc_driver_sqlite
import polars as pl
from adbc_driver_manager import AdbcDatabase

from modelcheck.tables.cells.text import EXACT_IN_FLOAT, as_text

CONNECT_SECONDS = 10

Fetch = Callable[[str], Iterator[pl.DataFrame]]
Names = tuple[str, ...]


@dataclass(frozen=True)
class Transfer:
    """How one column travels: what is selected for it, and how that becomes the column."""

    select: Sequence[str]
    receive: Callable[..., pl.Series] = lambda values: values


@dataclass(frozen=True)
class Database:
    dialect: str  # as sqlglot calls it
    open: Callable[[str, Path], AdbcDatabase]  # from the URL after its `://`, and a folder
    options: Mapping[str, str]
    read_only: Sequence[str]  # statements to start with
    describe: Callable[[Fetch, str], tuple[Names, Names]]  # a query's columns, and their types
    transfer: Callable[[str, str, bool], Transfer]  # a column, its type, and if it is just a number
    rows: Callable[[Fetch, str, int, Sequence[str]], Iterator[pl.DataFrame]]


def _positions(width: int) -> str:
    return ", ".join(f"c{place}" for place in range(width))


# PostgreSQL

_AS_THEY_ARE = {
    *("boolean", "smallint", "integer", "bigint", "real", "double precision"),
    *("text", "character varying"),
}
# A user, a password that is not a port followed by options, and the host with all that follows it.
_LOGIN = re.compile(r"([^:/]*):(?!\d*(?:/[^@]*)?\?\w+=)(.*?)@([^@?]*(?:\?\w+=.*)?)")
_TIMES = {"date", "timestamp without time zone", "timestamp with time zone"}


def libpq_url(address: str) -> str:
    """With the password escaped: the end of one with @ or / would be taken for a host."""
    if found := _LOGIN.fullmatch(address):
        user, password, rest = found.groups()
        user, password = (quote(unquote_to_bytes(one), safe="") for one in (user, password))
        address = f"{user}:{password}@{rest}"
    if "connect_timeout=" not in address:
        address += f"{'&' if '?' in address else '?'}connect_timeout={CONNECT_SECONDS}"
    return f"postgresql://{address}"


def _describe_postgresql(fetch: Fetch, query: str) -> tuple[Names, Names]:
    # A row as JSON keeps names that occur twice. COALESCE turns a domain into its base type.
    nothing = f"(SELECT) AS one LEFT JOIN (SELECT * FROM ({query}\n) AS q LIMIT 0) AS q"
    keys = f"SELECT json_object_keys(row_to_json(r.*)) FROM (SELECT q.* FROM {nothing} ON true) r"
    header = tuple(pl.concat(fetch(keys)).to_series())
    types = ", ".join(f"pg_typeof(COALESCE(c{n}, NULL))::text AS c{n}" for n in range(len(header)))
    found = pl.concat(fetch(f"SELECT {types} FROM {nothing}({_positions(len(header))}) ON true"))
    return header, found.row(0)


def _transfer_postgresql(column: str, type: str, is_number: bool) -> Transfer:
    if type in _AS_THEY_ARE:
        return Transfer([column])
    if type in _TIMES:  # 'infinity' is no time, and would arrive as some far day
        return Transfer([f"CASE WHEN isfinite({column}) THEN {column} END"])
    if type in ("numeric", "money"):
        return Transfer([f"{column}::numeric::text"], _as_floats if is_number else _as_digits)
    if type == "interval":
        return Transfer([f"extract(epoch FROM {column})::float8"])
    return Transfer([f"{column}::text"])  # uuid, enums and the like, which would arrive as bytes


def _as_floats(text: pl.Series) -> pl.Series:
    return text.cast(pl.Float64)


def _as_digits(text: pl.Series) -> pl.Series:
    """Text, since an id may have more digits than a float. 1.50 is the number 1.5."""
    return text.str.replace(r"(\.\d*?)0+$", "${1}").str.strip_suffix(".").replace("NaN", None)


def _rows_postgresql(
    fetch: Fetch, query: str, width: int, selected: Sequence[str]
) -> Iterator[pl.DataFrame]:
    return fetch(f"SELECT {_named(selected)} FROM ({query}\n) AS q({_positions(width)})")


def _named(selected: Sequence[str]) -> str:
    return ", ".join(f"{one} AS s{place}" for place, one in enumerate(selected or ["0"]))


POSTGRESQL = Database(
    "postgres",
    lambda address, _: adbc_driver_postgresql.connect(libpq_url(address)),
    {"adbc.postgresql.batch_size_hint_bytes": str(1 << 22)},
    ["BEGIN READ ONLY"],
    _describe_postgresql,
    _transfer_postgresql,
    _rows_postgresql,
)


# SQLite


def _open_sqlite(address: str, base: Path) -> AdbcDatabase:
    """As in SQLAlchemy, `sqlite:///name` is relative, and a fourth slash starts a full path."""
    path = base / Path(address.partition("?")[0].removeprefix("/")).expanduser()
    if not path.is_file():
        raise FileNotFoundError(
            "there is no such file. Write sqlite:///relative.db or sqlite:////full/path.db."
        )
    return adbc_driver_sqlite.connect(f"{path.absolute().as_uri()}?mode=ro")


def _describe_sqlite(fetch: Fetch, query: str) -> tuple[Names, Names]:
    names = pl.concat(fetch(f"SELECT * FROM ({query}\n) LIMIT 0")).columns
    # SQLite calls a second `y` `y:1`, which would hide that the rule could mean either.
    firsts = [re.sub(r":\d+$", "", name) for name in names]
    header = tuple(a if a in names else b for a, b in zip(firsts, names, strict=True))
    return header, ("any",) * len(header)


def _transfer_sqlite(column: str, *_: object) -> Transfer:
    """Each cell has a type of its own, and the driver would force them all into the first rows'."""
    return Transfer(
        [
            f"CASE typeof({column}) WHEN 'integer' THEN {column} END",
            f"CASE typeof({column}) WHEN 'real' THEN {column} END",
            f"CASE typeof({column}) WHEN 'text' THEN {column} WHEN 'blob' THEN quote({column}) END",
        ],
        _as_one_type,
    )


def _as_one_type(whole: pl.Series, real: pl.Series, text: pl.Series) -> pl.Series:
    used = [cells for cells in (whole, real, text) if cells.null_count() < len(cells)]
    if len(used) < 2:
        return used[0] if used else whole
    if text.null_count() == len(text) and whole.is_between(-EXACT_IN_FLOAT, EXACT_IN_FLOAT).all():
        return real.fill_null(whole.cast(pl.Float64))
    return text.fill_null(as_text(whole)).fill_null(as_text(real))


def _rows_sqlite(
    fetch: Fetch, query: str, width: int, selected: Sequence[str]
) -> Iterator[pl.DataFrame]:
    """A first row shows the driver each type. The OFFSET has each cell worked out only once."""
    examples = ["0", "0.0", "''"] * (len(selected) // 3)
    frames = fetch(
        f"WITH modelcheck_rows({_positions(width)}) AS ({query}\n) "
        f"SELECT {_named(examples)} UNION ALL "
        f"SELECT {_named(selected)} FROM (SELECT * FROM modelcheck_rows LIMIT -1 OFFSET 0)"
    )
    filled = (frame for frame in frames if frame.height)
    yield next(filled).slice(1)
    yield from filled


SQLITE = Database(
    "sqlite",
    _open_sqlite,
    {"adbc.sqlite.query.batch_rows": str(1 << 16)},
    [f"PRAGMA busy_timeout = {CONNECT_SECONDS * 1000}", "PRAGMA query_only = ON"],
    _describe_sqlite,
    _transfer_sqlite,
    _rows_sqlite,
)

DATABASES = {"postgresql": POSTGRESQL, "postgres": POSTGRESQL, "sqlite": SQLITE}
