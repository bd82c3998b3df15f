"""The one way to read a column that the evidence of all its parts allows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import polars as pl

from modelcheck.errors import counted
from modelcheck.tables.cells.evidence import Evidence, Fact, Facts
from modelcheck.tables.cells.lists import LIST, POSITIONS
from modelcheck.tables.cells.options import ParseOptions
from modelcheck.tables.cells.text import is_plain, is_text
from modelcheck.tables.cells.times import INSTANT, Order
from modelcheck.tables.table import Kind

_WIDE_INTEGERS = (pl.UInt64, pl.Int128, pl.UInt128)


@dataclass(frozen=True)
class Reading:
    """What a column turned out to be, and how each of its files spells that."""

    kind: Kind
    dtype: pl.DataType | None  # None leaves each part in the type that it has.
    decimal_commas: frozenset[int] = frozenset()  # The files whose decimal mark is a comma.
    orders: Mapping[int, Order] = field(default_factory=dict)
    width: int | None = None  # Of a matrix.


class BadCell(Exception):
    """A cell, or with None the whole column, that cannot be read. The caller finds its place."""

    def __init__(self, cell: str | None, problem: str, file: int = 0) -> None:
        self.cell, self.problem, self.file = cell, problem, file


def stored_types(evidence: Evidence) -> set[pl.DataType]:
    """The types of the parts that hold a value."""
    return {fact for facts in evidence.values() for fact in facts if isinstance(fact, pl.DataType)}


def decide(evidence: Evidence, options: ParseOptions, has_commas: Callable[[int], bool]) -> Reading:
    """The reading, or else `BadCell`. `has_commas` tells if a file has decimal commas elsewhere."""
    kind, dtypes = options.kind, stored_types(evidence)
    for file, facts in evidence.items():
        if "broken JSON" in facts and not options.has_contract:
            problem = (
                "is not valid JSON. Correct it, or leave the cell empty. "
                "To count such cells as missing, list the field in the `contract`"
            )
            raise BadCell(facts["broken JSON"].first, problem, file)
    if kind == "stored":
        return Reading(kind, None)
    if kind == "list":
        return _as_list(evidence, dtypes)
    if nested := sorted(str(dtype) for dtype in dtypes if not is_plain(dtype)):
        if kind == "number" and (matrix := _as_matrix(evidence, dtypes)):
            return matrix
        if not options.lenient or kind == "key":
            raise BadCell(None, f"holds {nested[0]}, not one value in each row")
    if kind == "natural":
        kind = _natural_kind(evidence, dtypes, options)
    if kind == "number":
        marks = {
            file: _decimal_mark(evidence[file], file, options, has_commas) for file in evidence
        }
        commas = frozenset(file for file, mark in marks.items() if mark == ",")
        return Reading(kind, _float_type(dtypes), decimal_commas=commas)
    if kind == "time":
        orders = {file: _order(facts, file, options) for file, facts in evidence.items()}
        return Reading(kind, INSTANT, orders=orders)
    return Reading(kind, _key_type(dtypes) if kind == "key" else pl.String())


def _count(facts: Facts, fact: Fact) -> int:
    return facts[fact].cells if fact in facts else 0


def total(evidence: Evidence, fact: Fact) -> int:
    """How many cells of all files show the fact."""
    return sum(_count(facts, fact) for facts in evidence.values())


def _natural_kind(evidence: Evidence, dtypes: set[pl.DataType], options: ParseOptions) -> Kind:
    if any(dtype in (pl.Categorical, pl.Enum) for dtype in dtypes):
        return "key"
    values, padded = total(evidence, "filled"), total(evidence, "leading zero")
    strays = total(evidence, "no number") + sum(
        _count(facts, f"not {_likelier_mark(facts, file, options)}")
        for file, facts in evidence.items()
    )
    if 10 * strays <= values:
        has_fractions = any(total(evidence, fact) for fact in ("not .", "not ,", "two ways"))
        # One cell such as 007 among many numbers is a stray, and does not make them codes.
        are_codes = padded and (10 * padded > values or (padded > 1 and not has_fractions))
        return "key" if are_codes else "number"
    return "time" if 10 * total(evidence, "no time") <= values else "key"


def _float_type(dtypes: set[pl.DataType]) -> pl.DataType:
    is_narrow = len(dtypes) == 1 and dtypes <= {pl.Float32(), pl.Float16()}
    return next(iter(dtypes)) if is_narrow else pl.Float64()


def _outnumbered(facts: Facts, mark: str) -> bool:
    """Whether only a few strays say that `mark` separates thousands in all the cells in doubt."""
    strays = _count(facts, f"not {mark}")
    return f"thousands {mark}" not in facts and 9 * strays <= _count(facts, "two ways")


def _likelier_mark(facts: Facts, file: int, options: ParseOptions) -> str:
    if options.decimal or options.dot_is_certain(file):
        return options.decimal or "."
    if "comma" not in facts and _outnumbered(facts, "."):
        return "."
    return "," if _count(facts, "not .") > _count(facts, "not ,") else "."


def _decimal_mark(
    facts: Facts, file: int, options: ParseOptions, has_commas: Callable[[int], bool]
) -> str:
    mark = _likelier_mark(facts, file, options)
    if "no number" in facts and not options.lenient:
        problem = "is not a number. Correct it, leave the cell empty, or list it under `missing`"
        raise BadCell(facts["no number"].first, problem, file)
    if f"not {mark}" in facts and not options.lenient:
        problem = (
            f"is not a number where the decimal mark is {mark!r}. "
            "Write the column one way, and name its mark with `decimal`"
        )
        raise BadCell(facts[f"not {mark}"].first, problem, file)
    if "two ways" not in facts or options.decimal or mark == ",":
        return mark
    if "comma" in facts:
        in_doubt = "not ," not in facts or (
            _outnumbered(facts, ",") and not options.dot_is_certain(file)
        )
    else:  # On its own 1.234 is what nearly everyone means by it, but not beside a column of 0,5.
        in_doubt = "not ," not in facts and not options.dot_is_certain(file) and has_commas(file)
    if in_doubt:
        problem = 'could be read two ways. Give the source `decimal: "."` or `decimal: ","`'
        raise BadCell(facts.get("comma", facts["two ways"]).first, problem, file)
    return mark


def _order(facts: Facts, file: int, options: ParseOptions) -> Order:
    if "no time" in facts and not options.lenient:
        problem = "is not an ISO 8601 time. Give its `time_format`: strftime's, epoch_s or epoch_ms"
        if options.time_format:
            problem = f"does not fit `time_format: {options.time_format}`"
            if "%Z" in options.time_format:
                problem += ", where %Z is UTC, GMT or an offset. Give another zone as `timezone`"
        raise BadCell(facts["no time"].first, problem, file)
    month_first, day_first = _count(facts, "not day first"), _count(facts, "not month first")
    if month_first and day_first and not (options.lenient and month_first != day_first):
        problem = (
            f"has the month first, but {facts['not month first'].first!r} has the day first. "
            "Write the column one way, and give its `time_format`"
        )
        raise BadCell(facts["not day first"].first, problem, file)
    # A few cells that show the order may be strays, if many more would fit either.
    shown = max(month_first, day_first)
    if "two days" in facts and 9 * shown**2 <= _count(facts, "two days"):
        few = f", and only {counted(shown, 'cell')} can show which" if shown else ""
        problem = (
            f"could have the day or the month first{few}. "
            "Give its `time_format`, such as '%d/%m/%Y'"
        )
        raise BadCell(facts["two days"].first, problem, file)
    return "month first" if month_first > day_first else "day first"


def _key_type(dtypes: set[pl.DataType]) -> pl.DataType:
    """The stored type if it is a cheap one that all parts share, else text."""
    if len(dtypes) == 1:
        (dtype,) = dtypes
        if dtype.is_integer() or dtype in (pl.Boolean, pl.Float32, pl.Float64) or is_text(dtype):
            return dtype
    if dtypes and all(dtype.is_integer() and dtype not in _WIDE_INTEGERS for dtype in dtypes):
        return pl.Int64()
    return pl.String()


def _width(evidence: Evidence) -> int | None:
    """The length that all the lists share, if they do."""
    widths = {fact for facts in evidence.values() for fact in facts if isinstance(fact, int)}
    return widths.pop() if len(widths) == 1 else None


def _item_type(dtype: pl.DataType) -> pl.DataType:
    return dtype.inner if isinstance(dtype, pl.List | pl.Array) else dtype  # type: ignore[return-value]


def _as_matrix(evidence: Evidence, dtypes: set[pl.DataType]) -> Reading | None:
    items, width = set(map(_item_type, dtypes)), _width(evidence)
    if not width or any(dtype not in (pl.List, pl.Array) for dtype in dtypes):
        return None
    if not all(item.is_numeric() or item == pl.Boolean for item in items):
        return None
    return Reading("number", pl.Array(_float_type(items), width), width=width)


def _as_list(evidence: Evidence, dtypes: set[pl.DataType]) -> Reading:
    if nested := sorted(str(dtype) for dtype in dtypes if not is_plain(_item_type(dtype))):
        raise BadCell(None, f"holds {nested[0]}, not a list of labels in each row")
    if not total(evidence, "list"):
        return Reading("key", None)
    if total(evidence, "no list"):
        return Reading("text", LIST)
    # As sets of labels, [0, 1] and [1, 0] would be equal, so such rows are those of a matrix.
    width = None if total(evidence, "not 0/1") else _width(evidence)
    is_matrix = width and (width > 1 or all(dtype == pl.Array for dtype in dtypes))
    return Reading("list", POSITIONS, width=width) if is_matrix else Reading("list", LIST)
