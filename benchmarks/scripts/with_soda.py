"""The contract of peers.py, on DuckDB. Each value is the number of rows that break one key."""

import json
import os
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

os.environ["SODA_CORE_TELEMETRY_ENABLED"] = "false"

from soda_core.contracts import verify_contract_locally
from soda_duckdb import DuckDBDataSource


def contract(path, states, pattern):
    checks = {
        "id": {"duplicate": {}},
        "price": {"invalid": {"valid_min": 0, "valid_max": 10_000}},
        "customer": {"missing": {}},
        "status": {"invalid": {"valid_values": states}},
        "sku": {"invalid": {"valid_format": {"name": "sku", "regex": f"^{pattern}$"}}},
    }
    columns = [{"name": name, "checks": [check]} for name, check in checks.items()]
    database = duckdb.connect()
    database.read_parquet(path).create_view("orders")
    source = DuckDBDataSource.from_existing_cursor(database, "shop")
    with TemporaryDirectory() as folder:
        file = Path(folder, "contract.yaml")
        file.write_text(json.dumps({"dataset": "shop/main/orders", "columns": columns}))
        session = verify_contract_locally(data_sources=[source], contract_file_path=str(file))
    (verified,) = session.contract_verification_results
    return [result.threshold_value for result in verified.check_results]
