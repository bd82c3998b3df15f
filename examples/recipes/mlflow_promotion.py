"""Log a verdict and its report to MLflow, and promote a model only if the gate is open.

python mlflow_promotion.py MODEL VERSION RULES
"""

import sys

import mlflow

import modelcheck


def promote_if_sound(model: str, version: str, rules: str) -> bool:
    try:
        report = modelcheck.evaluate(rules)
    except modelcheck.ModelcheckError as error:
        report = error.report  # what could not be checked is logged too, and does not pass
    print(report)

    verdict = "passed" if report.passed else "error" if report.errors else "failed"
    tags = {"modelcheck": verdict, "model": model, "version": version}
    with mlflow.start_run(run_name="modelcheck", tags=tags) as run:
        mlflow.log_metrics(report.metrics())
        mlflow.log_text(report.render("html"), "modelcheck/report.html")
        mlflow.log_dict(report.to_dict(), "modelcheck/report.json")

    registry = mlflow.MlflowClient()
    registry.set_model_version_tag(model, version, "modelcheck", verdict)
    registry.set_model_version_tag(model, version, "modelcheck_run", run.info.run_id)
    if report.passed:
        registry.set_registered_model_alias(model, "champion", version)
    return report.passed


if __name__ == "__main__":
    sys.exit(0 if promote_if_sound(*sys.argv[1:]) else 1)
