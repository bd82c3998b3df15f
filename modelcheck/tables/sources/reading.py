"""One table from the files that a path names."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePath
from urllib.parse import unquote

import polars as pl

from modelcheck.parts import in_threads
from modelcheck.tables.formats.choice import scan_file
from modelcheck.tables.formats.file import File
from modelcheck.tables.formats.options import ReadOptions
from modelcheck.tables.formats.scans import Scan, gather
from modelcheck.tables.header import folded
from modelcheck.tables.raw import Raw, Selection
from modelcheck.tables.sources.secrets import guarded, hide


def read_files(
    name: str,
    files: Sequence[File],
    options: ReadOptions,
    wanted: frozenset[str],
    secrets: Sequence[str],
) -> Raw:
    """Whenever a fault shows, now or on a later visit, its message names the file."""

    def opened(file: File) -> tuple[str, Scan]:
        own = hide(f"{file.inside} in {name}", *secrets) if file.inside else name
        with guarded(own, *secrets):
            scan = scan_file(own, file, options, wanted)

        def frames(selection: Selection) -> Iterator[pl.DataFrame]:
            with guarded(own, *secrets):
                yield from scan.frames(selection)

        stored = set(map(folded, scan.header))
        partitions = _partitions(file.inside) if file.inside else {}
        constants = {key: value for key, value in partitions.items() if folded(key) not in stored}
        return own, replace(scan, frames=frames, constants=constants)

    return gather(name, list(in_threads(opened, files)), options.decimal)


def _partitions(inside: PurePath) -> dict[str, str | None]:
    """Hive's folders, such as `country=DE`, as text: `007` stays what it is."""
    pairs = (folder.partition("=") for folder in inside.parent.parts)
    return {
        unquote(key): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for key, equals, value in pairs
        if equals
    }
