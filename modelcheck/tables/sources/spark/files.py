"""A path as a Spark frame. Left to itself, Spark passes over files and lines without a word."""

import re
from dataclasses import replace
from pathlib import Path, PurePath

from pyspark.sql import DataFrame, SparkSession, types

from modelcheck.errors import ModelcheckError, some
from modelcheck.tables.formats.file import ending_of
from modelcheck.tables.raw import Raw
from modelcheck.tables.sources.jobs import Job
from modelcheck.tables.sources.lakes import DELTA, SPARK_SINK, Lake, lake_above, lake_at
from modelcheck.tables.sources.spark.frames import open_frame
from modelcheck.tables.sources.spark.hadoop import HadoopFolders, hadoop_address, path_of
from modelcheck.tables.sources.spark.lines import csv_options, refuse_misread_json
from modelcheck.tables.sources.spark.session import STRICT, current_session

_FORMATS: dict[str, tuple[str, dict[str, str]]] = {
    **dict.fromkeys(["", ".parquet", ".pq", ".parq"], ("parquet", {})),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], ("json", {"primitivesAsString": "true"})),
    ".orc": ("orc", {}),
    ".csv": ("csv", {"sep": ","}),
    ".tsv": ("csv", {"sep": "\t"}),
}
_ANY_DEPTH = {"recursiveFileLookup": "true"}  # This turns Hive's folders off.


def open_path(
    path: str,
    base: Path,
    header: tuple[str, ...] | None,
    version: int | None,
    wanted: frozenset[str],
    name: str,
    secrets: tuple[str, ...],
) -> Raw:
    """`header` names the columns of CSV that does not, and `version` is a Delta table's."""
    session, address = current_session(name), hadoop_address(path, base)
    folders = HadoopFolders(session, address)
    lake = None if folders.is_glob else lake_at(folders, folders.root)
    if lake is DELTA and not header:
        options = {} if version is None else {"versionAsOf": str(version)}
        frame = session.read.options(**STRICT, **options).format("delta").load(address)
        raw = open_frame(frame, name, secrets)
        return replace(raw, notes=(*raw.notes, f"Delta version {version}")) if options else raw
    if version is not None:
        raise ModelcheckError(f"{name}: on Spark, only a Delta table has a `version`.")

    files = _every_file(session, address, folders, lake, name)
    format, options = _format(files, name)
    if header and format != "csv":
        raise ModelcheckError(f"{name}: `header` applies only to CSV and TSV. Remove it.")
    layout, partitions = _layout(session, address, len(files), name)
    if format in ("csv", "json"):
        lines = session.read.options(**STRICT, **_ANY_DEPTH).text(address)
        if format == "csv":
            options = csv_options(lines, options["sep"], header, wanted, len(files), name)
        else:
            refuse_misread_json(lines, name)
    reader = session.read.format(format).options(**STRICT, **options, **layout)
    fields = [
        types.StructField(field.name, types.StringType()) if field.name in partitions else field
        for field in reader.load(address).schema
    ]
    frame = reader.schema(types.StructType(fields)).load(address)
    raw = open_frame(_named(frame, header, name) if header else frame, name, secrets)
    return replace(raw, separators=(options.get("sep"),), timeless=format == "json")


def _every_file(
    session: SparkSession, address: str, folders: HadoopFolders, lake: Lake | None, name: str
) -> list[PurePath]:
    """The files that are not empty. `lake` is the kind of table that the address itself names."""
    if "**" in address:
        raise ModelcheckError(
            f"{name}: to Spark, ** is one folder deep. Name a folder, which is searched in full."
        )
    listed = session.read.format("binaryFile").options(**_ANY_DEPTH).load(address)
    files = sorted(path_of(uri, is_encoded=True) for uri in listed.inputFiles())
    is_safe = lake is SPARK_SINK and _follows_log(session, address)
    if not is_safe and (lake := lake or lake_above(folders, files)):
        raise lake.refusal(name, None if lake is DELTA else "Give it as a `table` or a frame.")
    if not files:
        raise ModelcheckError(f"{name}: no files were found there.")
    job = Job(folders, folders.listing(files))
    job.refuse_unfinished(name)
    if listed.count() == len(files):  # A file without bytes is listed, but gets no row.
        return files
    filled = {path_of(row.path, is_encoded=False) for row in listed.select("path").collect()}
    for file in files:
        if file not in filled and not (filled and job.is_empty_part(file, 0)):
            raise ModelcheckError(f"{name}: {file.name} is empty, so it may have lost its rows.")
    return sorted(filled)


def _follows_log(session: SparkSession, address: str) -> bool:
    """Whether Spark reads only the files that a stream has committed to this folder."""
    ignored = session.conf.get("spark.sql.streaming.fileStreamSink.ignoreMetadata", "false")
    return "\\" not in address and str(ignored).lower() == "false"


def _format(files: list[PurePath], name: str) -> tuple[str, dict[str, str]]:
    endings = {re.sub(r"\.(gz|bz2|zst)$", "", ending_of(file)) for file in files}
    if len(endings) > 1 or not endings <= _FORMATS.keys():
        raise ModelcheckError(
            f"{name}: the files end in {some(sorted(endings))}, and on Spark they must all be "
            "Parquet, ORC, CSV, TSV or JSON Lines. Narrow the path, or give a frame or a `table`."
        )
    return _FORMATS[endings.pop()]


def _layout(
    session: SparkSession, address: str, files: int, name: str
) -> tuple[dict[str, str], set[str]]:
    """The options under which Spark finds every file, and the columns of Hive's folders that are
    to stay text: Spark would take `store=007` for the number 7.
    """
    wildcard = re.search(r"/[^/]*(?<!\\)[*?[{]", address)
    base = {"basePath": address[: wildcard.start() + 1].replace("\\", "")} if wildcard else {}
    listing = session.read.format("binaryFile").options(**base).load(address)
    if not (folders := listing.schema.fields[4:]):
        return _ANY_DEPTH, set()
    if listing.count() < files:
        raise ModelcheckError(
            f"{name}: some files are in folders such as {folders[-1].name}=VALUE, and some are "
            "not. Give them all the same folders."
        )
    return base, {folder.name for folder in folders if folder.dataType != types.DateType()}


def _named(frame: DataFrame, header: tuple[str, ...], name: str) -> DataFrame:
    """Spark calls the cells of a line _c0, _c1 and so on. Hive's folders follow them."""
    width = sum(column == f"_c{place}" for place, column in enumerate(frame.columns))
    if width != len(header):
        raise ModelcheckError(
            f"{name}: `header` names {len(header)} columns, and a line has {width} cells."
        )
    return frame.toDF(*header, *frame.columns[width:])
