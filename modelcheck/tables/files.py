"""Opening a path: which files it names, and the reader that each one's ending asks for."""

import gzip
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path, PurePath
from typing import IO
from urllib.parse import unquote

import polars as pl

from modelcheck.errors import ModelcheckError
from modelcheck.tables.columnar import scan_columnar
from modelcheck.tables.delimited import scan_delimited
from modelcheck.tables.header import folded
from modelcheck.tables.locations import local_files
from modelcheck.tables.raw import Raw, Scan, Selection, gather
from modelcheck.tables.secrets import filled_in, guarded, hide
from modelcheck.tables.source import Source


def open_path(source: Source, wanted: frozenset[str]) -> Raw:
    name = hide(source.path or "", source.path)
    root, paths = local_files(source)
    (path,) = paths
    if path.suffix == ".parquet":
        scan = scan_columnar(pl.scan_parquet(path, glob=False))
    else:
        scan = scan_delimited(
            name, lambda: path.open(encoding="utf-8-sig"), path.stat().st_size, source, wanted
        )
    return gather(name, {name: scan}, source.decimal)
