"""`s3://`, `gs://` and `az://`, against servers that the tests start on loopback."""

import io
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

import clouds
import polars as pl
import pytest
from checking import only, refused
from lakes import iceberg_table
from loading import asking, cells, refusal

from modelcheck.tables.formats import scans
from modelcheck.tables.load import load
from modelcheck.tables.sources import FileSource, cloud

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def s3():
    with clouds.s3() as environment:
        yield environment


@pytest.fixture(scope="module")
def gs():
    with clouds.gs() as environment:
        yield environment


@pytest.fixture(scope="module")
def az():
    with clouds.az() as environment:
        yield environment


@pytest.fixture(params=["s3", "gs", "az"])
def root(request):
    """The address of a folder that no other test uses."""
    with clouds.using(request.getfixturevalue(request.param)):
        yield f"{request.param}://bucket/{uuid4().hex}"


def put(root, objects):
    for key, content in objects.items():
        cloud.write_bytes(f"{root}/{key}", content)


def upload(folder, root):
    for file in folder.rglob("*"):
        if file.is_file():
            put(root, {file.relative_to(folder): file.read_bytes()})


def parquet(*values):
    content = io.BytesIO()
    pl.DataFrame({"p": values}).write_parquet(content)
    return content.getvalue()


def values(path):
    return cells(FileSource(path), p="number")["p"]


def test_files_folders_and_globs(root):
    put(
        root,
        {
            "one.parquet": parquet(1),
            "run [1].parquet": parquet(5),
            "one.csv": b"Title\np;q\n0,5;a\n",
            "lake/day=01/a.parquet": parquet(1, 2),
            "lake/day=02/a.parquet": parquet(3),
            "lake/_SUCCESS": b"",
            "empty.csv": b"",
            "broken/a.parquet": parquet(1),
            "broken/b.parquet": parquet(1)[:-20],
            "half/a.parquet": parquet(1),
            "half/_temporary/0/b.parquet": parquet(2),
        },
    )
    for path, expected in {"one.parquet": [1], "run [1].parquet": [5], "one.csv": [0.5]}.items():
        assert values(f"{root}/{path}") == expected
    whole = {"p": [1, 2, 3], "day": ["01", "01", "02"]}
    for path in ("lake/", "lake", "lake/**/*.parquet"):
        assert cells(FileSource(f"{root}/{path}"), p="number", day="key") == whole
    assert cells(FileSource(f"{root}/lake/*2/*.parquet"), day="key") == {"day": ["02"]}
    for path, words in {
        "empty.csv": f"{root}/empty.csv: the file is empty",
        "nothing/": f"{root}/nothing/: no objects",
        "broken": f"b.parquet in {root}/broken: cannot be read",
        "half/*.parquet": "_temporary",
    }.items():
        assert words in refusal(FileSource(f"{root}/{path}"), p="number")


def test_objects_that_only_mark_folders(s3):
    with clouds.using(s3):
        client = clouds.s3_client()
        for key, content in {
            "marks/day=01/a.parquet": parquet(1),
            "marks/day=01_$folder$": b"",
            "marks/day=01": b"",
            "marked": b"",
            "marked/a.parquet": parquet(4),
            "both.parquet": parquet(1),
            "both.parquet/a.parquet": parquet(6),
            "twice/a.parquet": parquet(1),
            "twice//a.parquet": parquet(2),
        }.items():
            client.put_object(Bucket="bucket", Key=key, Body=content)
        expected = {"marks": [1], "marked": [4], "both.parquet": [1], "both.parquet/": [6]}
        assert {path: values(f"s3://bucket/{path}") for path in expected} == expected
        assert "an object has //" in refusal(FileSource("s3://bucket/twice"), p="number")


def test_abfss_names_its_account(az):
    with clouds.using(az):
        put("az://bucket/named", {"a.parquet": parquet(7)})
        assert values(f"abfss://bucket@{clouds.AZURE_ACCOUNT}.dfs.core.windows.net/named") == [7]
    with clouds.using({}):
        assert "AZURE_STORAGE_ACCOUNT_NAME" in refusal(FileSource("az://bucket/named"))


def test_a_profile_serves_for_listing_and_reading(s3, tmp_path):
    """boto3 is kept out, since polars would take a profile's keys only through it."""
    (keys := tmp_path / "keys").write_text("[gate]\naws_access_key_id=a\naws_secret_access_key=b\n")
    kept = {name: value for name, value in s3.items() if "KEY" not in name}
    program = (
        "import sys; sys.modules['boto3'] = None; import modelcheck\n"
        "modelcheck.assert_passes('mean(p) == 3', 's3://bucket/profile')"
    )
    with clouds.using(s3):
        put("s3://bucket/profile", {"a.parquet": parquet(2, 4)})
    with clouds.using(kept | {"AWS_PROFILE": "gate", "AWS_SHARED_CREDENTIALS_FILE": str(keys)}):
        subprocess.run([sys.executable, "-c", program], check=True, timeout=90)


