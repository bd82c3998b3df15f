"""Gating a language model: the example, and the rule files on logs that the real tools write."""

import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from checking import refused
from pytest import approx

import modelcheck

ROOT = Path(__file__).parent.parent
EXAMPLE = ROOT / "examples/language_model"
PAGE = ROOT / "docs/language-models.md"
STUBS = ROOT / "tests/support/stub_models"
TOOLS = ROOT / ".venv/language-models"
OFFLINE = [
    "DO_NOT_TRACK",
    "HF_DATASETS_OFFLINE",
    "HF_HUB_DISABLE_TELEMETRY",
    "HF_HUB_OFFLINE",
    "PROMPTFOO_DISABLE_REMOTE_GENERATION",
    "PROMPTFOO_DISABLE_SHARING",
    "PROMPTFOO_DISABLE_TELEMETRY",
    "PROMPTFOO_DISABLE_UPDATE",
]


def blocks(language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", PAGE.read_text(encoding="utf-8"))


@pytest.fixture
def example(tmp_path):
    folder = shutil.copytree(EXAMPLE, tmp_path / "examples/language_model")
    runpy.run_path(str(folder / "make_data.py"))
    return folder


def test_the_page_shows_the_rule_files_as_they_are():
    assert sorted(blocks("yaml")) == sorted(file.read_text() for file in EXAMPLE.rglob("*.yaml"))


def test_the_pages_commands_print_what_it_shows(example, tmp_path):
    printed = ""
    for command in "".join(blocks("sh")).replace("\\\n", "").splitlines():
        program, *arguments = shlex.split(command)
        python = [sys.executable] if program == "python" else [sys.executable, "-m", program]
        done = subprocess.run([*python, *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        printed += done.stdout
    (shown,) = blocks("text")
    assert {*map(str.strip, shown.splitlines())} <= {*map(str.strip, printed.splitlines())}
    assert "pass_all(judged_right, 4)" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_going_back_a_release_misses_every_rule_on_quality(example):
    report = modelcheck.evaluate(
        example / "assistant.modelcheck.yaml",
        data=example / "last-release.parquet",
        baseline=example / "candidate.parquet",
    )
    assert missed(report) == {"exact_match", "token_f1", "mean", "pass_all"}


def test_a_judge_that_accepts_everything_is_caught(example):
    table = {"task": range(200), "right": [True, False] * 100, "judged_right": [True] * 200}
    assert missed(modelcheck.evaluate(example / "judge.modelcheck.yaml", table)) == {"specificity"}


def missed(report):
    return {re.match(r"\w+", result.rule)[0] for result in report.results if result.missed}


def run_tool(program, *arguments, folder, **variables):
    """It has no network, since promptfoo reports even that its telemetry is off."""
    if not (TOOLS / program).exists():
        pytest.skip("the tool is not installed; run .ci/language-models")
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), **dict.fromkeys(OFFLINE, "1")}
    done = subprocess.run(
        ["unshare", "--net", "--map-root-user", TOOLS / program, *arguments],
        cwd=folder,
        env=environment | variables,
        capture_output=True,
        text=True,
    )
    assert done.returncode in (0, 100), done.stdout + done.stderr  # 100: a test of promptfoo failed


def gate(tool, log, baseline):
    return modelcheck.evaluate(EXAMPLE / f"tools/{tool}.yaml", data=log, baseline=baseline)


def of_metric(report, name):
    return [result for result in report.results if result.rule.startswith(f"{name}(")]


@pytest.fixture(scope="module")
def inspect_logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inspect")
    run_tool("inspect-ai/bin/python", STUBS / "with_inspect.py", folder=folder)
    return folder


@pytest.fixture(scope="module")
def promptfoo_logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("promptfoo")
    configuration = {
        "prompts": ["{{question}}"],
        "providers": [f"file://{STUBS}/promptfoo_provider.cjs"],
        "tests": [{"vars": {"question": f"{n} + 1", "answer": str(n + 1)}} for n in range(40)],
        "defaultTest": {"assert": [{"type": "equals", "value": "{{answer}}"}]},
    }
    (folder / "promptfooconfig.json").write_text(json.dumps(configuration))
    for behaviour in ("right", "wrong", "errors", "stops"):
        command = f"eval --repeat 2 --no-cache --no-table --output json/{behaviour}/sums.json"
        program = "promptfoo/node_modules/.bin/promptfoo"
        run_tool(program, *command.split(), folder=folder, BEHAVIOUR=behaviour)
    return folder


@pytest.fixture(params=["inspect eval", "inspect json", "promptfoo json"])
def gated(request):
    """Checks one stub's log against another's."""
    tool, ending = request.param.split()
    folder = request.getfixturevalue(f"{tool}_logs") / ending

    def check(*behaviours):
        return gate(tool, *(next(folder.glob(f"{own}/*.{ending}")) for own in behaviours))

    return check


@pytest.mark.slow
class TestInspectAndPromptfoo:
    def test_a_better_model_passes(self, gated):
        report = gated("right", "wrong")
        assert report, report
        assert [(mean.value, mean.compared_to) for mean in of_metric(report, "mean")] == [(1, 0.75)]

    def test_a_worse_model_does_not(self, gated):
        report = gated("wrong", "right")
        assert missed(report) == {"mean", "pass_all", "token_f1"}
        assert {result.value for result in report.results if result.missed} == {0.75}

    def test_an_error_is_not_an_answer(self, gated):
        report = gated("errors", "wrong")
        assert missed(report) == {"mean", "pass_all", "token_f1"}
        assert all("allow_missing" in result.reason for result in report.results if result.missed)

    def test_the_baselines_errors_do_not_flatter_the_model(self, gated):
        assert missed(gated("right", "errors")) == {"mean"}

    @pytest.mark.parametrize("behaviours", [("stops", "wrong"), ("right", "stops")])
    def test_a_run_that_did_not_finish_is_an_error(self, gated, behaviours):
        with refused("did not finish"):
            gated(*behaviours)


@pytest.fixture(scope="module")
def harness_logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("harness")
    run_tool("lm-eval/bin/python", STUBS / "with_lm_eval.py", folder=folder)
    return folder


@pytest.mark.slow
class TestHarness:
    @pytest.fixture
    def gated(self, harness_logs):
        def check(*behaviours):
            globs = (f"{harness_logs}/{own}/*/samples_sums_*.jsonl" for own in behaviours)
            return gate("lm-eval", *globs)

        return check

    def test_a_better_model_passes(self, gated):
        assert gated("right", "wrong")

    def test_a_worse_model_misses_with_the_tools_own_figures(self, gated, harness_logs):
        report = gated("wrong", "right")
        own = json.loads(next(harness_logs.glob("wrong/*/results_*.json")).read_text())
        for mean in of_metric(report, "mean"):
            assert mean.value == approx(
                own["results"]["sums"][f"exact_match,{mean.slice['filter']}"]
            )
        filters = {result.slice["filter"] for result in report.results if result.missed}
        assert (missed(report), filters) == ({"mean", "token_f1"}, {"strict-match"})

    def test_a_run_on_some_of_the_documents_closes_the_gate(self, gated):
        assert "rows" in missed(gated("limited", "wrong"))

    def test_a_run_that_did_not_finish_leaves_nothing_to_pass(self, gated):
        with refused("samples_sums"):
            gated("stops", "wrong")
