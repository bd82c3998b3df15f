"""A rule file as a blocking Dagster asset check: what depends on the predictions waits for it.

dagster asset materialize -f dagster_checks.py --select '*'
"""

import dagster as dg
import pandas as pd

import modelcheck


@dg.asset
def predictions() -> pd.DataFrame:
    return pd.read_csv("predictions.csv")  # your model's scoring goes here


@dg.asset_check(asset=predictions, blocking=True)
def quality_gate(predictions: pd.DataFrame) -> dg.AssetCheckResult:
    try:
        report = modelcheck.evaluate("gate.modelcheck.yaml", data=predictions)
    except modelcheck.ModelcheckError as error:
        report = error.report  # what could not be checked does not pass
    return dg.AssetCheckResult(
        passed=report.passed,
        metadata={**report.metrics(), "report": dg.MetadataValue.md(report.render("markdown"))},
    )


@dg.asset
def published(predictions: pd.DataFrame) -> None:
    predictions.to_parquet("published.parquet")