def test_a_bucket_in_another_region_is_asked_there():
    class Elsewhere(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200 if "/eu-west-1/" in self.headers["Authorization"] else 301)
            self.send_header("x-amz-bucket-region", "eu-west-1")
            self.send_header("Content-Length", "0")
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Elsewhere) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with clouds.using(clouds.s3_environment(f"http://127.0.0.1:{server.server_port}")):
            assert cloud.connect("s3://bucket/a.csv")[0].region == "eu-west-1"
        server.shutdown()


def test_an_object_that_changes_between_passes_is_an_error(root, monkeypatch):
    monkeypatch.setattr(scans, "KEPT_ROWS", 0)
    put(root, {"a.csv": b"p\n1\n"})
    table = load(FileSource(root), asking(p="number"))
    put(root, {"a.csv": b"p\n1\n2\n"})
    with refused("a.csv in", "changed while"):
        list(table.parts)


def test_an_object_is_written_and_removed(root):
    put(root, {"report.csv.gz": b"as it is"})
    filesystem, path = cloud.connect(address := f"{root}/report.csv.gz")
    assert filesystem.open_input_file(path).read() == b"as it is"
    cloud.remove(address)
    cloud.remove(address)
    assert not filesystem.get_file_info(path).is_file
    with refused("cannot be written"):
        cloud.write_bytes(address.replace("bucket", "absent"), b"")


def scored(rows, guess):
    return pl.DataFrame({"y_true": [1] * rows, "y_pred": guess, "c": "D E/%"}).to_arrow()


def test_a_delta_table(root, tmp_path):
    deltalake = pytest.importorskip("deltalake")
    deltalake.write_deltalake(tmp_path, scored(9, 1), partition_by=["c"])
    deltalake.write_deltalake(tmp_path, scored(2, 0), partition_by=["c"], mode="overwrite")
    deltalake.DeltaTable(tmp_path).create_checkpoint()
    deltalake.write_deltalake(tmp_path, scored(1, 0), mode="append")
    upload(tmp_path, root)
    assert cells(FileSource(root), y_pred="number", c="key") == {
        "y_pred": [0] * 3,
        "c": ["D E/%"] * 3,
    }
    assert only("rows > 0", {"path": root, "version": 0}).value == 9
    partition = next(tmp_path.glob("c=*")).name
    for inside in ("**/*.parquet", partition, f"{partition}/*.parquet"):
        assert "Delta table" in refusal(FileSource(f"{root}/{inside}"))

    deltalake.DeltaTable(tmp_path).alter.add_feature(
        deltalake.TableFeatures.DeletionVectors, allow_protocol_versions_increase=True
    )
    upload(tmp_path, root)
    assert "deletionVectors" in refusal(FileSource(root), y_pred="number")


def test_an_iceberg_table(root, tmp_path):
    table = iceberg_table(tmp_path, scored(9, 1).schema)
    table.append(scored(9, 1))
    table.overwrite(scored(2, 0))
    upload(tmp_path / "t", root)
    (tmp_path / "t").rename(tmp_path / "gone")
    assert cells(FileSource(root), y_pred="number") == {"y_pred": [0, 0]}
    assert "Iceberg table" in refusal(FileSource(f"{root}/data"))


@pytest.mark.parametrize("scheme", ["s3", "gs", "az"])
@pytest.mark.parametrize("hangs", [False, True])
def test_a_server_that_refuses_or_hangs_is_an_error(scheme, hangs):
    """In a process of its own, which must also come to its end."""
    program = (
        "from modelcheck.tables.sources import cloud; import modelcheck\n"
        "cloud.SILENT_SECONDS, cloud.ATTEMPTS = 1, 1\n"
        f"modelcheck.evaluate('rows > 0', '{scheme}://bucket/a.csv')"
    )
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        if hangs:
            ours.listen()
        endpoint = f"http://127.0.0.1:{ours.getsockname()[1]}"
        with clouds.using(getattr(clouds, f"{scheme}_environment")(endpoint)):
            command = [sys.executable, "-c", program]
            done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    assert f"{scheme}://bucket/a.csv: cannot be read" in done.stderr
