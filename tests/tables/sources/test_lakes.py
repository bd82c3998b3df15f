"""Delta and Iceberg tables give their current rows, and no path leads to deleted ones."""

import json
import shutil
import struct
import zlib
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from uuid import uuid4

import polars as pl
import pyarrow as pa
import pytest
from checking import only, refused
from lakes import iceberg_catalogue, iceberg_table
from loading import asking, cells, refusal, saved

import modelcheck
from modelcheck.tables.formats import scans
from modelcheck.tables.load import load
from modelcheck.tables.sources import FileSource

deltalake = pytest.importorskip("deltalake", reason="the Delta tests need deltalake")
pytestmark = pytest.mark.filterwarnings("ignore:Delete operation did not match")


class Delta:
    def __init__(self, folder, schema, partition=None):
        self.path, self.partition = folder / "t", partition

    def write(self, rows, mode="append"):
        """The version that this makes."""
        deltalake.write_deltalake(self.path, rows, mode=mode, partition_by=self.partition)
        return deltalake.DeltaTable(self.path).version()


class Iceberg:
    def __init__(self, folder, schema, partition=None):
        self.path, self.table = folder / "t", iceberg_table(folder, schema)
        if partition:
            with self.table.update_spec() as spec:
                spec.add_identity(partition)

    def write(self, rows, mode="append"):
        getattr(self.table, mode)(rows)
        return self.table.current_snapshot().snapshot_id


@pytest.fixture(params=[Delta, Iceberg])
def kind(request):
    return request.param


def scored(*guesses):
    return pl.DataFrame({"p": guesses, "c": "DE"}).to_arrow()


def values(path, **options):
    return sorted(cells(FileSource(str(path), **options), p="number")["p"])


@pytest.fixture
def overwritten(kind, tmp_path):
    lake = kind(tmp_path, scored(1).schema, "c")
    lake.first, lake.last = lake.write(scored(1, 2, 3)), lake.write(scored(9), "overwrite")
    return lake


def test_the_current_rows_and_an_earlier_version_are_read_and_recorded(overwritten):
    for version, expected in [(None, [9]), (str(overwritten.first), [1, 2, 3])]:
        assert values(overwritten.path, version=version) == expected
        (origin,) = load(FileSource(str(overwritten.path), version=version), asking()).origins
        assert origin.rows == len(expected)
        assert origin.notes[0].endswith(f" {version or overwritten.last}")
    assert "77" in refusal(FileSource(str(overwritten.path), version="77"), p="number")


def test_no_other_path_leads_to_its_files(overwritten, tmp_path):
    file = next(overwritten.path.rglob("*.parquet"))
    (tmp_path / "link").symlink_to(file.parent)
    (tmp_path / "links").mkdir()
    (tmp_path / "links/a.parquet").symlink_to(file)
    paths = ["t/**/*.parquet", "t/*", file.parent, file, "link", "links", ".", "*/**/c=*/*.parquet"]
    for path in paths:
        assert "Give the table's own folder" in refusal(FileSource(str(path), tmp_path)), path
    assert "own folder" in refusal(FileSource("*.parquet", file.parent))


@pytest.mark.parametrize(("log", "words"), [(".hoodie", "Hudi"), ("_spark_metadata", "stream")])
def test_other_logs_are_refused(tmp_path, log, words):
    saved(tmp_path, "p\n1\n", "t/c=DE/a.csv")
    saved(tmp_path, "v1", f"t/{log}/0")
    for path in ("t", "t/c=DE", "t/*/*.csv"):
        assert words in refusal(FileSource(path, tmp_path))


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (["bucket-0/a.csv", "snapshot/snapshot-1"], "Paimon"),
        (["base_0000002/a.csv", "delete_delta_0000003_0000003_0000/a.csv"], "Hive"),
    ],
)
def test_paimon_and_transactional_hive_are_refused(tmp_path, files, words):
    for file in files:
        saved(tmp_path, "p\n1\n", f"t/{file}")
    for path in ("t", "t/*/*.csv", f"t/{files[0]}"):
        assert words in refusal(FileSource(path, tmp_path))
    assert cells(saved(tmp_path, "p\n1\n", "base_20270104/a.csv"), p="number") == {"p": [1]}


def test_a_folder_that_is_merely_called_metadata_is_no_log(tmp_path):
    saved(tmp_path, "{}", "metadata/model.json")
    assert cells(saved(tmp_path, "p\n1\n", "data/t.csv"), p="number") == {"p": [1]}


def test_options_that_do_not_apply_are_refused(overwritten, tmp_path):
    assert "but `version`" in refusal(FileSource(str(overwritten.path), separator=";"))
    assert "has no `version`" in refusal(saved(tmp_path, "p\n1\n", version="0"))


