"""The MLflow recipe, with MLflow. `.ci/recipes` runs this in an environment of its own."""

import json
import os
import runpy
from pathlib import Path

import pytest
from command_line import folder, write  # noqa: F401
from made_reports import HOSTILE, by_country, report, suite

os.environ |= {"MLFLOW_DISABLE_TELEMETRY": "true", "DO_NOT_TRACK": "true"}

import mlflow

RECIPE = Path(__file__).parents[2] / "examples/recipes/mlflow_promotion.py"


@pytest.fixture
def client(tmp_path):
    store = f"sqlite:///{tmp_path}/mlflow.db"
    mlflow.set_tracking_uri(store)
    mlflow.set_registry_uri(store)
    return mlflow.MlflowClient()


def test_only_a_version_that_passes_is_promoted_and_each_verdict_is_logged(client):
    promote = runpy.run_path(str(RECIPE))["promote_if_sound"]
    client.create_registered_model("churn")
    for rules, verdict in {"good": "passed", "miss": "failed", "absent": "error"}.items():
        version = str(client.create_model_version("churn", source="model").version)
        assert promote("churn", version, f"{rules}.yaml") == (verdict == "passed")
        assert str(client.get_model_version_by_alias("churn", "champion").version) == "1"

        tags = client.get_model_version("churn", version).tags
        run = client.get_run(tags["modelcheck_run"])
        assert tags["modelcheck"] == run.data.tags["modelcheck"] == verdict
        assert run.data.metrics.get("precision") == (None if verdict == "error" else 0.75)
        logged = Path(client.download_artifacts(run.info.run_id, "modelcheck"))
        assert json.loads((logged / "report.json").read_text())["passed"] == (verdict == "passed")
        assert verdict.upper() in (logged / "report.html").read_text("utf-8")


def test_mlflow_takes_the_name_of_any_slice(client):
    names = [*HOSTILE, "..", "../a", "/", "", "東京", "a b", "a_b", "1.", None]
    suites = [suite(by_country(dict.fromkeys(names, 0.5)), name=name) for name in ("../x", ".")]
    values = report(*suites).metrics()
    with mlflow.start_run() as run:
        mlflow.log_metrics(values)
    assert client.get_run(run.info.run_id).data.metrics == values
    assert len(values) == 2 * len(names)
