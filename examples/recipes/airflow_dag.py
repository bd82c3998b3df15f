"""An Airflow 3 DAG. `--now` makes a rerun judge the night that it belongs to."""

from datetime import UTC, datetime

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("churn_checks", schedule="15 6 * * *", start_date=datetime(2026, 1, 1, tzinfo=UTC)):
    BashOperator(
        task_id="modelcheck",
        cwd="/srv/churn",
        bash_command=(
            "modelcheck check nightly.modelcheck.yaml --history history.sqlite "
            "--now {{ dag_run.run_after.isoformat() }}"
        ),
    )
