"""What a run leaves behind, and what it must leave alone."""

import csv
import json
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import clouds
import polars as pl
import pytest
from command_line import TABLE, cli, folder, process, read_json, write  # noqa: F401
from made_reports import broken, report, result, rule, suite

import modelcheck
from modelcheck import outputs
from modelcheck.tables.sources.cloud import connect, write_bytes

REPORTS = [f"--report=r.{ending}" for ending in ("json", "html", "md", "xml", "prom")]
KILLED = {
    "on loading": "import os\nos._exit(9)",
    "on measuring": (
        "import os, modelcheck\n@modelcheck.evaluator(better='lower')\ndef f(target): os._exit(9)"
    ),
}


@pytest.mark.parametrize("when", KILLED)
def test_a_kill_leaves_no_old_report_but_the_prom_file(when):
    cli("check", "good.yaml", *REPORTS)
    write("p.py", KILLED[when])
    write("r.yaml", "data: t.csv\nplugins: [p.py]\nrules: [f < 1]")
    with process("check", "r.yaml", *REPORTS) as run:
        assert run.wait() == 9
    assert sorted(path.name for path in Path().glob("r.*")) == ["r.prom", "r.yaml"]


def test_a_report_keeps_its_permissions_and_its_link_though_it_is_taken_away():
    write("today.json", "old")
    Path("today.json").chmod(0o640)
    Path("r.json").symlink_to("today.json")
    cli("check", "good.yaml", "--report", "r.json")
    assert read_json("today.json")["passed"]
    assert (Path("r.json").is_symlink(), Path("r.json").stat().st_mode & 0o777) == (True, 0o640)


@pytest.mark.parametrize(
    "address",
    [
        "ftp://me:hunter2@127.0.0.1:1/out{}",
        "https://127.0.0.1:1/hunter2/out{}",
        "s3://bucket/out{}?key=hunter2",
        "mysql:/me:hunter2@127.0.0.1:1/out{}",
        "host=127.0.0.1 password=hunter2 dbname=out{}",
    ],
)
@pytest.mark.parametrize(
    ("option", "ending"), [("--report", ".json"), ("--history", ""), ("--failing-rows", ".csv")]
)
def test_an_unsupported_address_makes_nothing_and_shows_no_secret(option, ending, address):
    before = set(Path().iterdir())
    run = cli("check", "good.yaml", option, address.format(ending), "--report", "r.md")
    assert (run.status, "such an address" in run.err) == (2, True)
    assert "hunter2" not in run.out + run.err + Path("r.md").read_text("utf-8")
    assert set(Path().iterdir()) - before == {Path("r.md")}


@pytest.mark.parametrize(
    ("rules", "target"),
    [
        ("data: t.csv\nrules: [f1 > 0]", "t.csv"),
        ("data: t.csv\nrules: [f1 >", "t.csv"),
        ("data: parts\nrules: [recal > 0]", "parts/a.csv"),
        ("data: {path: parts}\nrules: [recal > 0]", "parts/a.csv"),
        ("extends: [good.yaml]\nrules: [recal > 0]", "t.csv"),
        ("data: parts\ncontract: {id: {in: {data: t.csv, column: id}}}", "t.csv"),
        ("data: parts\nrules: [f1 > 0]", "parts/new.csv"),
        ("data: '*.csv'\nrules: [f1 > 0]", "new.csv"),
    ],
)
def test_failing_rows_never_replace_a_table_or_join_it(rules, target):
    write("parts/a.csv", TABLE)
    write("r.yaml", rules)
    run = cli("check", "r.yaml", "--failing-rows", target)
    assert (run.status, "overwrite" in run.err) == (2, True)
    assert [path.read_text() for path in Path().rglob("*.csv")] == [TABLE, TABLE]


def test_a_report_never_replaces_a_file_that_is_extended():
    write("policy.json", policy := '{"rules": ["f1 > 0"]}')
    write("r.yaml", "data: t.csv\nextends: policy.json")
    assert cli("check", "r.yaml", "--report", "policy.json").status == 2
    assert Path("policy.json").read_text() == policy


@pytest.mark.parametrize("arguments", [["absent.yaml"], ["good.yaml", "--no-such-option"]])
def test_stale_failing_rows_do_not_survive_a_broken_run(arguments):
    write("bad.csv", "stale")
    assert cli("check", "--failing-rows", "bad.csv", *arguments).status == 2
    assert not Path("bad.csv").exists()


@pytest.mark.parametrize(("name", "read"), [("b.csv", pl.read_csv), ("b.parquet", pl.read_parquet)])
def test_a_run_with_no_failing_row_leaves_a_file_with_none(name, read):
    write(name, "stale")
    assert cli("check", "good.yaml", "--failing-rows", name).status == 0
    assert (read(name).height, read(name).columns[-1]) == (0, "modelcheck_rules")


def with_rows(*frames, name="fraud"):
    named = [pl.DataFrame(frame).with_columns(modelcheck_rules=pl.lit("r")) for frame in frames]
    return replace(suite(rule(result(0.1)), name=name), failing_rows=lambda: iter(named))


