"""The plugin, by running pytest."""

import json
import subprocess
import sys

import pytest
from command_line import TABLE

GOOD = "data: t.csv\nrules:\n  - precision >= 0.7\n  - {check: rows > 1, by: g}\n"
MISS = GOOD + "  - recall >= 70%\n"
REPORT = "--modelcheck-report=r.json"
CONFTEST = """\
import modelcheck

@modelcheck.evaluator(better="lower")
def mistakes(target, prediction):
    return (target != prediction).sum()
"""


@pytest.fixture
def project(pytester):
    """Lays out files, and leaves a green report from an earlier run."""
    import modelcheck.checker  # noqa: F401  pytester forgets modules that an inner run imports

    def write(**rule_files):
        for name, text in rule_files.items():
            (pytester.path / f"{name}.modelcheck.yaml").write_text(text, encoding="utf-8")
        return pytester

    (pytester.path / "t.csv").write_text(TABLE)
    (pytester.path / "r.json").write_text('{"passed": true}')
    return write


def report(pytester):
    return json.loads((pytester.path / "r.json").read_text())


def test_one_test_a_rule_and_a_short_failure(project):
    run = project(a=MISS).runpytest("--strict-markers", "-m", "modelcheck")
    run.assert_outcomes(passed=2, failed=1)
    run.stdout.fnmatch_lines(["*recall >= 70%*a.modelcheck.yaml:5*", "*60%*"])
    run.stdout.no_fnmatch_line("*items.py*")


def test_ids_are_unique_and_can_be_selected(project):
    named = "".join(
        f"  - {{check: f1 > 0, name: '{name}'}}\n" for name in ("a::b", "x", "x-2", "x")
    )
    pytester = project(a=MISS + "  - precision ≥ 0.7\n" + named)
    ids = [line for line in pytester.runpytest("--collect-only", "-q").outlines if "::" in line]
    slugs = ["precision-ge-0.7", "rows-gt-1-by-g", "recall-ge-70pct", "precision-ge-0.7-2"]
    assert [one.split("::")[1] for one in ids] == [*slugs, "a:b", "x", "x-2", "x-3"]
    pytester.runpytest(*ids[3:5]).assert_outcomes(passed=2)
    pytester.runpytest("-k", "precision-ge-0.7").assert_outcomes(passed=2)


def test_warn_is_a_warning_even_where_warnings_are_errors(project):
    run = project(a=GOOD + "  - {check: recall > 0.9, severity: warn}").runpytest("-W", "error")
    run.assert_outcomes(passed=3, warnings=1)
    run.stdout.fnmatch_lines(["*a.modelcheck.yaml:5: ModelcheckWarning*recall > 0.9*"])


def test_a_broken_rule_file_is_a_collection_error(project):
    pytester = project(a=GOOD, b="rules: [recal > 0]")
    run = pytester.runpytest(REPORT)
    run.stdout.fnmatch_lines(["b.modelcheck.yaml:1: unknown metric*"])
    assert (run.ret, report(pytester)["passed"]) == (2, False)


def test_a_table_that_cannot_be_read_fails_each_rule(project):
    run = project(a=GOOD).runpytest("--modelcheck-data=absent.csv")
    run.assert_outcomes(failed=2)
    run.stdout.fnmatch_lines(["*absent.csv*"])


def test_options_give_the_tables_even_after_a_test_changes_folder(project):
    pytester = project(z="columns: {id: id}\nrules: [accuracy > baseline]")
    (pytester.path / "old.csv").write_text(TABLE.replace("0,0,a", "0,1,a"))
    pytester.makepyfile(test_moves="import os\ndef test_moves(tmp_path): os.chdir(tmp_path)")
    run = pytester.runpytest("--modelcheck-data=t.csv", "--modelcheck-baseline=old.csv", REPORT)
    run.assert_outcomes(passed=2)
    assert report(pytester)["passed"]


def test_the_table_is_read_once(project):
    pytester = project(a=GOOD)
    pytester.makeconftest(
        "from pathlib import Path\ndef pytest_runtest_teardown(): Path('t.csv').unlink(True)"
    )
    pytester.runpytest().assert_outcomes(passed=2)


@pytest.mark.parametrize(
    ("conftest", "arguments"),
    [
        ("", ["-k", "a.modelcheck"]),
        ("", ["-k", "nothing"]),
        ("", ["--ignore-glob=*.yaml"]),
        ("", ["absent_folder"]),
        ("", ["--setup-only"]),
        ("", ["--bogus"]),
        ("", ["--modelcheck-data=t.csv", "--modelcheck-data=other.csv"]),
        ("raise ImportError", []),
        ("import pytest\ndef pytest_runtest_setup(): pytest.skip()", []),
        ("def pytest_runtest_setup(): raise KeyboardInterrupt", []),
        ("def pytest_runtest_teardown(): raise ValueError", []),
    ],
)
def test_the_report_is_not_green_for_rules_that_did_not_run(project, conftest, arguments):
    pytester = project(a=GOOD, b=GOOD)
    pytester.makeconftest(conftest)
    pytester.runpytest_inprocess(REPORT, *arguments, no_reraise_ctrlc=True)
    assert report(pytester)["passed"] is False


def test_a_report_that_cannot_be_written_fails_the_run(project):
    pytester = project(a=GOOD)
    run = pytester.runpytest(REPORT, "--modelcheck-report=t.csv/r.md")
    run.assert_outcomes(failed=2)
    assert (run.ret, report(pytester)["passed"]) == (2, False)


