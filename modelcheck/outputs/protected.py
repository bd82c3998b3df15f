"""The files that a run reads. Nothing that it writes may take their place."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from modelcheck import gate
from modelcheck.errors import ModelcheckError
from modelcheck.reports.files import Input
from modelcheck.rules.document import read_bytes
from modelcheck.rules.suite import Suite
from modelcheck.tables.sources import FileSource, Source
from modelcheck.tables.sources.cloud import is_cloud
from modelcheck.tables.sources.secrets import filled_in

_TABLE_KEY = re.compile(
    r"""\b(?:data|path|targets|reference|baseline):[ \t]+["']?([^\s{"'][^\n,"']*)"""
)
_SHARED_ENDINGS = (".json", ".csv", ".parquet")  # a table may have them, and so may an output


def inputs(
    paths: Sequence[Path], tables: Sequence[str], loaded: Sequence[gate.Loaded] = ()
) -> Iterator[Input]:
    """The rule files, their tables, and the `tables` that options name."""
    suites = [suite for suite in loaded if isinstance(suite, Suite)]
    sources: list[Source] = [FileSource(table) for table in tables]
    sources += [source for table in tables for source in _possible_tables(table, Path())]
    for suite in suites:
        yield from (file for file, _ in suite.extended)
        own = [suite.data, suite.targets, suite.reference, suite.baseline and suite.baseline.data]
        own += [column.within[0] for column in suite.contract if column.within]
        sources += [source for source in own if source]
    files = gate.rule_files(paths)
    yield from files
    seen = {suite.file.resolve() for suite in suites if suite.file}
    for file in files:  # those that did not load, and then those that they may extend
        if file.resolve() not in seen:
            seen.add(file.resolve())
            with suppress(ModelcheckError):
                text = read_bytes(file).decode(errors="replace")
                sources += _possible_tables(text, file.parent)
                files += [file.parent / v for v in _values(text) if v.endswith((".yaml", ".yml"))]
    for source in dict.fromkeys(sources):
        yield from source.local_files()
        if isinstance(source, FileSource):
            with suppress(ModelcheckError, ValueError):
                place = filled_in(source.path)
                yield place if is_cloud(place) else os.path.realpath(source.base / place)


def _possible_tables(yaml: str, base: Path) -> list[Source]:
    """Broken YAML still names its tables."""
    values = [value for value in _values(yaml) if value.lower().endswith(_SHARED_ENDINGS)]
    values += [value.strip() for value in _TABLE_KEY.findall(_uncommented(yaml))]
    values += [value.rstrip("} ") for value in values]
    return [FileSource(value, base) for value in values]


def _values(yaml: str) -> list[str]:
    pieces = re.split(r"""(?m)["'\n,{}\[\]]|:\s|^\s*-\s""", _uncommented(yaml))
    return [piece.strip() for piece in pieces if "\0" not in piece]


def _uncommented(yaml: str) -> str:
    return re.sub(r"(?m)(^|\s)#.*", "", yaml)
