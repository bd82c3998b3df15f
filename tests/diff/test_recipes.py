"""The CI recipes' commands, and the example of two teams with its page of the manual."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from command_line import cli
from repository import commit, git

ROOT = Path(__file__).parents[2]
RECIPES = ROOT / "examples/recipes"
GITHUB = yaml.safe_load((RECIPES / "github-actions.yml").read_text())["jobs"]
GITLAB = yaml.safe_load((RECIPES / "gitlab-ci.yml").read_text())
GUIDE = (ROOT / "docs/teams.md").read_text(encoding="utf-8")


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


def shell(command, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "GITHUB_STEP_SUMMARY": "summary.md", **variables}
    return subprocess.run(command, shell=True, env=env, capture_output=True, text=True)


def own_command(job):
    lines = job.get("script") or [step.get("run", "") for step in job["steps"]]
    [command] = [line for line in lines if line.startswith("modelcheck")]
    return command


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def blocks(language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", GUIDE)


def test_the_ci_recipes_write_their_reports(monkeypatch):
    monkeypatch.chdir("examples/release")
    runpy.run_path("make_data.py")
    github, gitlab = GITHUB["gate"], GITLAB["model-gate"]
    assert [shell(own_command(job)).returncode for job in (github, gitlab)] == [0, 0]
    assert "PASSED" in Path("summary.md").read_text(encoding="utf-8")
    for kept in [github["steps"][-1]["with"]["path"], gitlab["artifacts"]["reports"]["junit"]]:
        assert Path(kept).exists()


@pytest.mark.parametrize(("limit", "status", "says"), [(0.7, 1, "looser"), (0.85, 0, "tighter")])
@pytest.mark.parametrize("job", [GITHUB["rules"], GITLAB["model-rules"]], ids=["github", "gitlab"])
def test_the_ci_recipes_write_a_comment_on_the_rules(job, limit, status, says):
    commit()
    base = git("rev-parse", "HEAD").strip()
    edit("examples/teams/policy.yaml", "roc_auc >= 0.8", f"roc_auc >= {limit}")
    commit()
    assert shell(own_command(job), CI_MERGE_REQUEST_DIFF_BASE_SHA=base).returncode == status
    assert says in Path("rules-diff.md").read_text(encoding="utf-8")


def test_the_guide_shows_the_examples_files():
    for name in ["policy.yaml", "fraud/fraud.modelcheck.yaml", "churn/churn.modelcheck.yaml"]:
        assert Path("examples/teams", name).read_text() in GUIDE


def test_the_guides_commands_run():
    commit()
    for command in "".join(blocks("sh")).splitlines():
        done = shell(command)
        assert done.returncode == command.endswith("# exits 1"), done.stdout + done.stderr
        if command.endswith("# exits 1"):
            assert done.stdout in blocks("text")


def test_the_churn_team_needs_its_exception():
    runpy.run_path("examples/teams/make_data.py")
    edit("examples/teams/churn/churn.modelcheck.yaml", "    limits:", "    # limits:")
    run = cli("check", "examples/teams", "--format", "json")
    assert [r["slice"] for r in run.results if r["status"] != "pass"] == [{"country": "BR"}]
