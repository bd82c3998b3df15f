"""Numbers as people write them."""

from collections.abc import Iterator

import polars as pl

from modelcheck.tables.cells.text import TRUTH_WORDS, computed, filled

_CELL = pl.first()
_SPACES = " \u00a0\u202f\u2009'\u2019"  # thousands separators that can be nothing else


def proofs(text: pl.Series, mark: str) -> pl.Series:
    """Those of the first cells in which this mark cannot be a thousands separator."""
    first = text.head(64)
    return first.filter(first.str.contains(rf"^-?(0[{mark}]\d+|\d+[{mark}](\d\d?|\d{{4,}}))$"))


def plain_numbers(text: pl.Series) -> pl.Series | None:
    """The quick case: every cell is missing, or a number as a program writes it."""
    for cells in (text.head(64), text):
        numbers = cells.cast(pl.Float64, strict=False)
        unread = numbers.null_count() > cells.null_count()
        if unread and filled(cells.filter(numbers.is_null()).unique()).is_not_null().any():
            return None
    return numbers


def _swapped(text: pl.Series) -> pl.Series:
    if text.str.contains(".", literal=True).any():
        return text.str.replace_many({".": ",", ",": "."})
    return text.str.replace_all(",", ".", literal=True)


def read_numbers(text: pl.Series, decimal: str) -> pl.Series:
    """Float64, with null for a cell that is missing or is no number under this decimal mark."""
    swapped = text if decimal == "." else _swapped(text)
    numbers = swapped.cast(pl.Float64, strict=False)
    rest = (numbers.is_null() & text.is_not_null()).arg_true()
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


def number_evidence(text: pl.Series) -> Iterator[tuple[str, str]]:
    """What some cells say about their column, each fact with a cell that shows it.

    `not .` and `not ,`: a cell is no number under that decimal mark. `no number`: under neither.
    `two ways`: it is a number under both, and not the same one.
    """
    for mark, other in (".,", ",."):
        proof = proofs(text, mark)
        if (
            len(proof)
            and text.str.contains(rf"^-?[0-9]+([{mark}][0-9]+)?([eE][+-]?[0-9]+)?$").all()
        ):
            yield f"not {other}", proof[0]
            return
    first = filled(text.head(64)).drop_nulls()
    for cells in (first, text.drop_nulls()):  # a column of words gives itself away at once
        dot = read_numbers(cells, ".")
        comma = read_numbers(cells, ",") if cells.str.contains("[.,]").any() else dot
        neither = filled(cells.filter(dot.is_null() & comma.is_null())).drop_nulls()
        if len(neither):
            yield "no number", neither[0]
            return
    facts = {
        "not .": dot.is_null() & comma.is_not_null(),
        "not ,": comma.is_null() & dot.is_not_null(),
        "two ways": dot != comma,
        "comma": dot.is_not_null() & cells.str.contains(",", literal=True),
    }
    for fact, shown in facts.items():
        if shown.any():
            yield fact, cells.filter(shown)[0].strip()
