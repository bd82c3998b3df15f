"""The contract of peers.py, on polars. Each value is the number of rows that break one key."""

import pointblank
import polars as pl


def contract(path, states, pattern):
    table = pl.read_parquet(path, columns=["id", "price", "customer", "status", "sku"])
    checks = (
        pointblank.Validate(table)
        .rows_distinct("id")
        .col_vals_between("price", 0, 10_000)
        .col_vals_not_null("customer")
        .col_vals_in_set("status", states)
        .col_vals_regex("sku", f"^{pattern}$")
    )
    repeats, *others = checks.interrogate(collect_extracts=False).n_failed().values()
    return repeats / 2, *others  # It counts both rows of a pair.
