"""The files that an `s3://` address names. Keys, region and endpoint are the usual AWS ones."""

import os
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import IO, Any, cast

from pyarrow import fs

from modelcheck.errors import ModelcheckError
from modelcheck.tables.formats.file import File, ending_of
from modelcheck.tables.sources.locations import data_files, fixed_start
from modelcheck.tables.sources.secrets import filled_in

SILENT_SECONDS = 10  # how long a server may say nothing
ATTEMPTS = 2


def s3_files(written: str) -> list[File]:
    address = filled_in(written)
    path = PurePosixPath(address.partition("://")[2])
    endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
    region = os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION")
    store = fs.S3FileSystem(
        endpoint_override=endpoint,
        region=region,
        connect_timeout=SILENT_SECONDS,
        request_timeout=SILENT_SECONDS,
        retry_strategy=fs.AwsStandardS3RetryStrategy(max_attempts=ATTEMPTS),
    )
    options = {
        "aws_region": store.region,
        "connect_timeout": f"{SILENT_SECONDS}s",
        "timeout": f"{6 * SILENT_SECONDS}s",  # for a whole request, of up to a row group
        "max_retries": ATTEMPTS - 1,
    } | ({"aws_endpoint_url": endpoint} if endpoint else {})

    def file(info: Any, inside: Any) -> File:
        return File(
            ending_of(PurePosixPath(info.path)),
            info.size,
            lambda: cast(IO[bytes], store.open_input_file(info.path)),
            f"s3://{info.path}",
            inside,
            {"storage_options": options},
        )

    itself = store.get_file_info(str(path))
    if itself.is_file and itself.size and not address.endswith("/"):
        return [file(itself, None)]
    root = fixed_start(path) if itself.type == fs.FileType.NotFound else path
    listed = store.get_file_info(fs.FileSelector(str(root), allow_not_found=True, recursive=True))
    folders = {info.path.rpartition("/")[0] for info in listed}
    matches: dict[Any, Any] = {}
    for info in listed:
        marks_folder = not info.size and (info.path in folders or info.path.endswith("_$folder$"))
        is_named = root == path or _fits(info.path.split("/"), path.parts)
        if info.is_file and is_named and not marks_folder:
            if "//" in info.path:
                raise ModelcheckError(f"{written}: an object has // in its key. Rename it.")
            matches[PurePosixPath(info.path).relative_to(root)] = info
    if wanted := data_files(matches, written):
        return [file(matches[inside], inside) for inside in wanted]
    if itself.is_file:
        return [file(itself, None)]
    raise ModelcheckError(f"{written}: no objects were found there.")


def _fits(names: Sequence[str], pattern: Sequence[str]) -> bool:
    """Whether the glob names this object, or a folder that holds it."""
    if not pattern or not names:
        return not pattern
    if pattern[0] == "**":
        return _fits(names, pattern[1:]) or _fits(names[1:], pattern)
    return fnmatchcase(names[0], pattern[0]) and _fits(names[1:], pattern[1:])
