"""The manual's examples, the example folders, the starter rule files and the recipes all work."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

import modelcheck
from modelcheck.metrics.registry import CATALOGUE
from modelcheck.rules.load import load_suite

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
GUIDES = ["model-tests", "release-gate", "scheduled-checks"]
RECIPES = ROOT / "examples/recipes"


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", page.read_text(encoding="utf-8"))


def pages_with(language):
    having = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", having, ids=lambda page: page.name)


def shell(command, folder, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, **variables}
    return subprocess.run(command, shell=True, cwd=folder, env=env, capture_output=True, text=True)


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    before = dict(CATALOGUE)
    yield
    for name in [name for name, one in CATALOGUE.items() if one.family == "Custom"]:
        if name not in before:
            del CATALOGUE[name]


def example(name):
    folder = Path("examples", name).resolve()
    if (script := folder / "make_data.py").exists():
        runpy.run_path(str(script))
    return folder


@pages_with("yaml")
def test_rule_files_in_the_manual_load(page):
    for text in blocks(page, "yaml"):
        if "rules:" not in text:
            text += "rules: [rows >= 1]\n"
        Path("rules.yaml").write_text(text, encoding="utf-8")
        assert load_suite(Path("rules.yaml"), {}).rules


@pages_with("python")
def test_python_in_the_manual_runs(page):
    code = "\n".join(blocks(page, "python"))
    exec(compile(code, page.name, "exec"), {"__name__": "manual"})


@pytest.mark.parametrize("guide", GUIDES)
def test_commands_in_the_guides_run(guide, tmp_path):
    (tmp_path / "tests").mkdir()
    commands = "".join(blocks(ROOT / f"docs/{guide}.md", "sh")).splitlines()
    assert commands
    for command in commands:
        done = shell(command, tmp_path)
        assert done.returncode == command.endswith("# exits 1"), done.stdout + done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    for path, anchor in links:
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_the_readme_shows_what_its_command_prints(tmp_path):
    readme = ROOT / "README.md"
    run, test = blocks(readme, "console")
    done = shell(run.rpartition(".venv/bin/")[2], tmp_path)
    assert done.returncode == 0
    assert done.stdout.startswith(blocks(readme, "text")[0])
    assert blocks(readme, "yaml")[0] == Path(run.split()[-1]).read_text()
    assert test in (ROOT / ".ci/run").read_text()


def test_the_catalogue_page_is_current():
    catalogue = runpy.run_path(str(ROOT / "docs/catalogue.py"))
    assert catalogue["PAGE"].read_text(encoding="utf-8") == catalogue["page"]()


def test_the_textbook_cases_give_their_published_values():
    values = [result.value for result in modelcheck.assert_passes(example("textbook")).results]
    expected = [139 / 176, 0.861, 139 / 241, 2.5134005, 1.3805, 12 / 20, 6 / 11, 6 / 9]
    assert values == pytest.approx(expected)


@pytest.mark.parametrize("name", ["release", "ranking", "forecasting"])
def test_example_passes(name):
    assert modelcheck.evaluate(example(name))


def test_the_trained_model_passes_in_pytest(pytester):
    folder = ROOT / "examples/model_tests"
    pytester.runpytest_subprocess(folder, "-p", "no:cacheprovider").assert_outcomes(passed=2)


NOW = datetime(2027, 1, 1, tzinfo=UTC)


def starter_table(name, noise):
    random, rows = np.random.default_rng(0), 6000
    classes = 3 if name == "many-classes" else 2
    truth = random.integers(0, classes, rows)
    evidence = np.exp((np.eye(classes)[truth] * 3 + random.normal(0, noise, (rows, classes))) * 3)
    scores = evidence / evidence.sum(axis=1, keepdims=True)
    amount = random.uniform(10, 30, rows)
    forecast = amount + random.normal(0, noise, rows)
    numbers = name in ("regression", "forecasting")
    return {
        "y_true": amount if numbers else truth,
        "y_pred": forecast if numbers else scores.argmax(axis=1),
        "y_score": scores[:, 1],
        **{f"p_{label}": scores[:, label] for label in range(classes)},
        "p10": forecast - 1.28,
        "p90": forecast + 1.28,
        "scale": np.full(rows, 2.0),
        **dict.fromkeys(["series", "query"], np.arange(rows) // 20),
        "item": np.arange(rows),
        "group": np.where(np.arange(rows) % 2 | (truth == 0) * (noise > 1), "a", "b"),
        "ts": [NOW - timedelta(minutes=10 * row + 1) for row in range(rows)],
    }


@pytest.mark.parametrize("file", sorted(ROOT.glob("rules/*.yaml")), ids=lambda file: file.name)
def test_a_starter_file_tells_a_good_model_from_a_bad_one(file):
    name = file.name.partition(".")[0]
    good, bad = starter_table(name, noise=1), starter_table(name, noise=20)
    reference = good if name == "monitoring" else None
    modelcheck.assert_passes(file, data=good, reference=reference, now=NOW)
    assert not modelcheck.evaluate(file, data=bad, reference=reference, now=NOW)


def test_the_cron_recipe_prints_a_miss_and_feeds_the_alerts(tmp_path):
    example("nightly").rename(tmp_path / "churn")
    command = (RECIPES / "crontab").read_text().splitlines()[-1].split(maxsplit=5)[-1]
    assert shell(command, tmp_path, HOME=str(tmp_path)).stdout.startswith("FAILED")
    written = text_string_to_metric_families((tmp_path / "churn/churn.prom").read_text())
    alerted = set(re.findall(r"modelcheck_\w+", (RECIPES / "alerts.yml").read_text()))
    assert alerted and alerted <= {family.name for family in written}


def test_the_airflow_recipe_judges_the_night_of_its_run():
    lines = re.findall(r'(?m)^ +"(.*)"$', (RECIPES / "airflow_dag.py").read_text())
    folder = example("nightly")
    for night, status in [("2026-04-01T06:15:00+00:00", 0), ("2026-07-01T06:15:00+00:00", 1)]:
        assert shell(re.sub("{{.*}}", night, "".join(lines)), folder).returncode == status
