"""Matching the names of columns: those that rules ask for, and those of a table's files."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from unicodedata import normalize

from modelcheck.errors import ModelcheckError, some
from modelcheck.tables.table import Need


def folded(name: str) -> str:
    """The name without its case and its surrounding spaces."""
    return normalize("NFC", name.strip().casefold())


def find_column(name: str, header: Sequence[str], table: str) -> str | None:
    """The column that a name means: an exact match first, then whatever its spaces and case."""
    for spelt in (str, str.strip, folded):
        found = [column for column in header if spelt(column) == spelt(name)]
        if len(found) > 1:
            raise ModelcheckError(
                f"{table}: the column {name!r} occurs {len(found)} times in the header. "
                "Rename or remove all but one."
            )
        if found:
            return found[0]
    return None


def fitting(pattern: Need, header: Iterable[str]) -> list[Need]:
    """The columns that fit a name such as `p_{label}`, each as a need under its own name."""
    before, _, after = pattern.name.strip().partition("{label}")
    shape = re.compile(f"{re.escape(before)}.+{re.escape(after)}", re.IGNORECASE | re.DOTALL)
    return [
        Need(column.strip(), pattern.kind, pattern.of_baseline)
        for column in header
        if shape.fullmatch(column.strip())
    ]


def every_column(
    files: Sequence[tuple[str, tuple[str, ...], Collection[str]]],
) -> tuple[tuple[str, ...], list[dict[str, str]]]:
    """The columns of several files together, and how each file spells those that it has.

    A file is its name, its header, and the columns that its folders' names give.
    """
    header: list[str] = []
    stored: set[str] = set()
    spellings: dict[tuple[str, ...], dict[str, str]] = {}
    for name, own, of_folders in files:
        if (columns := (*own, *of_folders)) in spellings:
            continue
        if stored and stored.isdisjoint(map(folded, own)):
            raise ModelcheckError(
                f"{name}: its columns differ altogether from those of {files[0][0]}: it has "
                f"{some(own)}. Move it, or name the table's files with a glob such as `*.csv`."
            )
        stored.update(map(folded, own))
        counts = Counter(header)
        unmatched = {folded(column): column for column in sorted(counts.keys() - set(columns))}
        spelt = [
            column if column in counts else unmatched.pop(folded(column), column)
            for column in columns
        ]
        spellings[columns] = dict(zip(spelt, columns, strict=True))
        # A name that a file repeats stays repeated, so that nobody can ask for it.
        for column in spelt:
            counts[column] -= 1
            header += [column] * (counts[column] < 0)
    return tuple(header), [spellings[*own, *of_folders] for _, own, of_folders in files]