def test_a_version_and_a_new_commit_each_make_another_table(overwritten):
    now = FileSource(str(overwritten.path))
    earlier = FileSource(str(overwritten.path), version=str(overwritten.first))
    assert now.is_same_table(FileSource("t/", overwritten.path.parent))
    assert not now.is_same_table(earlier)
    assert now.is_same_table(FileSource(str(overwritten.path), version=str(overwritten.last)))
    before = now.fingerprint()
    assert before == now.fingerprint() != earlier.fingerprint()
    overwritten.write(scored(5))
    assert now.fingerprint() != before


def test_every_pass_reads_the_version_that_was_opened(overwritten, monkeypatch):
    monkeypatch.setattr(scans, "KEPT_ROWS", 0)
    table = load(FileSource(str(overwritten.path)), asking(p="number"))
    overwritten.write(scored(5, 5), "overwrite")
    assert not table.parts.fits
    assert [row for part in table.parts for row in part.rows()] == [(9,)]


def test_a_lost_file_is_an_error(overwritten):
    for file in overwritten.path.rglob("*.parquet"):
        file.unlink()
    assert "cannot be read" in refusal(FileSource(str(overwritten.path)), p="number")
    with refused("cannot be read"):
        only("rows > 0", overwritten.path)


def test_a_nested_field(kind, tmp_path):
    rows = pa.table({"answer": [{"scores": [0.25]}, {"scores": [0.75]}]})
    (lake := kind(tmp_path, rows.schema)).write(rows)
    assert cells(lake.path, **{"answer.scores[0]": "number"}) == {"answer.scores[0]": [0.25, 0.75]}


def test_names_and_types_keep_their_meaning(kind, tmp_path):
    noon = datetime(2025, 1, 1, 12, tzinfo=UTC)
    columns = {"Big Name": [Decimal("0.05")], "a.b": ["007"], "at": [noon], "s": [{"x": 2}]}
    lake = kind(tmp_path, (rows := pa.table(columns)).schema)
    lake.write(rows)
    kinds = {"Big Name": "number", "a.b": "key", "at": "time"}
    found = cells(lake.path, options={"timezone": "Asia/Tokyo"}, **kinds)
    assert found == {"Big Name": [0.05], "a.b": ["007"], "at": [noon]}


DAYS = [datetime(2025, 1, day, 12, tzinfo=UTC) for day in (1, 5, 9, 10)]
TIMES = {
    "instant": lambda moment: moment,
    "local": lambda moment: moment.replace(tzinfo=None),
    "day": datetime.date,
    "text": lambda moment: f"{moment.date()}",
}


@pytest.mark.parametrize("timezone", ["Pacific/Kiritimati", "Etc/GMT+12"])
@pytest.mark.parametrize(
    ("kind", "stored"),
    [*((Delta, stored) for stored in TIMES), *((Iceberg, stored) for stored in list(TIMES)[:3])],
)
def test_under_last_the_files_of_other_days_are_not_opened(kind, stored, timezone, tmp_path):
    times = pa.table({"ts": [*map(TIMES[stored], DAYS), None], "p": [1, 2, 3, 4, 5]})
    lake = kind(tmp_path, times.schema, "ts" if stored in ("day", "text") else None)
    lake.write(times.slice(0, 2))
    old = list(lake.path.rglob("*.parquet"))
    lake.write(times.slice(2))
    for file in old:
        file.write_bytes(b"spoilt")
    keys = {"columns": {"time": "ts"}, "timezone": timezone, "now": DAYS[-1] + timedelta(hours=6)}
    for allowed, status in [("90%", "pass"), (0, "inconclusive")]:  # One row has no time.
        rules = [{"check": "mean(p) > 0", "last": "36h", "allow_missing": allowed}]
        ours, expected = (modelcheck.evaluate(rules, data, **keys) for data in (lake.path, times))
        assert ours.results == expected.results
        assert (ours.results[0].status, ours.suites[0].origins[0].rows) == (status, 5)


def test_a_delta_column_that_was_added_is_missing_in_earlier_rows(tmp_path):
    deltalake.write_deltalake(tmp_path, scored(1))
    deltalake.write_deltalake(tmp_path, pa.table({"q": [2]}), mode="append", schema_mode="merge")
    assert set(cells(tmp_path, q="number")["q"]) == {None, 2}


