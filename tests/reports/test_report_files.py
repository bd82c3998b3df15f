import os
import subprocess
import sys
from pathlib import Path

import pytest
from made_reports import broken, report, result, rule, suite

from modelcheck import outputs
from modelcheck.reports.files import FORMAT_BY_ENDING

GREEN = report(suite(rule(result(0.9))))


@pytest.mark.parametrize(("ending", "format"), FORMAT_BY_ENDING.items())
def test_a_broken_run_replaces_a_green_report(tmp_path, ending, format):
    path = tmp_path / "new folder" / f"report{ending.upper()}"
    GREEN.write(path)
    report(broken()).write(str(path))
    assert path.read_text("utf-8").replace(f',report="{path.name}"', "") == report(broken()).render(
        format
    )
    assert list(path.parent.iterdir()) == [path]


def test_the_prom_files_of_two_jobs_share_no_series(tmp_path):
    series = []
    for name in ("hourly.prom", "nightly.prom"):
        GREEN.write(tmp_path / name)
        lines = (tmp_path / name).read_text().splitlines()
        series.append({line.rpartition(" ")[0] for line in lines if not line.startswith("#")})
    assert series[0] and not series[0] & series[1]


def test_permissions_are_those_of_any_new_file_and_then_stay(tmp_path):
    path, plain = tmp_path / "gate.prom", tmp_path / "plain"
    plain.touch()
    GREEN.write(path)
    assert path.stat().st_mode == plain.stat().st_mode
    path.chmod(0o640)
    GREEN.write(path)
    assert path.stat().st_mode & 0o777 == 0o640


def test_a_link_is_written_through(tmp_path):
    (tmp_path / "latest.json").symlink_to("today.json")
    GREEN.write(tmp_path / "latest.json")
    assert (tmp_path / "today.json").read_text() == GREEN.render("json")


def test_a_write_that_fails_leaves_the_old_report_whole(tmp_path):
    path = tmp_path / "report.json"
    path.write_text("old")
    script = f"""
import resource
from made_reports import broken, report
resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
report(broken()).write({str(path)!r})
"""
    command = [sys.executable, "-B", "-c", script]
    run = subprocess.run(
        command, cwd=Path(__file__).parents[1] / "support", capture_output=True, text=True
    )
    assert "the report cannot be written" in run.stderr
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("report.pdf", ".html"),
        ("folder.json", "not a file"),
        ("data.json/report.md", "cannot be written"),
        ("x" * 300 + ".md", "cannot be written"),
        ("data.json", "overwrite"),
        ("folder.json/../data.json", "overwrite"),
        ("soft.json", "overwrite"),
        ("hard.json", "overwrite"),
    ],
    ids=range(8),
)
def test_a_bad_place_is_refused_beforehand(tmp_path, name, message):
    data = tmp_path / "data.json"
    data.write_text("[]")
    (tmp_path / "folder.json").mkdir()
    (tmp_path / "soft.json").symlink_to(data)
    os.link(data, tmp_path / "hard.json")
    planned = outputs.named([str(tmp_path / name)]).prepared([data])
    assert (planned.reports, message in planned.refusals[0]) == ([], True)
    assert data.read_text() == "[]"


def test_checking_a_place_leaves_nothing_there(tmp_path):
    assert outputs.named([str(tmp_path / "report.html")]).prepared([tmp_path / "t.csv"]).reports
    assert list(tmp_path.iterdir()) == []