def delivered(made, name):
    return outputs.named([], [name]).prepared([]).deliver(made)


def test_a_spreadsheet_finds_no_formula_in_the_failing_rows():
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", " =1", '=HYPERLINK("x","y")']
    plain = ["-5", "+1.5e3", "a=b", "two\nlines", "007", "Zürich"]
    cells = formulas + plain
    frame = pl.DataFrame({"=head": cells, "n": [-1.5] * len(cells)})
    frame = frame.with_columns(kind=pl.nth(0).cast(pl.Categorical))
    delivered(report(with_rows(frame[:3], frame[3:])), "bad.csv")
    with Path("bad.csv").open(newline="", encoding="utf-8") as file:
        head, *rows = csv.reader(file)
    assert head == ["'=head", "n", "kind", "modelcheck_rules"]
    assert rows == [[cell, "-1.5", cell, "r"] for cell in [*(f"'{f}" for f in formulas), *plain]]


def test_columns_of_any_type_reach_both_formats():
    cells = {"tags": [["a"], None], "at": [{"x": 1}] * 2, "raw": [b"\xff"] * 2}
    made = report(with_rows(cells | {"wait": [timedelta(1)] * 2, "day": [date(2027, 1, 4)] * 2}))
    delivered(made, "bad.parquet"), delivered(made, "bad.csv")
    assert pl.read_parquet("bad.parquet").equals(made.failing_rows())
    assert pl.read_csv("bad.csv").row(0) == ('["a"]', '{"x": 1}', "ff", "P1D", "2027-01-04", "r")


def test_the_rows_of_several_suites_share_one_table():
    first, second = with_rows({"id": [1], "x": [0.5]}, name="a"), with_rows({"id": ["k"]}, name="b")
    made = report(first, broken(), second)
    delivered(made, "bad.parquet")
    assert pl.read_parquet("bad.parquet").equals(made.failing_rows())
    assert made.failing_rows().to_dicts() == [
        {"id": "1", "x": 0.5, "modelcheck_rules": "r", "modelcheck_suite": "a"},
        {"id": "k", "x": None, "modelcheck_rules": "r", "modelcheck_suite": "b"},
    ]


def test_rows_that_break_off_leave_no_file_and_an_error():
    def frames():
        yield pl.DataFrame({"modelcheck_rules": ["r"]})
        raise modelcheck.ModelcheckError("the table is gone")

    before = set(Path().iterdir())
    made = report(replace(suite(rule(result(0.9))), failing_rows=frames))
    assert delivered(made, "bad.parquet").errors == ["the table is gone"]
    assert set(Path().iterdir()) == before


def test_confidence_is_as_the_key():
    run = cli("check", "good.yaml", "--confidence", "0.95", "--format", "json")
    assert (run.status, len(run.results[0]["interval"])) == (1, 2)


@pytest.fixture(scope="module", params=["s3", "gs", "az"])
def server(request):
    with getattr(clouds, request.param)() as environment:
        yield f"{request.param}://bucket", environment


@pytest.fixture
def bucket(server):
    with clouds.using(server[1]):
        yield server[0]


def download(address):
    filesystem, path = connect(address)
    with filesystem.open_input_file(path) as file:
        return file.read()


@pytest.mark.slow
def test_reports_and_failing_rows_go_to_a_cloud(bucket):
    before = set(Path().iterdir())
    options = [f"--report={bucket}/out/r.json", f"--failing-rows={bucket}/out/bad.parquet"]
    for name, status in [("good.yaml", 0), ("miss.yaml", 1)]:
        assert cli("check", name, *options).status == status
        assert json.loads(download(f"{bucket}/out/r.json"))["passed"] is (status == 0)
        assert pl.read_parquet(download(f"{bucket}/out/bad.parquet")).height == 0
    assert cli("check", "absent.yaml", *options).status == 2
    with pytest.raises(FileNotFoundError):
        download(f"{bucket}/out/bad.parquet")
    modelcheck.evaluate("good.yaml").write(f"{bucket}/r.prom")
    assert b'report="r.prom"' in download(f"{bucket}/r.prom")
    assert set(Path().iterdir()) == before


@pytest.mark.slow
@pytest.mark.parametrize("table", ["in/t.csv", "in/", "in/*.csv", "**/t.csv"])
def test_a_table_in_a_cloud_is_not_overwritten(bucket, table):
    write_bytes(f"{bucket}/in/t.csv", TABLE.encode())
    run = cli("check", "good.yaml", f"--data={bucket}/{table}", f"--failing-rows={bucket}/in/t.csv")
    assert (run.status, download(f"{bucket}/in/t.csv")) == (2, TABLE.encode())


@pytest.mark.slow
def test_a_bucket_that_cannot_be_written_is_found_before_the_table_is_read(bucket):
    run = cli("check", "good.yaml", "--data=absent.csv", f"--report={bucket}-absent/r.json")
    assert (run.status, "r.json" in run.err, "absent.csv" in run.err) == (2, True, False)
