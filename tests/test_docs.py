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
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
GUIDES = ["model-tests", "release-gate", "scheduled-checks", "contracts"]
RECIPES = ROOT / "examples/recipes"


def fenced(page):
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```$", page.read_text(encoding="utf-8"))


def blocks(page, language):
    return [text for marked, text in fenced(page) if marked == language]


def relative(page):
    return page.relative_to(ROOT).as_posix()


def pages_with(language):
    having = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", having, ids=relative)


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
    for name in [name for name, metric in CATALOGUE.items() if metric.family == "Custom"]:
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


def follow(page, folder, rule_file=None):
    """Do what a page says, as its reader would, and compare what is printed with what it shows."""
    assert blocks(page, "sh")
    for language, text in fenced(page):
        if language == "sh":
            for command in text.splitlines():
                if command.startswith("cd "):
                    folder /= command.removeprefix("cd ")
                    continue
                done = shell(command, folder)
                status = int(command.partition("# exits ")[2] or 0)
                assert done.returncode == status, done.stdout + done.stderr
        elif language == "text":
            for passage in text.split("...\n"):
                assert passage.rstrip() in done.stdout
        elif language == "yaml" and rule_file:
            (folder / rule_file).write_text(text)
        elif language == "diff":
            old, new = (line[1:] for line in text.splitlines())
            (script,) = folder.glob("*.py")
            script.write_text(script.read_text().replace(old, new))


def test_the_tutorial_goes_from_red_to_green(tmp_path):
    follow(ROOT / "docs/tutorial.md", tmp_path, "fraud.modelcheck.yaml")


@pytest.mark.parametrize("guide", GUIDES)
def test_a_guide_shows_what_its_commands_print(guide, tmp_path):
    (tmp_path / "tests").mkdir()
    follow(ROOT / f"docs/{guide}.md", tmp_path)


@pytest.mark.parametrize(
    ("guide", "name"),
    [("scheduled-checks", "nightly"), ("contracts", "contract"), ("release-gate", "release")],
)
def test_a_guide_shows_the_rule_file_of_its_example(guide, name):
    (file,) = Path("examples", name).glob("*.yaml")
    assert blocks(ROOT / f"docs/{guide}.md", "yaml")[0] == file.read_text()


def test_the_index_lists_every_page():
    linked = set(re.findall(r"\]\(([\w-]+\.md)", (ROOT / "docs/README.md").read_text()))
    assert linked == {page.name for page in ROOT.glob("docs/*.md")} - {"README.md"}


@pytest.mark.parametrize("page", PAGES, ids=relative)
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
    values = [result.value for result in modelcheck.evaluate(example("textbook")).results]
    expected = [139 / 176, 0.861, 139 / 241, 2.5134005, 1.3805, 12 / 20, 6 / 11, 6 / 9]
    assert values == pytest.approx(expected)


@pytest.mark.parametrize("name", ["release", "ranking", "forecasting"])
def test_example_passes(name):
    assert modelcheck.evaluate(example(name))


def test_the_trained_model_passes_in_pytest(pytester):
    folder = ROOT / "examples/model_tests"
    pytester.runpytest_subprocess(folder, "-p", "no:cacheprovider").assert_outcomes(passed=2)


NOW = datetime(2027, 1, 1, tzinfo=UTC)


def starter_table(name, noise, seed=0):
    random, rows = np.random.default_rng(seed), 6000
    classes = 3 if name == "many-classes" else 2
    truth = random.integers(0, classes, rows)
    evidence = np.exp((np.eye(classes)[truth] * 3 + random.normal(0, noise, (rows, classes))) * 3)
    scores = evidence / evidence.sum(axis=1, keepdims=True)
    amount = random.uniform(10, 30, rows)
    forecast = amount + random.normal(0, noise, rows)
    labels = truth, scores.argmax(axis=1)
    target, prediction = {
        "regression": (amount, forecast),
        "forecasting": (amount, forecast),
        "text-answers": [np.array(["Paris", "New York", "Rome"])[codes] for codes in labels],
        "tags": [[[f"tag{code}", "news"] for code in codes] for codes in labels],
    }.get(name, labels)
    return {
        "y_true": target,
        "y_pred": prediction,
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


CONTRACT = ROOT / "rules/contract.modelcheck.yaml"


@pytest.mark.parametrize("file", sorted({*ROOT.glob("rules/*.yaml")} - {CONTRACT}), ids=relative)
def test_a_starter_file_tells_a_good_model_from_a_bad_one(file):
    name = file.name.partition(".")[0]
    good, bad = starter_table(name, noise=1), starter_table(name, noise=20)
    reference = starter_table(name, noise=1, seed=1) if name == "monitoring" else None
    assert modelcheck.evaluate(file, data=good, reference=reference, now=NOW)
    assert not modelcheck.evaluate(file, data=bad, reference=reference, now=NOW)


def test_the_contract_starter_finds_each_bad_cell():
    row = {"country": "DE", "code": "AB-1234", "price": 9.5, "ordered": NOW, "shipped": NOW}
    orders = [{"order_id": number, **row} for number in range(100)]
    modelcheck.assert_passes(CONTRACT, data=orders)
    orders[3]["country"], orders[5]["price"], orders[8]["shipped"] = "XX", -1.0, NOW - timedelta(1)
    rows = modelcheck.evaluate(CONTRACT, data=orders).failing_rows()
    assert rows["order_id"].to_list() == [3, 5, 8]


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
    for night, status in [("2026-04-01T06:15:00+00:00", 0), ("2026-06-05T06:15:00+00:00", 1)]:
        assert shell(re.sub("{{.*}}", night, "".join(lines)), folder).returncode == status
