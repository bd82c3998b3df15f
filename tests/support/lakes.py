"""An Iceberg table as pyiceberg writes it, for the tests and the benchmark."""

import pytest


def iceberg_catalogue(folder):
    sql = pytest.importorskip("pyiceberg.catalog.sql", reason="the Iceberg tests need pyiceberg")
    catalogue = sql.SqlCatalog("c", uri=f"sqlite:///{folder}/catalogue.db", warehouse=str(folder))
    catalogue.create_namespace_if_not_exists("n")
    return catalogue


def iceberg_table(folder, schema, **options):
    """An empty table in `folder`/t."""
    return iceberg_catalogue(folder).create_table("n.t", schema, f"file://{folder}/t", **options)
