import json
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest
from made_reports import TIME, broken, by_country, report, result, rule, suite, with_keys

from modelcheck import ModelcheckError, history

HERE = Path(__file__).parent


@pytest.fixture
def path(tmp_path):
    return tmp_path / "what? 100% #1.db"


def on_day(day, *suites):
    return report(*suites, time=TIME + timedelta(days=day))


def recall(value, limit=0.6, **options):
    return suite(rule(result(value, limit), **options))


def add(path, *suites):
    for day, one in enumerate(suites):
        history.append(path, on_day(day, one))


def writer(path, script):
    start = f"from made_reports import *\nfrom modelcheck import history\npath = {str(path)!r}\n"
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(
        [sys.executable, "-B", "-c", start + script],
        cwd=HERE.parent / "support",
        text=True,
        **pipes,
    )


def test_runs_come_back_oldest_first_with_their_results(path):
    history.append(path, on_day(2, broken("gone", "fraud")))
    add(path, recall(0.9), suite(by_country({"BR": 0.4, "DE": 0.8})))
    runs = json.loads(history.read(path).render("json"))["runs"]
    assert [run["passed"] for run in runs] == [True, False, False]
    assert [one["value"] for one in runs[1]["suites"][0]["results"]] == [0.4, 0.8]
    assert runs[2]["suites"][0]["error"] == "gone"


def test_a_trend_says_since_when_and_a_broken_run_does_not_reset_it(path):
    add(path, recall(0.1), recall(0.9), recall(0.5), broken(name="fraud"), recall(0.4))
    shown = history.read(path).render()
    assert "fraud, recall >= 0.6: failing since 2027-01-06 06:30:00 UTC (3 runs)" in shown
    assert "F.FEF  0.1 -> 0.9 -> 0.5 -> - -> 0.4" in shown
    [trend] = history.read(path).to_dict()["trends"]
    assert trend["failing_since"] == "2027-01-06T06:30:00+00:00"


def test_a_named_rule_keeps_its_trend_when_its_limit_changes(path):
    add(path, recall(0.9, 0.5), recall(0.9, 0.6, name="catch"), recall(0.9, 0.7, name="catch"))
    assert [(t.rule, len(t.points)) for t in history.read(path).trends()] == [("catch", 2)]


def test_a_rule_file_too_broken_to_name_is_forgotten_once_mended(path):
    add(path, broken(name="rules/fraud"))
    assert "rules/fraud: unchecked since" in history.read(path).render()
    mended = with_keys(recall(0.9), file=Path("rules/fraud.modelcheck.yaml"))
    history.append(path, on_day(1, mended))
    assert [trend.suite for trend in history.read(path).trends()] == ["fraud"]


def test_notes_are_not_kept_since_they_may_quote_rows(path):
    add(path, suite(rule(result(0.1, note="broke order-77"), notes=("see order-78",))))
    assert b"order-7" not in path.read_bytes()


def test_a_file_of_format_1_opens_and_grows(path):
    shutil.copy(HERE / "data" / "history-format-1.db", path)
    history.append(path, on_day(9, recall(0.9)))
    read = history.read(path)
    assert [run.verdict for run in read.runs] == ["PASSED", "FAILED", "ERROR", "PASSED"]
    assert [point.value for point in read.trends()[0].points] == [0.9, 0.5, None, 0.9]
    assert len(read.to_dict()["runs"]) == 4


def test_eight_writers_at_once_all_land(path):
    script = """
print(flush=True)
input()
for _ in range(5):
    history.append(path, report(suite(rule(result(0.9)))))
"""
    writers = [writer(path, script) for _ in range(8)]
    for one in writers:
        one.stdout.readline()
    for one in writers:
        print(file=one.stdin, flush=True)
    assert [one.communicate()[1] for one in writers] == [""] * 8
    assert len(history.read(path).runs) == len(history.read(path).points) == 40