@pytest.mark.parametrize(("limit", "failed"), [(3, 0), (2, 1)])
def test_xdist_with_an_evaluator_from_a_conftest(project, limit, failed):
    pytester = project(a=GOOD + "  - precision >= 0.7\n")
    below = pytester.mkdir("models")
    (below / "conftest.py").write_text(CONFTEST)
    (below / "b.modelcheck.yml").write_text(f"data: ../t.csv\nrules: [mistakes <= {limit}]")
    options = ["-n", "2", "--dist", "loadfile", REPORT, "--modelcheck-report=r.html"]
    pytester.runpytest_subprocess(*options).assert_outcomes(passed=4 - failed, failed=failed)
    assert [suite["passed"] for suite in report(pytester)["suites"]] == [True, not failed]
    assert "mistakes" in (pytester.path / "r.html").read_text()


def test_a_run_without_rule_files_imports_nothing_heavy(pytester):
    pytester.makepyfile(
        """
        import sys

        def test_modules():
            assert "modelcheck.pytest_plugin" in sys.modules
            assert not {"polars", "numpy", "yaml", "click", "modelcheck.gate"} & set(sys.modules)
        """
    )
    command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "-p", "modelcheck"]
    assert subprocess.run(command, capture_output=True).returncode == 0


def test_a_rule_file_outside_the_root_folder(project):
    pytester = project(a=GOOD)
    pytester.runpytest(f"--rootdir={pytester.mkdir('root')}", "a.modelcheck.yaml", REPORT)
    assert report(pytester)["passed"]


def test_a_worker_that_dies_leaves_a_red_report(project):
    pytester = project(a=GOOD)
    pytester.makeconftest("import os\ndef pytest_runtest_call(): os._exit(1)")
    pytester.runpytest_subprocess("-n", "1", "--max-worker-restart=0", REPORT)
    assert report(pytester)["passed"] is False


@pytest.mark.parametrize("option", ["--modelcheck-data", "--modelcheck-baseline"])
def test_a_second_table_is_refused(project, option):
    run = project(a=GOOD).runpytest(f"{option}=other.csv", f"{option}=t.csv")
    assert run.ret == pytest.ExitCode.USAGE_ERROR
    run.stderr.fnmatch_lines([f"*{option} is given more than once*"])


@pytest.mark.parametrize("workers", ["0", "1"])
def test_a_table_that_no_rule_file_uses_fails_the_run(project, workers):
    pytester = project()
    pytester.makepyfile("def test_other(): pass")
    run = pytester.runpytest_subprocess("--modelcheck-data=t.csv", "-n", workers)
    assert run.ret in (1, 2)
    run.stdout.fnmatch_lines(["*collected no *.modelcheck.yaml file to use --modelcheck-data*"])


ASSERTS = """\
import modelcheck

@modelcheck.evaluator(better="lower")
def wrong(target, prediction):
    return (target != prediction).sum()

DATA = {{"y_true": [1, 1, 0], "y_pred": [1, 0, 0], "y_score": [0.9, 0.4, 0.2]}}

def test_sound():
    rules = ["roc_auc > 0.5", {{"check": "recall > 0.9", "severity": "warn"}}]
    modelcheck.assert_passes(rules, DATA)

def test_other():
    {}
"""


@pytest.mark.parametrize("workers", ["0", "2"])
@pytest.mark.parametrize("limit", [1, 0])
def test_calls_of_assert_passes_are_in_the_report_and_the_summary(project, workers, limit):
    pytester = project(a=GOOD)
    pytester.makepyfile(
        test_m=ASSERTS.format(f"modelcheck.assert_passes('wrong <= {limit}', DATA)")
    )
    options = ["-n", workers, "-W", "error", REPORT, "--modelcheck-report=r.html"]
    run = pytester.runpytest_subprocess(*options)
    run.assert_outcomes(passed=3 + limit, failed=1 - limit, warnings=1)
    run.stdout.fnmatch_lines(["*test_m.py:11: ModelcheckWarning*recall > 0.9*"])
    verdicts = {suite["name"]: suite["passed"] for suite in report(pytester)["suites"]}
    assert verdicts == {"a": True, "test_m.py::test_other": limit, "test_m.py::test_sound": True}
    assert "ROC" in (pytester.path / "r.html").read_text()


@pytest.mark.parametrize(
    ("body", "passed"),
    [
        ("pass", True),
        ("assert False, 'this has nothing to do with a model'", True),
        ("modelcheck.assert_passes('recall > 0', 1 / 0)", False),
        ("modelcheck.assert_passes('recal > 0', DATA)", False),
        ("raise KeyboardInterrupt", False),
    ],
)
def test_a_report_of_calls_alone_is_green_only_if_each_model_was_checked(project, body, passed):
    pytester = project()
    pytester.makepyfile(ASSERTS.format(body).replace("@modelcheck", "# "))
    pytester.runpytest_inprocess(REPORT, no_reraise_ctrlc=True)
    assert report(pytester)["passed"] is passed


def test_the_warnings_of_assert_passes_need_no_report(project):
    pytester = project()
    pytester.makepyfile(ASSERTS.format("pass").replace("@modelcheck", "# "))
    pytester.runpytest().assert_outcomes(passed=2, warnings=1)


@pytest.mark.parametrize("hook", ["pytest_collection_modifyitems", "pytest_runtest_call"])
def test_a_green_report_does_not_outlive_a_kill(project, hook):
    pytester = project(a=GOOD)
    pytester.runpytest(REPORT)
    pytester.makeconftest(f"import os\ndef {hook}(): os._exit(1)")
    pytester.runpytest_subprocess(REPORT)
    assert not (pytester.path / "r.json").exists()
