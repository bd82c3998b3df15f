"""Exit statuses, options, report files and the terminal."""

import json
import os
import pty
import signal
import subprocess
from pathlib import Path

import pytest
import yaml
from command_line import TABLE, cli, folder, process, read_json, write  # noqa: F401

import modelcheck
from modelcheck.metrics import plugins
from modelcheck.rules.keys import json_schema

JSON = ("--format", "json")


def test_exit_statuses():
    write("bad.yaml", "data: t.csv\nrules: [recal >= 0.7]")
    passed, missed, broken = (cli("check", name) for name in ("good.yaml", "miss.yaml", "bad.yaml"))
    assert (passed.status, missed.status, broken.status) == (0, 1, 2)
    assert (passed.err, missed.err) == ("", "")
    assert "miss.yaml:4" in missed.out
    assert "bad.yaml:2: unknown metric 'recal'" in broken.err


def test_a_broken_file_does_not_stop_the_others():
    write("gone.yaml", "data: gone.csv\nrules: [f1 > 0]")
    run = cli("check", "absent.yaml", "gone.yaml", "good.yaml", *JSON)
    suites = [(s["name"], s["passed"], bool(s["error"])) for s in json.loads(run.out)["suites"]]
    assert suites == [("absent", False, True), ("gone", False, True), ("good", True, False)]
    assert run.status == 2


def test_folders_are_searched_and_each_file_counts_once():
    write("rules/b.modelcheck.yml", "data: ../t.csv\nrules: [f1 > 0]")
    write("rules/a/a.modelcheck.yaml", "data: ../../t.csv\nrules: [f1 > 0]")
    write("rules/other.yaml", "not: a rule file")
    run = cli("check", "rules", "rules/b.modelcheck.yml", *JSON)
    assert [suite["name"] for suite in json.loads(run.out)["suites"]] == ["rules/a/a", "rules/b"]


@pytest.mark.parametrize("command", ["check", "lint"])
def test_a_folder_without_rule_files_does_not_pass(command):
    run = cli(command, ".")
    assert (run.status, "holds no *.modelcheck.yaml" in run.err) == (2, True)


def test_options_override_keys_and_rules_add_up():
    write(
        "sub/r.yaml",
        "data: x\ncolumns: {target: y, score: x}\ncutoff: 0.9\npositive: ok\nrules: [tp == 1]",
    )
    write("s.csv", "y,p\nbad,0.6\nbad,0.4\nok,0.1\n")
    options = ["--data", "s.csv", "--column", "score=p", "--cutoff", "0.5", "--positive", "bad"]
    run = cli("check", "sub/r.yaml", *options, "--rule", "fn == 1", *JSON)
    assert [(result["rule"], result["line"]) for result in run.results] == [
        ("tp == 1", 5),
        ("fn == 1", None),
    ]
    assert run.status == 0


def test_a_rule_can_turn_the_top_level_where_off():
    write(
        "r.yaml",
        "data: t.csv\nwhere: g = 'a' OR id = 9\nrules:\n- rows == 8\n"
        "- {check: rows == 10, where: none}\n- {check: rows == 1, where: id > 6}",
    )
    assert cli("check", "r.yaml").status == 0


def test_lint_accepts_tables_that_a_run_can_supply_and_check_asks_for_them():
    write("r.yaml", "columns: {id: id}\nrules:\n  - accuracy >= baseline\n")
    write("old.csv", TABLE.replace("0,0,a", "0,1,a"))
    assert cli("lint", "r.yaml").status == 0
    assert "--data" in cli("check", "r.yaml").err
    assert (
        "r.yaml:3: this rule compares with a baseline"
        in cli("check", "r.yaml", "--data", "t.csv").err
    )
    assert cli("check", "r.yaml", "--data", "t.csv", "--baseline", "old.csv").status == 0


