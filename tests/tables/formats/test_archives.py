"""Compressed files, zip archives and Inspect's logs."""

import io
import json
import lzma
import pickle
import zlib
from zipfile import ZIP_DEFLATED, ZipFile

import polars as pl
import pyarrow as pa
import pytest
from loading import cells, refusal, saved, workbook

from modelcheck.tables.formats import archives

TABLE = pl.DataFrame({"p": [n / 7 for n in range(3000)]})
METHODS = {".gz": "gzip", ".zst": "zstd", ".bz2": "bz2"}


def content(ending):
    writer = {".csv": "write_csv", ".jsonl": "write_ndjson", ".parquet": "write_parquet"}[ending]
    getattr(TABLE, writer)(stream := io.BytesIO())
    return stream.getvalue()


def compressed(text, ending):
    with pa.CompressedOutputStream(stream := pa.BufferOutputStream(), METHODS[ending]) as packer:
        packer.write(text)
    return stream.getvalue().to_pybytes()


def zipped(members, zstd=False):
    with ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, text in members:
            if not zstd:
                archive.writestr(name, text, ZIP_DEFLATED)
                continue
            archive.writestr(name, compressed(text, ".zst"))
            info = archive.infolist()[-1]
            info.compress_type, info.file_size, info.CRC = 93, len(text), zlib.crc32(text)
    return stream.getvalue()


@pytest.mark.parametrize("inner", [".csv", ".jsonl", ".parquet"])
@pytest.mark.parametrize("outer", [*METHODS, ".zip"])
def test_a_packed_table_is_read_and_a_cut_one_is_refused(tmp_path, inner, outer):
    if outer == ".zip":
        packed = zipped([(f"a/t{inner}", content(inner)), (f"__MACOSX/a/._t{inner}", b"x")])
    else:
        packed = compressed(content(inner), outer)
    name = f"t{inner}{outer}"
    assert cells(saved(tmp_path, packed, name), p="number") == TABLE.to_dict(as_series=False)
    assert f"{name}: cannot be read" in refusal(saved(tmp_path, packed[:-30], name), p="number")


@pytest.mark.parametrize("ending", METHODS)
def test_files_that_were_packed_apart_and_joined_keep_every_row(tmp_path, ending):
    packed = compressed(b"p\n1\n", ending) + compressed(b"2\n", ending)
    assert cells(saved(tmp_path, packed, f"t.csv{ending}"), p="number") == {"p": [1, 2]}


@pytest.mark.parametrize(
    ("name", "packed", "words"),
    [
        ("t.zip", zipped([("a.csv", b"p\n1\n"), ("b.csv", b"p\n2\n")]), "'a.csv', 'b.csv'"),
        ("t.zip", zipped([]), "holds no file"),
        ("t.zip", zipped([("t.zip", zipped([("a.csv", b"p\n1\n")]))]), "packed once more"),
        ("t.csv", compressed(b"p\n1\n", ".zst"), "is zstd, not CSV"),
        ("t.csv.zst", b"p\n1\n", "is not zstd"),
        ("t.csv.xz", lzma.compress(b"p\n1\n"), "is xz, which is not read"),
        ("t.pkl", pickle.dumps([1]), "is a pickle"),
        ("t.eval", zipped([("a.csv", b"p\n1\n")]), "not an Inspect log"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_unpacked_says_what_it_is(tmp_path, name, packed, words):
    assert words in refusal(saved(tmp_path, packed, name), p="number")


def test_nothing_unpacks_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "MOST_BYTES", 100_000)
    rows = b"p\n" + b"1\n" * 1_000_000
    files = {f"t.csv{ending}": compressed(rows, ending) for ending in METHODS}
    files |= {"t.zip": zipped([("t.csv", rows)]), "t.eval": zipped([("header.json", rows)])}
    for name, packed in files.items():
        assert "unpacks to more than" in refusal(saved(tmp_path, packed, name), p="number"), name
    with ZipFile(book := workbook(tmp_path / "t.xlsx", one=[["p"], [1]]), "a") as archive:
        archive.writestr("xl/large.xml", rows * 10, ZIP_DEFLATED)
    assert "unpacks to more than" in refusal(book, p="number")


def test_a_header_may_start_as_a_signature_does(tmp_path):
    assert cells(saved(tmp_path, "ORCID,p\nx,1\n"), p="number") == {"p": [1]}


def sample(id, value):
    return {"id": id, "epoch": 1, "scores": {"match": {"value": value}}}


def logs(folder, samples, **changes):
    """The same log in each of the ways that Inspect writes one."""
    header = {"status": "success", "eval": {"task": "t"}, "results": {"completed_samples": 2}}
    header |= changes
    yield saved(folder, json.dumps({**header, "samples": samples}, indent=2), "t.json")
    members = [(f"samples/{row['id']}_epoch_1.json", row) for row in samples]
    members = [
        (name, json.dumps(part).encode()) for name, part in [*members, ("header.json", header)]
    ]
    yield from (saved(folder, zipped(members, zstd), "t.eval") for zstd in (False, True))


def test_the_samples_of_an_inspect_log_are_rows(tmp_path):
    name = "scores.match.value"
    for source in logs(tmp_path, [sample(1, "C"), sample(2, "I"), {"id": 3, "error": {}}]):
        assert cells(source, **{name: "key"}) == {name: ["C", "I", None]}


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"status": "error"}, "did not finish: its status is 'error'"),
        ({"status": "cancelled"}, "did not finish"),
        ({"invalidated": True}, "invalidated"),
        ({"results": {"completed_samples": 9}}, "holds 2 of the 9 samples"),
    ],
)
def test_an_incomplete_inspect_log_is_refused(tmp_path, changes, words):
    for source in logs(tmp_path, [sample(1, "C"), sample(2, "C")], **changes):
        assert words in refusal(source, id="key")


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_an_eval_that_is_running_or_ran_a_sample_again(tmp_path):
    first, second = (("samples/1.json", json.dumps({"id": 1, "p": p})) for p in (1, 0))
    running = zipped([("_journal/start.json", "{}"), first])
    assert "did not finish" in refusal(saved(tmp_path, running, "t.eval"), p="number")
    header = ("header.json", json.dumps({"status": "success", "eval": {"task": "t"}}))
    again = saved(tmp_path, zipped([first, second, header]), "t.eval")
    assert cells(again, p="number") == {"p": [0]}
