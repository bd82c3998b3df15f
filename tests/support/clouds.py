"""Stand-ins for the three clouds, on loopback.

Each server is a context manager that gives the environment under which modelcheck reaches it: a
loopback endpoint and dummy keys, with the search for a metadata server switched off. Each has one
empty bucket, named `bucket`.
"""

import base64
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from unittest.mock import patch

import pytest
from postgres import free_port

_OF_CLOUDS = ("AWS_", "AZURE_", "GOOGLE_", "GCE_", "CLOUD_STORAGE_", "STORAGE_EMULATOR_")
AZURE_ACCOUNT = "dummyaccount"
AZURE_KEY = base64.b64encode(b"dummy").decode()


def s3_environment(endpoint):
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_REGION": "us-east-1",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }


def gs_environment(endpoint):
    return {"STORAGE_EMULATOR_HOST": endpoint}


def az_environment(endpoint):
    login = f"AccountName={AZURE_ACCOUNT};AccountKey={AZURE_KEY}"
    return {"AZURE_STORAGE_CONNECTION_STRING": f"{login};BlobEndpoint={endpoint}/{AZURE_ACCOUNT}"}


@contextmanager
def using(environment):
    """Within the block, this process and its children know no cloud but that of `environment`."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(_OF_CLOUDS) and not name.lower().endswith("_proxy")
    }
    no_metadata = {"AWS_EC2_METADATA_DISABLED": "true", "NO_GCE_CHECK": "true"}
    with patch.dict(os.environ, kept | no_metadata | environment, clear=True):
        yield


@contextmanager
def serving(command, port, **environment):
    """Run a server until the block ends. The block starts once the port answers."""
    with TemporaryDirectory() as folder:
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with using(environment):
            process = subprocess.Popen(command, cwd=folder, **quiet)
        try:
            deadline = time.monotonic() + 120
            while not _answers(port):
                assert process.poll() is None, f"{command[0]} ended at once"
                assert time.monotonic() < deadline, f"{command[0]} did not start"
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()
            process.wait()


def _answers(port):
    with socket.socket() as probe:
        return not probe.connect_ex(("127.0.0.1", port))


@contextmanager
def s3():
    """moto."""
    pytest.importorskip("moto.server", reason="the S3 tests need moto[server]")
    port = free_port()
    command = [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)]
    with serving(command, port) as endpoint:
        environment = s3_environment(endpoint)
        with using(environment):
            s3_client().create_bucket(Bucket="bucket")
        yield environment


def s3_client():
    import boto3

    return boto3.Session().client("s3", endpoint_url=os.environ["AWS_ENDPOINT_URL"])


@contextmanager
def gs():
    """gcp-storage-emulator."""
    pytest.importorskip("gcp_storage_emulator", reason="the gs:// tests need gcp-storage-emulator")
    port = free_port()
    options = ["-H", "127.0.0.1", "--port", str(port), "--default-bucket", "bucket", "--in-memory"]
    with serving(
        [sys.executable, "-m", "gcp_storage_emulator", "start", *options], port
    ) as address:
        yield gs_environment(address)


@contextmanager
def az():
    """Azurite."""
    from modelcheck.tables.sources.cloud import connect

    if not (program := shutil.which("azurite-blob")):
        pytest.skip("the az:// tests need Azurite on the PATH: npm install azurite")
    port = free_port()
    options = ["--inMemoryPersistence", "--skipApiVersionCheck", "--disableTelemetry", "--silent"]
    command = [program, "--blobHost", "127.0.0.1", "--blobPort", str(port), *options]
    with serving(command, port, AZURITE_ACCOUNTS=f"{AZURE_ACCOUNT}:{AZURE_KEY}") as endpoint:
        environment = az_environment(endpoint)
        with using(environment):
            connect("az://bucket")[0].create_dir("bucket")
        yield environment
