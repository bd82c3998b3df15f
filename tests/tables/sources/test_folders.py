"""Folders as jobs leave them, and files that change while they are read."""

import gzip
import os

import polars as pl
import pytest
from checking import refused
from command_line import cli
from loading import asking, cells, refusal, saved

import modelcheck
from modelcheck.tables.formats import scans
from modelcheck.tables.load import load
from modelcheck.tables.raw import Selection
from modelcheck.tables.sources import FileSource, QuerySource, SparkPath, source_of_frame

ROW = "p\n1\n"


def written(folder, files):
    """Each file is a second younger than the one before."""
    for second, (name, content) in enumerate(files.items()):
        saved(folder, content, name)
        os.utime(folder / name, (second, second))


@pytest.mark.parametrize("path", ["out", "out/*/*.csv", "out/day=1", "out/day=1/*.csv", "o*"])
@pytest.mark.parametrize(
    ("left", "sign"),
    [
        ("out/_temporary/0/b.csv", "_temporary"),
        ("out/.spark-staging-1f/b.csv", ".spark-staging-1f"),
        ("out/day=1/_started_71", "_started_71"),
        ("out/day=1/b.csv._COPYING_", "b.csv._COPYING_"),
        ("out/day=1/b.csv.part", "b.csv.part"),
    ],
)
def test_unfinished_output_is_an_error(tmp_path, path, left, sign):
    written(tmp_path, {"out/day=1/a.csv": ROW, left: ROW})
    assert f"{sign} shows that the writing" in refusal(FileSource(path, tmp_path))


def test_half_a_file_is_an_error_by_its_own_name_too(tmp_path):
    assert "not finished" in refusal(saved(tmp_path, ROW, "a.csv._COPYING_"))


def test_an_earlier_jobs_success_does_not_cover_newer_parts(tmp_path):
    written(tmp_path, {"a.csv": ROW, "_SUCCESS": "", "_temporary/0/c.csv": ROW})
    assert cells(tmp_path, p="number") == {"p": [1]}
    saved(tmp_path, ROW, "b.csv")
    assert "_temporary" in refusal(tmp_path)


def test_what_does_not_belong_to_the_table_is_no_sign(tmp_path):
    beside = {"_temporary/x": "", "out/b.json._COPYING_": "", "out/_started_7": ""}
    written(tmp_path, {"t.csv": ROW, "out/a.csv": ROW, "out/_committed_7": "", **beside})
    written(tmp_path, {"dask/0.part": ROW})
    for path in ("t.csv", "out/*.csv", "dask"):
        assert cells(FileSource(path, tmp_path), p="number") == {"p": [1]}


@pytest.mark.parametrize(
    ("name", "empty"), [("0.csv", b""), ("0.csv.gz", gzip.compress(b"", mtime=0))]
)
def test_an_empty_part_is_passed_over_only_beside_success(tmp_path, name, empty):
    written(tmp_path, {f"out/day=1/{name}": empty, "out/day=1/1.csv": ROW})
    assert "is empty" in refusal(tmp_path / "out", p="number")
    written(tmp_path, {"out/_SUCCESS": ""})
    for path in ("out", "out/day=1", "out/*/*.csv*"):
        (origin,) = load(FileSource(path, tmp_path), asking(p="number")).origins
        assert (origin.rows, origin.notes) == (1, ("1 empty part passed over",))
    (tmp_path / "out/day=1/1.csv").unlink()
    assert "no rows" in refusal(tmp_path / "out")


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_file_that_changes_between_passes_is_an_error(tmp_path, monkeypatch, ending):
    monkeypatch.setattr(scans, "KEPT_ROWS", 0)

    def write(*values):
        getattr(pl.DataFrame({"p": values}), f"write_{ending}")(tmp_path / f"t.{ending}")

    write(1, 2)
    table = load(FileSource(str(tmp_path)), asking(p="number"))
    write(1, 2, 3)
    with refused(f"t.{ending} in", "changed while"):
        list(table.parts)


def test_a_file_that_grows_during_its_only_reading_is_an_error(tmp_path):
    raw = saved(tmp_path, "p\n" + "1\n" * 300_000).open(frozenset(), "data")
    frames = iter(raw.read(Selection(("p",))).read())
    next(frames)
    with (tmp_path / "t.csv").open("a") as file:
        file.write("2\n")
    with refused("changed while"):
        list(frames)


def test_names_that_are_not_utf8(tmp_path):
    for city, value in [(b"Z\xfcrich", 1), (b"Z\xe4rich", 2)]:
        (folder := tmp_path / os.fsdecode(b"out/city=" + city)).mkdir(parents=True)
        with (folder / os.fsdecode(b"caf\xe9.parquet")).open("wb") as file:
            pl.DataFrame({"p": [value]}).write_parquet(file)
    found = cells(tmp_path / "out", p="number", city="key")
    assert found == {"p": [2, 1], "city": [r"Z\xe4rich", r"Z\xfcrich"]}
    (file := folder / os.fsdecode(b"\xff.csv")).write_text("p\nx\n")
    assert r"\xff.csv in" in refusal(tmp_path / "out", p="number")
    modelcheck.evaluate("rows > 0", file).write(tmp_path / "report.json")
    assert "xff.csv" in (tmp_path / "report.json").read_text()


def test_a_fingerprint_changes_with_the_content_and_the_options(tmp_path):
    source = saved(tmp_path, ROW)
    before = source.fingerprint()
    assert before == source.fingerprint() != saved(tmp_path, ROW, separator=";").fingerprint()
    assert saved(tmp_path, "p\n22\n").fingerprint() != before
    unknown = [FileSource("absent"), FileSource("s3://b/k"), source_of_frame({"p": [1]})]
    assert [source.fingerprint() for source in unknown] == [None] * 3


def test_the_same_table_under_two_spellings(tmp_path):
    source, frame = saved(tmp_path, ROW, "a/t.csv"), {"p": [1]}
    same = [
        (source, FileSource("../a", tmp_path / "a")),
        (source, SparkPath("spark", "a/*.csv", tmp_path)),
        (FileSource("s3://b/k"), FileSource("s3://b/k/", tmp_path)),
        (QuerySource("sqlite:///a", "SELECT 1;"), QuerySource("sqlite:///a", "SELECT 1")),
        (source_of_frame(frame), source_of_frame(frame)),
    ]
    other = [
        (source, saved(tmp_path, ROW, "b/t.csv")),
        (source, FileSource("a/t.csv", tmp_path, sheet="Old")),
        (source, source_of_frame(frame)),
        (FileSource("s3://b/k", version="0"), SparkPath("spark", "s3://b/k", version="1")),
        (source_of_frame(frame), source_of_frame(dict(frame))),
    ]
    assert all(a.is_same_table(b) and b.is_same_table(a) for a, b in same)
    assert not any(a.is_same_table(b) or b.is_same_table(a) for a, b in other)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ("ftp://127.0.0.1/t.csv", "only local paths and s3://"),
        ("s3://", "no bucket"),
        ("{url: t.db, query: SELECT 1}", "starts with postgresql://"),
        ("{url: 'sqlite:///t.db', query: DROP TABLE t}", "never writes"),
        ("{path: t, version: newest}", "'version' must be"),
        ("{path: t, header: [a, a]}", "twice"),
    ],
)
def test_lint_refuses_what_needs_no_reading(tmp_path, data, words):
    (file := tmp_path / "a.yaml").write_text(f"data: {data}\nrules: [rows > 0]")
    outcome = cli("lint", str(file))
    assert (outcome.status, words in outcome.err) == (2, True)
