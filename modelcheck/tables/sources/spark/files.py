"""A path as a Spark frame. Left to itself, Spark passes over files and lines without a word."""

import re
from pathlib import Path, PurePosixPath
from typing import Any

from pyspark.sql import DataFrame, SparkSession, functions, types

from modelcheck.errors import ModelcheckError, some
from modelcheck.tables.formats.file import ending_of

# Whatever the session's settings say, no file or row is passed over, and text stays as it is spelt.
STRICT = {"ignoreCorruptFiles": "false", "ignoreMissingFiles": "false", "mode": "FAILFAST"}
_CSV = {"header": "true", "escape": '"', "enforceSchema": "false", "columnPruning": "false"}
_FORMATS: dict[str, tuple[str, dict[str, str]]] = {
    **dict.fromkeys(["", ".parquet", ".pq", ".parq"], ("parquet", {})),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], ("json", {"primitivesAsString": "true"})),
    ".orc": ("orc", {}),
    ".csv": ("csv", _CSV),
    ".tsv": ("csv", _CSV | {"sep": "\t"}),
}
_ANY_DEPTH = {"recursiveFileLookup": "true"}  # which turns Hive's folders off
# For each text format: its quoted text, what Spark would misread outside that, and what it means.
_MISREAD = {
    "csv": (r'"[^"]*+"', '"', "has a quote that it does not close"),
    "json": (r'"(?:[^"\\]++|\\.)*+"', r"\}\s*\{", "holds more than one object"),
}


def read_files(session: SparkSession, path: str, base: Path, name: str) -> DataFrame:
    address = _address(path, base)
    if _is_delta(session, address):  # read as Parquet, it would bring back the deleted rows
        return session.read.options(**STRICT).format("delta").load(address)
    files = _every_file(session, address, name)
    format, options = _format(files, name)
    layout, folders = _layout(session, address, files, name)
    if format in _MISREAD:
        lines = session.read.options(**STRICT, **_ANY_DEPTH).text(address)
        _refuse_misread_lines(lines, format, len(files), name)
    reader = session.read.format(format).options(**STRICT, **options, **layout)
    fields = [
        types.StructField(one.name, types.StringType()) if one.name in folders else one
        for one in reader.load(address).schema
    ]
    return reader.schema(types.StructType(fields)).load(address)


def _address(path: str, base: Path) -> str:
    if re.match(r"[\w+.-]{2,}:/", path):
        return path
    typed, base = Path(path).expanduser(), base.absolute()
    if (base / typed).exists():  # then it is no glob
        return f"file:{_literal(base / typed)}"
    return f"file:{_literal(base) / typed}"


def _literal(path: Path) -> Path:
    return Path(re.sub(r"[][*?{}]", r"\\\g<0>", str(path)))


def _is_delta(session: SparkSession, address: str) -> bool:
    java: Any = session
    log = java._jvm.org.apache.hadoop.fs.Path(address, "_delta_log")
    return bool(log.getFileSystem(java._jsc.hadoopConfiguration()).globStatus(log))


def _every_file(session: SparkSession, address: str, name: str) -> set[str]:
    if "**" in address:
        raise ModelcheckError(
            f"{name}: to Spark, ** is one folder deep. Name a folder, which is searched in full."
        )
    listing = session.read.format("binaryFile").options(**_ANY_DEPTH).load(address)
    if not (files := set(listing.inputFiles())):
        raise ModelcheckError(f"{name}: no files were found there.")
    if listing.count() < len(files):  # a file without bytes is listed, but gets no row
        raise ModelcheckError(f"{name}: one of the files is empty, so it may have lost its rows.")
    return files


def _format(files: set[str], name: str) -> tuple[str, dict[str, str]]:
    endings = {ending_of(PurePosixPath(file)).removesuffix(".gz") for file in files}
    if len(endings) > 1 or not endings <= _FORMATS.keys():
        raise ModelcheckError(
            f"{name}: the files end in {some(sorted(endings))}, and on Spark they must all be "
            "Parquet, ORC, CSV, TSV or JSON Lines. Narrow the path, or give a frame or a `table`."
        )
    return _FORMATS[endings.pop()]


def _layout(
    session: SparkSession, address: str, files: set[str], name: str
) -> tuple[dict[str, str], set[str]]:
    """The options under which Spark finds every file, and the columns that Hive's folders give as
    text: Spark would take `store=007` for the number 7.
    """
    wildcard = re.search(r"/[^/]*(?<!\\)[*?[{]", address)
    base = {"basePath": address[: wildcard.start() + 1].replace("\\", "")} if wildcard else {}
    listing = session.read.format("binaryFile").options(**base).load(address)
    if not (folders := listing.schema.fields[4:]):
        return _ANY_DEPTH, set()
    if listing.count() < len(files):
        raise ModelcheckError(
            f"{name}: some files are in folders such as {folders[-1].name}=VALUE, and some are "
            "not. Give them all the same folders."
        )
    return base, {one.name for one in folders if one.dataType != types.DateType()}


def _refuse_misread_lines(lines: DataFrame, format: str, files: int, name: str) -> None:
    quoted, stray, meaning = _MISREAD[format]
    tests = {
        "is not UTF-8 text": lines.value.rlike("\ufffd"),  # `contains` would not decode the bytes
        meaning: functions.regexp_replace(lines.value, quoted, "").rlike(stray),
    }
    allowed = dict.fromkeys(tests, 0)
    if format == "csv" and (header := lines.first()):
        why = "repeats the header"
        tests[why], allowed[why] = lines.value == header.value, files
    (counts,) = lines.agg(*map(functions.count_if, tests.values())).collect()
    for why, count in zip(tests, counts, strict=True):
        if count > allowed[why]:
            raise ModelcheckError(
                f"{name}: a line {why}, which Spark would misread. Mend the file, or read it "
                "yourself and give the frame."
            )
