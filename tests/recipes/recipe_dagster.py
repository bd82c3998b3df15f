"""The Dagster recipe, with Dagster. `.ci/recipes` runs this in an environment of its own."""

import runpy
from pathlib import Path

import dagster as dg
import pytest
from command_line import TABLE, folder, write  # noqa: F401

RECIPE = Path(__file__).parents[2] / "examples/recipes/dagster_checks.py"


@pytest.mark.parametrize(
    ("check", "verdict"),
    [("precision >= 0.7", "PASSED"), ("precision >= 0.8", "FAILED"), ("roc_auc > 0.5", "ERROR")],
)
def test_the_check_holds_back_what_depends_on_the_predictions(check, verdict):
    write("predictions.csv", TABLE)
    write("gate.modelcheck.yaml", f"rules: [{check}]")
    recipe = runpy.run_path(str(RECIPE))
    with dg.instance_for_test({"telemetry": {"enabled": False}}) as instance:
        assets = [recipe[name] for name in ("predictions", "quality_gate", "published")]
        run = dg.materialize(assets, instance=instance, raise_on_error=False)
    [found] = run.get_asset_check_evaluations()
    assert (
        found.passed == run.success == Path("published.parquet").exists() == (verdict == "PASSED")
    )
    assert verdict in found.metadata["report"].value
    assert verdict == "ERROR" or found.metadata["precision"].value == 0.75