@pytest.mark.parametrize("earlier", [0, 2])
@pytest.mark.parametrize("killed", [False, True], ids=["full disk", "killed"])
def test_a_write_that_stops_halfway_loses_no_earlier_run(path, killed, earlier):
    add(path, *[recall(0.9)] * earlier)
    # Past this size a write fails, or else the signal ends the process on the spot.
    script = f"""
import resource, signal
signal.signal(signal.SIGXFSZ, signal.{"SIG_DFL" if killed else "SIG_IGN"})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
history.append(path, report(suite(by_country({{str(n): 0.9 for n in range(2000)}}))))
"""
    stopped = writer(path, script)
    message = stopped.communicate()[1]
    if killed:
        assert (stopped.returncode, path.stat().st_size) == (-signal.SIGXFSZ, 100_000)
    else:
        assert "the history cannot be written" in message
    assert len(history.read(path).to_dict()["runs"]) == earlier
    add(path, recall(0.9))
    assert len(history.read(path).runs) == earlier + 1


def execute(path, *statements):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        for statement in statements:
            database.execute(statement)


def newer(path):
    add(path, recall(0.9))
    execute(path, "PRAGMA user_version = 2")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda path: path.write_text("y_true,y_pred\n1,1\n" * 50), "not a modelcheck history"),
        (lambda path: path.write_text("\n"), "not a modelcheck history"),
        (lambda path: execute(path, "CREATE TABLE runs (id)"), "not a modelcheck history"),
        (lambda path: execute(path, "PRAGMA journal_mode = WAL"), "not a modelcheck history"),
        (newer, "Upgrade"),
    ],
)
def test_another_kind_of_file_is_refused_and_left_untouched(path, make, message):
    make(path)
    before = path.read_bytes()
    with pytest.raises(ModelcheckError, match=message):
        add(path, recall(0.9))
    with pytest.raises(ModelcheckError, match=message):
        history.read(path)
    assert [file.read_bytes() for file in path.parent.iterdir()] == [before]


def test_an_absent_or_damaged_history_is_a_plain_error(path):
    with pytest.raises(ModelcheckError, match="no such file"):
        history.read(path)
    with pytest.raises(ModelcheckError, match="not a modelcheck history"):
        add(path.parent, recall(0.9))
    add(path, recall(0.9))
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(ModelcheckError, match="cannot be read"):
        history.read(path)


def test_a_history_writes_json_and_html_but_never_over_itself(tmp_path):
    add(tmp_path / "runs.json", recall(0.9, name="<script>"))
    read = history.read(tmp_path / "runs.json")
    read.write(tmp_path / "page.html")
    read.write(tmp_path / "copy.json")
    assert "\\u003cscript>" in (tmp_path / "page.html").read_text("utf-8")
    assert json.loads((tmp_path / "copy.json").read_text()) == read.to_dict()
    for name, message in [("runs.json", "overwrite"), ("runs.md", "html")]:
        with pytest.raises(ModelcheckError, match=message):
            read.write(tmp_path / name)


def test_the_docs_show_real_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    add("runs.db", recall(0.9), recall(0.5), broken(name="fraud"))
    assert history.read("runs.db").render() in (HERE.parents[1] / "docs/history.md").read_text(
        "utf-8"
    )


def test_runs_that_only_warned_are_not_counted_as_failing(path):
    warned = suite(rule(result(0.5, 0.6, severity="warn")))
    add(path, recall(0.1), warned, warned)
    assert "warning since 2027-01-05 06:30:00 UTC (2 runs)" in history.read(path).render()
    history.append(path, on_day(3, recall(0.1)))
    assert "failing since 2027-01-07 06:30:00 UTC (1 run)" in history.read(path).render()


def test_a_file_of_format_1_is_shown_whole_and_reading_leaves_it_alone(path):
    shutil.copy(HERE / "data" / "history-format-1.db", path)
    before, read = path.read_bytes(), history.read(path)
    assert len(read.only(failing=True).to_dict()["runs"]) == 3
    for format in ("text", "html"):
        assert "y_pred" in read.render(format)
    assert path.read_bytes() == before
