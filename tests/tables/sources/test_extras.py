"""A source whose library is not installed says how to install it."""

import sys

import pytest
from checking import only, refused


@pytest.mark.parametrize(
    ("extra", "library", "source"),
    [
        ("spark", "pyspark", {"engine": "spark", "table": "scores"}),
        ("sql", "adbc_driver_manager", {"url": "sqlite:///scores.db", "query": "SELECT 1"}),
    ],
)
def test_a_missing_extra_gives_the_install_command(monkeypatch, extra, library, source):
    monkeypatch.delitem(sys.modules, f"modelcheck.tables.sources.{extra}", raising=False)
    monkeypatch.setitem(sys.modules, library, None)
    with refused(f'pip install ".[{extra}]"'):
        only("rows > 0", source)