@pytest.mark.parametrize("rule", ["psi(g) < 0.2", "f1 >= reference"])
def test_a_reference_is_asked_for(rule):
    run = cli("check", "good.yaml", "--rule", rule)
    assert (run.status, "reference table" in run.err) == (2, True)


def test_lint_names_every_broken_file():
    write("a.yaml", "rules: [f1 >= 70]")
    write("b.yaml", "rulez: [f1 >= 0.7]")
    run = cli("lint", "a.yaml", "good.yaml", "b.yaml")
    assert (run.status, "a.yaml:1" in run.err, "b.yaml:1" in run.err) == (2, True, True)


def test_the_pre_commit_hook_runs_lint():
    [hook] = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
    assert cli(*hook["entry"].split()[1:], "good.yaml").status == 0


def test_now_without_an_offset_is_in_the_files_time_zone():
    write("ts.csv", "ts\n2027-01-04T00:00:00Z\n")
    write("r.yaml", "data: ts.csv\ntimezone: America/New_York\nrules: [age(ts) == 5h]")
    assert cli("check", "r.yaml", "--now", "2027-01-04").status == 0
    assert cli("check", "r.yaml", "--now", "2027-01-04T06:00+01:00").status == 0


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["absent.yaml"],
        ["good.yaml", "--data", "absent.csv"],
        ["good.yaml", "--now", "yesterday"],
        ["good.yaml", "--now", "0001-01-01"],
        ["good.yaml", "--cutoff", "half"],
        ["good.yaml", "--column", "target"],
        ["good.yaml", "--column", "id=a", "--column", "id=b"],
        ["good.yaml", "--rule", "f1"],
        ["good.yaml", "--report", "r.txt"],
        ["good.yaml", "--report", "t.csv/r.json"],
        ["good.yaml", "--history", "t.csv"],
        ["good.yaml", "--no-such-option"],
        ["good.yaml", "--cutoff"],
    ],
    ids=" ".join,
)
def test_no_green_report_survives_a_broken_run(arguments):
    assert cli("check", "good.yaml", "--report", "r.json").status == 0
    run = cli("check", "--report", "r.json", *JSON, *arguments)
    assert run.status == 2
    assert run.err
    assert "unexpected" not in run.err
    assert json.loads(run.out)["passed"] is read_json("r.json")["passed"] is False
    assert Path("t.csv").read_text() == TABLE


def test_explain_leaves_a_red_report_when_nothing_could_be_checked():
    run = cli("explain", "absent.yaml", "--report", "r.json")
    assert (run.status, "unexpected" in run.err, read_json("r.json")["passed"]) == (2, False, False)


def test_report_paths_are_checked_before_the_table_is_read():
    run = cli("check", "good.yaml", "--data", "absent.csv", "--report", "t.csv/r.json")
    assert ("r.json" in run.err, "absent.csv" in run.err) == (True, False)


@pytest.mark.parametrize(
    ("rules", "arguments"),
    [
        ("data: my t.json\nrules: [f1 > 0]", []),
        ("data: my t.json\nrules: [f1 > 0]", ["--now", "never"]),
        ("data: my t.json  # today's\nrules: [f1 >", []),
        ("data: {path: '*.json'}\nrules: [recal > 0]", []),
        ("rules: [recal > 0]", ["--data", "./my t.json"]),
    ],
)
def test_a_report_never_replaces_the_table(rules, arguments):
    write("my t.json", table := '[{"y_true": 1, "y_pred": 1}]')
    write("r.yaml", rules)
    run = cli("check", "r.yaml", *arguments, "--report", "my t.json")
    assert (run.status, "overwrite" in run.err) == (2, True)
    assert Path("my t.json").read_text() == table


def test_every_report_format_is_written():
    names = [f"out/r.{ending}" for ending in ("json", "html", "md", "xml", "prom")]
    run = cli("check", "miss.yaml", *(f"--report={name}" for name in names))
    assert run.status == 1
    assert all("recall" in Path(name).read_text() for name in names)


