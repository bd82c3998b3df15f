"""Numbers as people write them."""

import polars as pl

from modelcheck.tables.cells.text import TRUTH_WORDS, computed, filled

_CELL = pl.first()
_SPACES = " \u00a0\u202f\u2009'\u2019"  # thousands separators that can be nothing else
_WORDS = "|".join(["inf", "infinity", "nan", *TRUTH_WORDS])
_MAY_BE_NUMBER = rf"(?i)^([0-9.,e%+\-\u2212\s{_SPACES}]|{_WORDS})+$"


def proofs(text: pl.Series, mark: str) -> pl.Series:
    """Those of the first cells in which this mark cannot be a thousands separator."""
    first = text.head(64)
    return first.filter(first.str.contains(rf"^-?(0[{mark}]\d+|\d+[{mark}](\d\d?|\d{{4,}}))$"))


def plain_numbers(text: pl.Series, words: frozenset[str]) -> pl.Series | None:
    """The quick case: every cell is missing, or a number as a program writes it."""
    for cells in (text.head(64), text):
        numbers = cells.cast(pl.Float64, strict=False)
        unread = numbers.null_count() > cells.null_count()
        if unread and filled(cells.filter(numbers.is_null()).unique(), words).count():
            return None
    return numbers


def may_hold_numbers(values: pl.Series) -> bool:
    """Whether this is text with some cell that looks like a number. Words are ruled out quickly."""
    return values.dtype == pl.String and values.str.contains(_MAY_BE_NUMBER).any()


def _swapped(text: pl.Series) -> pl.Series:
    if text.str.contains(".", literal=True).any():
        return text.str.replace_many({".": ",", ",": "."})
    return text.str.replace_all(",", ".", literal=True)


def read_numbers(text: pl.Series, decimal: str) -> pl.Series:
    """Float64, with null for a cell that is missing or is no number under this decimal mark."""
    swapped = text if decimal == "." else _swapped(text)
    numbers = swapped.cast(pl.Float64, strict=False)
    rest = (numbers.is_null() & text.is_not_null()).arg_true()
    rest = rest.filter(swapped.gather(rest).str.contains(_MAY_BE_NUMBER))
    return numbers.scatter(rest, _dressed_numbers(swapped.gather(rest))) if len(rest) else numbers


def _dressed_numbers(text: pl.Series) -> pl.Series:
    """Those with spaces, thousands separators, a percent or a true minus sign; and booleans."""
    text = text.str.strip_chars().str.replace("\u2212", "-", literal=True).str.to_lowercase()
    digits = _CELL.str.strip_suffix("%").str.strip_chars_end()
    groups = rf"[1-9]\d{{0,2}}((,\d{{3}})+|([{_SPACES}]\d{{3}})+)|[1-9]\d?(,\d\d)+,\d{{3}}"
    bare = (
        pl.when(digits.str.contains(rf"^[+-]?({groups})(\.\d*)?$"))
        .then(digits.str.replace_all(f"[,{_SPACES}]", ""))
        .otherwise(digits)
    )
    # Moving the point in the text gives the very float that the fraction would have given.
    percent = (bare + "e-2").cast(pl.Float64, strict=False)
    number = pl.when(_CELL.str.ends_with("%")).then(percent)
    return computed(
        text,
        pl.coalesce(
            number.otherwise(bare.cast(pl.Float64, strict=False)),
            _CELL.replace_strict(TRUTH_WORDS, default=None, return_dtype=pl.Float64),
        ),
    )


def proven_mark(text: pl.Series) -> tuple[str, str] | None:
    """The quick case: the decimal mark of text that holds only bare numbers, and a proof of it."""
    for mark in ".,":
        shape = rf"^-?[0-9]+([{mark}][0-9]+)?([eE][+-]?[0-9]+)?$"
        if len(proof := proofs(text, mark)) and text.str.contains(shape).all():
            return mark, proof[0]
    return None


def number_facts(cells: pl.Series) -> dict[str, pl.Series]:
    """Which of these cells, none of them missing, show each fact about their column.

    `not .` and `not ,`: the cell is a number only under the other decimal mark. `no number`: it is
    one under neither. `two ways`: it is one under both, and not the same one. `thousands .` and
    `thousands ,`: that mark can only separate thousands in it. `comma`: it holds a comma that may.
    """
    dot = read_numbers(cells, ".")
    has_dot, has_comma = (cells.str.contains(mark, literal=True) for mark in ".,")
    comma = read_numbers(cells, ",") if (has_dot | has_comma).any() else dot
    only_dot, only_comma = dot.is_not_null() & comma.is_null(), comma.is_not_null() & dot.is_null()
    return {
        "no number": dot.is_null() & comma.is_null(),
        "not .": only_comma,
        "not ,": only_dot,
        "thousands .": only_comma & has_dot,
        "thousands ,": only_dot & has_comma,
        "two ways": dot != comma,
        "comma": dot.is_not_null() & has_comma,
        "leading zero": cells.str.contains("^0[0-9]+$"),
    }
