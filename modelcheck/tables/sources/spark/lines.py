"""One look at every line of CSV or JSON, to refuse what Spark would misread."""

import csv
import re
from collections.abc import Mapping

from pyspark.sql import Column, DataFrame, functions

from modelcheck.errors import ModelcheckError, some
from modelcheck.tables.header import folded

# Quoted text in which a quote is doubled, and in which it follows a backslash, as Spark writes it.
_DOUBLED = r'"(?:[^"]++|"")*+"'
_ESCAPED = r'"(?:[^"\\]++|\\.)*+"'


def refuse_misread_json(lines: DataFrame, name: str) -> None:
    """Spark would read the first object of a line, and drop the others."""
    counts = _counts(lines, name, several=_without(_ESCAPED, lines).rlike(r"\}\s*\{"))
    if counts["several"]:
        raise _misread(name, "holds more than one object")


def csv_options(
    lines: DataFrame,
    separator: str,
    header: tuple[str, ...] | None,
    wanted: frozenset[str],
    files: int,
    name: str,
) -> dict[str, str]:
    """The options under which Spark reads these lines rightly. `header` is the user's, if given."""
    first = row.value if (row := lines.first()) else ""
    if not header:
        _refuse_row_as_header(next(csv.reader([first], delimiter=separator), []), wanted, name)

    def has_stray_quote(quoted: str) -> Column:
        return _without(rf"(?<![^{separator}]){quoted}(?![^{separator}])", lines).contains('"')

    bare = functions.lower(functions.translate(lines.value, '"', ""))
    counts = _counts(
        lines,
        name,
        unclosed=_without('"[^"]*+"', lines).contains('"'),
        needs_escapes=lines.value.contains('\\"') & has_stray_quote(_DOUBLED),
        defies_escapes=lines.value.contains('"') & has_stray_quote(_ESCAPED),
        headers=bare == separator.join(header).lower() if header else lines.value == first,
    )
    if counts["needs_escapes"] and counts["defies_escapes"]:
        raise _misread(name, "has a quote after a backslash, and not every line writes quotes so")
    if counts["unclosed"] and not counts["needs_escapes"]:
        raise _misread(name, "has a quote that it does not close")
    if counts["headers"] > (0 if header else files):
        raise _misread(name, "repeats the header")
    return {
        "sep": separator,
        "escape": "\\" if counts["needs_escapes"] else '"',
        "columnPruning": "false",
        **({} if header else {"header": "true", "enforceSchema": "false"}),
    }


def _refuse_row_as_header(cells: list[str], wanted: frozenset[str], name: str) -> None:
    has_number = any(re.fullmatch(r"\s*[-+]?\.?\d[\d.]*([eE][-+]?\d+)?\s*", cell) for cell in cells)
    if has_number and wanted.isdisjoint(map(folded, cells)):
        raise ModelcheckError(
            f"{name}: the first line ({some(cells)}) looks like a row, not a header. "
            "Name the columns in the source, as in `{engine: spark, path: PATH, header: [a, b]}`."
        )


def _without(pattern: str, lines: DataFrame) -> Column:
    return functions.regexp_replace(lines.value, pattern, "")


def _counts(lines: DataFrame, name: str, **tests: Column) -> Mapping[str, int]:
    """How many lines meet each test. A line that is not UTF-8 is refused in the same job."""
    undecoded = lines.value.rlike("\ufffd")  # `contains` would not decode the bytes.
    (counts,) = lines.agg(*map(functions.count_if, [undecoded, *tests.values()])).collect()
    if counts[0]:
        raise _misread(name, "is not UTF-8 text")
    return dict(zip(tests, counts[1:], strict=True))


def _misread(name: str, fact: str) -> ModelcheckError:
    return ModelcheckError(
        f"{name}: a line {fact}, which Spark would misread. Mend the file, or read it yourself "
        "and give the frame."
    )
