"""Amazon S3, Google Cloud Storage and Azure Blob Storage, by their addresses.

Listing, reading and writing all go through pyarrow's file systems, so one chain of credentials
serves them all. pyarrow is imported only when an address is used.
"""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from modelcheck.errors import ModelcheckError
from modelcheck.tables.sources.secrets import guarded, hide
from modelcheck.tables.sources.waiting import Worker

SILENT_SECONDS = 10  # how long a server may say nothing
ATTEMPTS = 2

_OTHER_REGION = re.compile(r"bucket is located in '([\w-]+)'")


def is_cloud(address: str) -> bool:
    """Whether this is an address such as `s3://bucket/key`, in a cloud that is supported."""
    scheme, separator, _ = address.partition("://")
    return bool(separator) and scheme.lower() in SCHEMES


def connect(address: str) -> tuple[Any, str]:
    """The pyarrow file system for an address, and the path in it, which starts with the bucket."""
    scheme, _, rest = address.partition("://")
    authority, _, key = rest.partition("/")
    bucket = authority.partition("@")[0]
    if not bucket:
        raise ModelcheckError(f"{hide(address, address)}: the address names no bucket.")
    path = f"{bucket}/{key}".rstrip("/")

    def answering(filesystem: Any) -> Any:
        # Google's and Azure's clients have no time limit that pyarrow can set.
        with Worker(3 * SILENT_SECONDS * ATTEMPTS, "the server") as worker:
            worker.run(lambda: filesystem.get_file_info(path))
        return filesystem

    try:
        return answering(SCHEMES[scheme.lower()](authority)), path
    except OSError as error:
        if region := _OTHER_REGION.search(str(error)):
            return answering(_s3(authority, region[1])), path
        raise


def write_bytes(address: str, content: bytes) -> None:
    """Create or replace one object. A failure is a ModelcheckError."""
    from mimetypes import guess_type

    with guarded(hide(address, address), address, action="written"):
        filesystem, path = connect(address)
        metadata = {"Content-Type": guess_type(path)[0] or "application/octet-stream"}
        with filesystem.open_output_stream(path, compression=None, metadata=metadata) as stream:
            stream.write(content)


def remove(address: str) -> None:
    """Delete one object, if it is there. A failure is a ModelcheckError."""
    with guarded(hide(address, address), address, action="removed"):
        filesystem, path = connect(address)
        if filesystem.get_file_info(path).is_file:
            with suppress(FileNotFoundError):
                filesystem.delete_file(path)


def _variable(*names: str) -> str | None:
    return next(filter(None, map(os.environ.get, names)), None)


def _s3(authority: str, region: str | None = None) -> Any:
    from pyarrow import fs

    return fs.S3FileSystem(
        endpoint_override=_variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"),
        region=region or _variable("AWS_REGION", "AWS_DEFAULT_REGION"),
        connect_timeout=SILENT_SECONDS,
        request_timeout=SILENT_SECONDS,
        retry_strategy=fs.AwsStandardS3RetryStrategy(max_attempts=ATTEMPTS),
    )


def _google(authority: str) -> Any:
    from pyarrow import fs

    options: dict[str, Any] = {"retry_time_limit": timedelta(seconds=SILENT_SECONDS)}
    if emulator := _variable("STORAGE_EMULATOR_HOST"):  # as in Google's own libraries
        scheme, _, host = emulator.rstrip("/").rpartition("://")
        options |= {"anonymous": True, "scheme": scheme or "http", "endpoint_override": host}
    return fs.GcsFileSystem(**options)


def _azure(authority: str) -> Any:
    """`authority` is `container`, or `container@account.dfs.core.windows.net`."""
    from pyarrow import fs

    pairs = (_variable("AZURE_STORAGE_CONNECTION_STRING") or "").split(";")
    settings = {key.strip(): value for key, _, value in (pair.partition("=") for pair in pairs)}
    named, _, domain = authority.partition("@")[2].partition(".")
    default = _variable("AZURE_STORAGE_ACCOUNT_NAME", "AZURE_STORAGE_ACCOUNT")
    if not (account := named or settings.get("AccountName") or default):
        raise ModelcheckError(
            "an Azure address needs its account. Set AZURE_STORAGE_ACCOUNT_NAME, or write "
            "abfss://container@account.dfs.core.windows.net/path."
        )
    if settings.get("AccountName", account) != account:
        settings = {}
    key = settings.get("AccountKey") or _variable("AZURE_STORAGE_ACCOUNT_KEY", "AZURE_STORAGE_KEY")
    token = settings.get("SharedAccessSignature") or _variable("AZURE_STORAGE_SAS_TOKEN")
    options = {"account_key": key} if key else {"sas_token": token} if token else {}
    suffix = domain.partition(".")[2] or settings.get("EndpointSuffix", "core.windows.net")
    endpoint = urlsplit(settings.get("BlobEndpoint", ""))
    for service in ("blob", "dfs"):
        # An emulator has the account in its path, and Azure itself has it in the host's name.
        is_emulator = bool(endpoint.path.strip("/"))
        host = endpoint.netloc if is_emulator else f".{service}.{suffix}"
        options[f"{service}_storage_authority"] = host
        options[f"{service}_storage_scheme"] = endpoint.scheme if is_emulator else "https"
    return fs.AzureFileSystem(account, **options)


SCHEMES: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(["s3", "s3a"], _s3),
    **dict.fromkeys(["gs", "gcs"], _google),
    **dict.fromkeys(["az", "abfs", "abfss"], _azure),
}
