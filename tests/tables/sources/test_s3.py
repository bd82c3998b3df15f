"""`s3://`, against servers that the tests start on loopback. Each reading is its own process."""

import io
import os
import socket
import subprocess
import sys

import polars as pl
import pytest

server = pytest.importorskip("moto.server", reason="the S3 tests need moto[server]")
boto3 = pytest.importorskip("boto3")

PROGRAM = """
import sys
from modelcheck.errors import ModelcheckError
from modelcheck.tables.sources import s3
from modelcheck.tables.load import load
from modelcheck.tables.sources import FileSource, FrameSource, QuerySource, Source, SparkTable
from modelcheck.tables.table import Need, Request
s3.SILENT_SECONDS, s3.ATTEMPTS = int(sys.argv[1]), 1
for path in sys.argv[2:]:
    needs = {Need("p", "number"), *([Need("day", "key")] if "lake" in path else [])}
    try:
        parts = load(FileSource(path), Request(frozenset(needs))).parts
        print(sorted(row for part in parts for row in part.rows()))
    except ModelcheckError as error:
        print(str(error).splitlines()[0])
"""


def read(endpoint, *paths, seconds=10):
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("AWS_") and not name.lower().endswith("_proxy")
    } | {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }
    command = [sys.executable, "-c", PROGRAM, str(seconds), *paths]
    return subprocess.check_output(command, env=environment, text=True, timeout=90).splitlines()


def parquet(*values):
    content = io.BytesIO()
    pl.DataFrame({"p": values}).write_parquet(content)
    return content.getvalue()


@pytest.fixture
def endpoint(monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    running = server.ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    running.start()
    yield "http://{}:{}".format(*running.get_host_and_port())
    running.stop()


def test_files_folders_and_globs(endpoint):
    client = boto3.client(
        "s3", "us-east-1", endpoint_url=endpoint, aws_access_key_id="a", aws_secret_access_key="b"
    )
    client.create_bucket(Bucket="bucket")
    for key, content in {
        "one.parquet": parquet(1),
        "run [1].parquet": parquet(5),
        "one.csv": b"Title\np;q\n0,5;a\n",
        "lake/day=01/a.parquet": parquet(1, 2),
        "lake/day=02/a.parquet": parquet(3),
        "lake/_SUCCESS": b"",
        "lake/day=01_$folder$": b"",
        "lake/day=02": b"",
        "marked": b"",
        "marked/a.parquet": parquet(4),
        "one.parquet/a.parquet": parquet(6),
        "twice/a.parquet": parquet(1),
        "twice//a.parquet": parquet(2),
        "empty.csv": b"",
        "broken/a.parquet": parquet(1),
        "broken/b.parquet": parquet(1)[:-20],
    }.items():
        client.put_object(Bucket="bucket", Key=key, Body=content)
    expected = {
        "one.parquet": "[(1.0,)]",
        "run [1].parquet": "[(5.0,)]",
        "one.csv": "[(0.5,)]",
        "lake/": "[('01', 1.0), ('01', 2.0), ('02', 3.0)]",
        "lake/*2/*.parquet": "[('02', 3.0)]",
        "lake/**/*.parquet": "[('01', 1.0), ('01', 2.0), ('02', 3.0)]",
        "marked": "[(4.0,)]",
        "one.parquet/": "[(6.0,)]",
        "twice": "s3://bucket/twice: an object has //",
        "empty.csv": "s3://bucket/empty.csv: the file is empty",
        "nothing/": "s3://bucket/nothing/: no objects",
        "broken": "b.parquet in s3://bucket/broken: cannot be read",
    }
    lines = read(endpoint, *(f"s3://bucket/{path}" for path in expected))
    for line, start in zip(lines, expected.values(), strict=True):
        assert line.startswith(start)


@pytest.mark.parametrize("hangs", [False, True])
def test_a_server_that_refuses_or_hangs_is_an_error(hangs):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        if hangs:
            ours.listen()
        (line,) = read(f"http://127.0.0.1:{ours.getsockname()[1]}", "s3://bucket/a.csv", seconds=1)
    assert line.startswith("s3://bucket/a.csv: cannot be read")
