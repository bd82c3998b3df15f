"""A source whose library is not installed says how to install it."""

import subprocess
import sys

import pytest
from loading import saved


@pytest.mark.parametrize(
    ("extra", "library", "source"),
    [
        ("spark", "pyspark", {"engine": "spark", "table": "scores"}),
        ("sql", "adbc_driver_manager", {"url": "sqlite:///scores.db", "query": "SELECT 1"}),
        ("duckdb", "duckdb", {"url": "duckdb:///scores.db", "query": "SELECT 1"}),
        ("sqlalchemy", "sqlalchemy", {"url": "mysql://127.0.0.1/db", "query": "SELECT 1"}),
        ("delta", "deltalake", "delta"),
        ("iceberg", "pyiceberg", "iceberg"),
    ],
)
def test_a_missing_extra_gives_the_install_command(tmp_path, extra, library, source):
    (tmp_path / "delta/_delta_log").mkdir(parents=True)
    saved(tmp_path, "{}", "iceberg/metadata/v1.metadata.json")
    program = f"""
import sys

class Absent:
    def find_spec(name, *_):
        if name == {library!r}:
            raise ModuleNotFoundError(name=name)

sys.meta_path.insert(0, Absent)
import modelcheck
modelcheck.evaluate("rows > 0", {source!r})
"""
    command = [sys.executable, "-c", program]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert f'pip install ".[{extra}]"' in done.stderr


def test_naming_a_source_imports_no_library_of_tables():
    heavy = {"polars", "pyarrow", "pandas"}
    program = f"import sys, modelcheck.tables.sources; assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)
