"""The floors: reading and joining alone, and sums with no checks and no report."""

from pathlib import Path

import polars as pl

READERS = {
    ".parquet": pl.read_parquet,
    ".arrow": lambda path: pl.read_ipc(path).sum(),  # mapping a file reads none of it
    ".csv": pl.read_csv,
    ".gz": pl.read_csv,
    ".jsonl": pl.read_ndjson,
    ".json": pl.read_json,
    ".xlsx": pl.read_excel,
}


def scan(path):
    return pl.scan_csv(path) if path.endswith(".csv") else pl.scan_parquet(path)


def read(path, **options):
    READERS[Path(path).suffix](path, **options)


def join(left, right):
    pl.read_parquet(left).join(pl.read_parquet(right), "id", "full", validate="1:1")


def forecasts(path):
    target, prediction = pl.col("y_true"), pl.col("y_pred")
    error = (prediction - target).abs()
    found = (
        scan(path)
        .group_by("series")
        .agg(
            smape=(2 * error / (target.abs() + prediction.abs())).mean(),
            wape=error.sum() / target.abs().sum(),
            mase=(error / pl.col("scale")).mean(),
        )
    )
    return by_metric(found.sort("series").drop("series").collect())


def by_metric(frame):
    """The values in the order of modelcheck's results: each metric's slices together."""
    return frame.to_numpy().T.ravel().tolist()


def for_each_slice(metrics, path, by):
    """`metrics` of the target, prediction and score of each slice, or of the whole table."""
    table = scan(path).select("y_true", "y_pred", "y_score", *filter(None, [by])).collect()
    slices = table.partition_by(by, as_dict=True, include_key=False) if by else {(): table}
    found = [metrics(*slices[key]) for key in sorted(slices)]
    return by_metric(pl.DataFrame(found, orient="row"))


def log_loss(target, score):
    return -score.zip_with(target == 1, 1 - score).log().mean()
