"""The contract of peers.py, on polars. Each value is the number of rows that break one key."""

import pandera.polars as pa
import polars as pl


def contract(path, states, pattern):
    columns = {
        "id": pa.Column(unique=True),
        "price": pa.Column(checks=pa.Check.in_range(0, 10_000)),
        "customer": pa.Column(nullable=False),
        "status": pa.Column(checks=pa.Check.isin(states)),
        "sku": pa.Column(checks=pa.Check.str_matches(f"^{pattern}$")),
    }
    try:
        pa.DataFrameSchema(columns).validate(pl.read_parquet(path, columns=[*columns]), lazy=True)
    except pa.errors.SchemaErrors as errors:
        broken = errors.failure_cases["column"]
        repeats, *others = ((broken == name).sum() for name in columns)
        return repeats / 2, *others  # It lists both rows of a pair.
    return [0] * len(columns)
