"""How a cell is spelt, and which cells hold nothing. One policy serves every format."""

import polars as pl

from modelcheck.tables.table import MISSING_WORDS

TRUTH_WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
EXACT_IN_FLOAT = 2**53

_CELL = pl.first()
_ANY_CASE = frozenset(map(str.lower, MISSING_WORDS))  # None of these is a number.
_MAY_RESPELL = r"(\.0+|[uUsS][eE])$"
# One pass shows that most text is spelt already: it is ASCII, with nothing to strip or respell.
_MAY_CHANGE = r"^$|^\s|\s$|[^\x00-\x7f]|" + _MAY_RESPELL


def is_text(dtype: pl.DataType) -> bool:
    """Whether the type is String or a categorical one."""
    return dtype in (pl.String, pl.Categorical, pl.Enum)


def is_plain(dtype: pl.DataType) -> bool:
    """Whether a cell of this type is one value that has a spelling."""
    return is_text(dtype) or dtype.is_numeric() or dtype in (
        pl.Boolean, pl.Date, pl.Datetime, pl.Time, pl.Duration, pl.Null
    )  # fmt: skip


def computed(values: pl.Series, expression: pl.Expr) -> pl.Series:
    """An expression of `pl.first()`, which no column name can turn into a pattern."""
    return values.alias("cell").to_frame().select(expression).to_series().alias(values.name)


def as_text(values: pl.Series) -> pl.Series:
    """The values as slices, labels and ids spell them. An empty cell or NaN is null."""
    dtype = values.dtype
    if is_text(dtype) or dtype.is_decimal():
        text = values.cast(pl.String)
        if is_text(dtype) and not text.str.contains(_MAY_CHANGE).any():
            return text
        text = computed(text, _CELL.str.strip_chars().replace("", None))
        if text.str.contains(r"\p{Mark}").any():  # macOS writes an accent apart from its letter
            text = text.str.normalize("NFC")
        if dtype.is_decimal():  # 1.50 is stored with its scale, but is the number 1.5
            text = text.str.replace(r"(\.\d*?)0+$", "${1}").str.strip_suffix(".")
        return computed(text, _respelt(_CELL)) if text.str.contains(_MAY_RESPELL).any() else text
    if dtype.is_float():
        whole = _CELL.eq(_CELL.floor()) & (_CELL.cast(pl.Float64).abs() < 1e38)
        digits = pl.when(whole).then(_CELL.cast(pl.Int128, strict=False).cast(pl.String))
        return computed(values.fill_nan(None), digits.otherwise(_CELL.cast(pl.String)))
    if isinstance(dtype, pl.Datetime):
        text = values.dt.to_string("%Y-%m-%d %H:%M:%S%.f" + ("%:z" if dtype.time_zone else ""))
        return text.str.strip_suffix(" 00:00:00")
    if dtype == pl.Duration:
        return values.dt.to_string("iso")
    return values.cast(pl.String)


def _respelt(text: pl.Expr) -> pl.Expr:
    """Text as it would read had the file's format stored a number or a boolean."""
    return (
        pl.when(text.str.contains(r"^(?i:true|false)$"))
        .then(text.str.to_lowercase())
        .when(text.str.contains(r"^-?(0|[1-9][0-9]*)\.0+$"))
        .then(text.str.strip_chars_end("0").str.strip_suffix(".").replace("-0", "0"))
        .otherwise(text)
    )


def as_whole_numbers(text: pl.Series) -> pl.Series | None:
    """The text as integers, if that loses nothing: `007` and `+7` are not the spelling of 7."""
    if text.head(8).cast(pl.Int64, strict=False).null_count() > text.head(8).null_count():
        return None
    lengths = text.str.len_bytes()
    are_digits = lengths.max() == 1  # as most labels are, which then take an eighth of the room
    numbers = text.cast(pl.Int8 if are_digits else pl.Int64, strict=False)
    if numbers.null_count() > text.null_count():
        return None
    if are_digits:
        return numbers
    padded = text.str.starts_with("0") & (lengths > 1)
    odd = padded | text.str.starts_with("+") | text.str.starts_with("-0")
    return None if odd.any() else numbers


def filled(values: pl.Series, words: frozenset[str] = MISSING_WORDS) -> pl.Series:
    """Text without surrounding spaces, and null where it holds no value among numbers or times.

    There, NaN and those of the words that are default ones match in any letter case.
    """
    text = values.cast(pl.String).str.strip_chars()
    any_case = ["", "nan", *(word.lower() for word in words & MISSING_WORDS)]
    missing = _CELL.is_in(["", *words]) | _CELL.str.to_lowercase().is_in(any_case)
    return computed(text, pl.when(~missing).then(_CELL))


def is_missing(values: pl.Series, words: frozenset[str]) -> pl.Series:
    """Which cells are empty, null, NaN or exactly one of the words, less surrounding spaces.

    A word such as `-999` also matches that number where it is stored as one.
    """
    if values.dtype == pl.String:
        return values.str.strip_chars().is_in(["", *words]).fill_null(True)
    if is_text(values.dtype):
        distinct = values.unique().drop_nulls()
        found = distinct.filter(is_missing(distinct.cast(pl.String), words))
        return values.is_in(found.implode()).fill_null(True)
    if values.dtype.is_numeric() and not _ANY_CASE.issuperset(map(str.lower, words)):
        dtype = pl.Float32 if values.dtype == pl.Float32 else pl.Float64
        numbers = pl.Series(sorted(words)).cast(dtype, strict=False).drop_nulls()
        return is_empty(values) | values.cast(dtype).is_in(numbers.implode())
    return is_empty(values)


def nulls(length: int, dtype: pl.DataType) -> pl.Series:
    """A column with no value in it."""
    return pl.Series(dtype=dtype).clear(length)


def as_written(values: pl.Series) -> pl.Series:
    """Text as it is, even if it is empty, and other values as `as_text` spells them."""
    return values.cast(pl.String) if is_text(values.dtype) else as_text(values)


def is_empty(values: pl.Series) -> pl.Series:
    """Which cells are null, NaN or nothing but spaces."""
    if values.dtype.is_float():
        return values.is_nan().fill_null(True)
    if is_text(values.dtype):
        text = values.cast(pl.String)
        if (text < "!").any():  # only then can a cell be blank, and comparing is quick
            return (text.str.strip_chars() == "").fill_null(True)
    return values.is_null()


def as_text_by_value(values: pl.Series) -> pl.Series:
    """`as_text` for a long column that repeats itself: each value is spelt once."""
    if values.dtype.is_temporal():
        stored = values.unique().drop_nulls()
        return values.replace_strict(stored, as_text(stored), default=None, return_dtype=pl.String)
    if not is_text(values.dtype):
        return as_text(values)
    text, distinct = values.cast(pl.String), values.unique().drop_nulls().cast(pl.String)
    spelt = as_text(distinct)
    changed = spelt.ne_missing(distinct)
    return text.replace(distinct.filter(changed), spelt.filter(changed)) if changed.any() else text