def test_history_keeps_broken_runs_too():
    for name in ("good.yaml", "miss.yaml", "absent.yaml"):
        cli("check", name, "--history", "h.db")
    run = cli("history", "h.db", *JSON, "--report", "h.html")
    assert sorted(one["passed"] for one in json.loads(run.out)["runs"]) == [False, False, True]
    assert "recall" in Path("h.html").read_text()


def test_a_history_that_cannot_be_written_is_exit_2_with_the_verdict_shown():
    write("notes.txt", "not a history")
    run = cli("check", "good.yaml", "--history", "notes.txt", "--report", "r.json", *JSON)
    assert (run.status, run.results[0]["status"]) == (2, "pass")
    assert read_json("r.json")["passed"] is False


def test_an_unexpected_exception_is_exit_2():
    write("p.py", "raise GeneratorExit('odd')")
    write("r.yaml", "data: t.csv\nplugins: [p.py]\nrules: [f1 > 0]")
    run = cli("check", "r.yaml", "--report", "r.json")
    assert (run.status, "odd" in run.err, read_json("r.json")["passed"]) == (2, True, False)


def test_control_characters_do_not_reach_the_terminal():
    run = cli("check", "\x1b[2J.yaml")
    assert (run.status, "\x1b" in run.out + run.err) == (2, False)


def test_metrics_lists_and_describes_the_whole_catalogue():
    listing = cli("metrics").out
    for metric in set(plugins.catalogue().values()):
        assert metric.meaning in listing
        assert metric.definition in cli("metrics", metric.name.upper()).out
    assert "Did you mean 'recall'?" in cli("metrics", "recal").err


def test_schema_and_version():
    assert json.loads(cli("schema").out) == json_schema()
    assert cli("--version").out == f"modelcheck {modelcheck.__version__}\n"


def test_standard_input_serves_several_files_and_an_ascii_locale():
    arguments = ["check", "good.yaml", "miss.yaml", "--data", "-", "--rule", "rows ≥ 10"]
    with process(*arguments, stdin=subprocess.PIPE, env={"PYTHONIOENCODING": "ascii"}) as run:
        out, err = run.communicate(TABLE)
    assert (run.returncode, err, out.count("rows ≥ 10"), "\x1b" in out) == (1, "", 2, False)


def test_a_closed_pipe_leaves_the_exit_status_alone():
    with process("check", "good.yaml") as run:
        run.stdout.close()
        assert (run.stderr.read(), run.wait()) == ("", 0)


def test_a_terminal_gets_progress_and_colour_and_a_cancelled_job_a_red_report():
    write(
        "p.py",
        "import time\nfrom modelcheck.progress import step\nwith step('Waiting'): time.sleep(60)",
    )
    write("r.yaml", "data: t.csv\nplugins: [p.py]\nrules: [f1 > 0]")
    screen, terminal = pty.openpty()
    streams = {"stdout": terminal, "stderr": terminal, "env": {"TERM": "xterm", "NO_COLOR": ""}}
    with process("check", "r.yaml", "--report", "r.json", **streams) as run:
        os.close(terminal)
        shown = b""
        while b"Waiting" not in shown:
            shown += os.read(screen, 4096)
        run.send_signal(signal.SIGTERM)
        while b"the run was interrupted" not in shown:
            shown += os.read(screen, 4096)
    os.close(screen)
    assert (run.returncode, b"\x1b[31m" in shown, read_json("r.json")["passed"]) == (2, True, False)


def test_a_small_run_imports_nothing_that_it_does_not_need():
    with process("check", "good.yaml", env={"PYTHONPROFILEIMPORTTIME": "1"}) as run:
        imported = {line.split("|")[-1].strip() for line in run.communicate()[1].splitlines()}
    assert "polars" in imported
    assert not imported & {"pandas", "pyarrow", "rich", "jinja2", "sqlite3", "sqlglot", "pytest"}