def test_rows_under_a_deletion_vector_are_gone(tmp_path):
    """The vector is written here as the Delta protocol gives it, since deltalake rewrites files."""
    roaring = pytest.importorskip("pyroaring")
    settings = {"delta.enableDeletionVectors": "true"}
    deltalake.write_deltalake(tmp_path, scored(1, 2, 3), configuration=settings)
    log = tmp_path / "_delta_log"
    actions = map(json.loads, (log / f"{0:020}.json").read_text().splitlines())
    added = next(action["add"] for action in actions if "add" in action)
    bitmap = struct.pack("<IQI", 1681511377, 1, 0) + roaring.BitMap([1]).serialize()
    framed = struct.pack(">BI", 1, len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap))
    (file := tmp_path / f"deletion_vector_{uuid4()}.bin").write_bytes(framed)
    vector = {"storageType": "p", "pathOrInlineDv": file.as_uri(), "offset": 1}
    vector |= {"sizeInBytes": len(bitmap), "cardinality": 1}
    removed = {"path": added["path"], "dataChange": True, "deletionTimestamp": 1}
    commit = [{"remove": removed}, {"add": added | {"deletionVector": vector}}]
    (log / f"{1:020}.json").write_text("\n".join(map(json.dumps, commit)))
    assert values(tmp_path) == [1, 3]


def test_a_delta_feature_that_is_unknown_is_an_error(tmp_path):
    deltalake.write_deltalake(tmp_path, scored(1))
    features = {"readerFeatures": ["future"], "writerFeatures": ["future"]}
    protocol = {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **features}}
    (tmp_path / f"_delta_log/{1:020}.json").write_text(json.dumps(protocol))
    assert "future" in refusal(tmp_path, p="number")


def test_iceberg_columns_go_by_their_ids(tmp_path):
    lake = Iceberg(tmp_path, scored(1).schema)
    first = lake.write(scored(1))
    with lake.table.update_schema() as schema:
        schema.rename_column("p", "old")
    with lake.table.update_schema() as schema:
        schema.union_by_name(scored(1).schema)
    assert cells(lake.path, p="number", old="number") == {"p": [None], "old": [1]}
    assert values(lake.path, version=str(first)) == [1]


@pytest.mark.parametrize("content", ["POSITION_DELETES", "EQUALITY_DELETES"])
def test_iceberg_rows_that_a_delete_file_names_are_gone_or_an_error(tmp_path, monkeypatch, content):
    """pyiceberg writes no delete files, so its writer is made to list one."""
    lake = Iceberg(tmp_path, scored(1).schema)
    from pyiceberg import manifest
    from pyiceberg.typedef import Record

    lake.write(scored(1, 2, 3))
    (task,) = lake.table.scan().plan_files()
    file = lake.path / "data/deletes.parquet"
    pl.DataFrame({"file_path": [task.file.file_path], "pos": [1]}).write_parquet(file)
    deletes = manifest.DataFile.from_args(
        content=manifest.DataFileContent[content],
        file_path=file.as_uri(),
        file_format=manifest.FileFormat.PARQUET,
        partition=Record(),
        record_count=1,
        file_size_in_bytes=file.stat().st_size,
    )
    deletes.spec_id = 0
    of_deletes = manifest.ManifestContent.DELETES
    monkeypatch.setattr(manifest.ManifestWriterV2, "content", lambda _: of_deletes)
    with lake.table.transaction() as change, change.update_snapshot().fast_append() as snapshot:
        snapshot.append_data_file(deletes)
    if content == "POSITION_DELETES":
        assert values(lake.path) == [1, 3]
        assert FileSource(str(lake.path)).open(frozenset(), "data").count() == 2
    else:
        assert "equality deletes" in refusal(lake.path, p="number")


def test_a_copy_of_an_iceberg_table_is_read_where_it_lies(tmp_path):
    lake = Iceberg(tmp_path, scored(1).schema)
    lake.write(scored(1))
    assert values(shutil.move(lake.path, tmp_path / "moved #1")) == [1]


def test_an_iceberg_table_that_was_made_again_is_not_taken_for_the_old_one(tmp_path):
    old = Iceberg(tmp_path, scored(1).schema)
    old.write(scored(1))
    old.write(scored(1))
    iceberg_catalogue(tmp_path).drop_table("n.t")
    new = Iceberg(tmp_path, scored(1).schema)
    new.write(scored(0))
    assert "your catalogue names" in refusal(new.path, p="number")
    assert values(new.table.metadata_location.removeprefix("file://")) == [0]


def test_an_iceberg_commit_that_lost_a_race_is_a_doubt(tmp_path):
    lake = Iceberg(tmp_path, scored(1).schema)
    assert "no rows" in refusal(lake.path, p="number")
    lake.write(scored(1))
    newest = max(lake.path.glob("metadata/*.json"))
    shutil.copy(newest, newest.with_name(f"{newest.name[:5]}-{uuid4()}.metadata.json"))
    assert "your catalogue names" in refusal(lake.path, p="number")
