"""Seeded tables for the benchmarks. Each is written once, to benchmarks/data."""

from datetime import UTC, datetime

import numpy as np
import polars as pl
from harness import DATA

YEAR_END = datetime(2026, 1, 1, tzinfo=UTC)
WRITERS = {
    "parquet": pl.DataFrame.write_parquet,
    "csv": pl.DataFrame.write_csv,
    "csv.gz": lambda frame, path: frame.write_csv(path, compression="gzip"),
    "arrow": pl.DataFrame.write_ipc,
    "jsonl": pl.DataFrame.write_ndjson,
    "json": pl.DataFrame.write_json,
    "xlsx": pl.DataFrame.write_excel,
}


def saved(make, rows, ending="parquet"):
    path = DATA / f"{make.__name__}-{rows}.{ending}"
    if not path.exists():
        DATA.mkdir(exist_ok=True)
        unfinished = path.with_name(f"unfinished-{path.name}")
        WRITERS[ending](make(rows), unfinished)
        unfinished.rename(path)
    return path


def uneven(random, values, rows):
    """Codes of which the commonest is `values` times as common as the rarest."""
    shares = 1 / np.arange(1, values + 1)
    return random.choice(values, rows, p=shares / shares.sum())


def named(prefix, codes):
    return pl.Series([f"{prefix}{code}" for code in range(codes.max() + 1)]).gather(codes)


def two_classes(rows, seed=0):
    random = np.random.default_rng(seed)
    target = random.random(rows) < 0.12
    score = 1 / (1 + np.exp(2 - 1.8 * target - random.normal(0, 1.2, rows)))
    return pl.DataFrame(
        {"y_true": target.astype(int), "y_pred": (score >= 0.5).astype(int), "y_score": score}
    )


def with_context(rows):
    """Two classes, with the columns that rules slice, weigh and compare by."""
    random, table = np.random.default_rng(1), two_classes(rows)
    old = (table["y_score"].to_numpy() + random.normal(0, 0.05, rows)).clip(0.001, 0.999)
    seconds = np.sort(random.integers(0, 365 * 86400, rows)) + int(YEAR_END.timestamp())
    names = pl.Series(["legit", "fraud"])
    return table.with_columns(
        id=random.permutation(rows),
        country=named("country ", uneven(random, 200, rows)),
        device=named("device ", random.integers(0, 6, rows)),
        store=random.integers(0, min(50_000, rows // 20), rows),
        customer=random.integers(0, rows // 10, rows),
        weight=random.lognormal(0, 0.5, rows),
        amount=random.lognormal(4, 1, rows).round(2),
        ts=pl.Series((seconds - 365 * 86400) * 10**6).cast(pl.Datetime("us", "UTC")),
        true_text=names.gather(table["y_true"]),
        pred_text=names.gather(table["y_pred"]),
        tied_score=table["y_score"].round(1),
        old_score=old,
        old_pred=(old >= 0.5).astype(int),
    )


def seven_columns(rows):
    return with_context(rows).select("id", "country", "device", "amount", "^y_.*$")


def predictions_by_id(rows):
    return with_context(rows).select("id", "y_pred", "y_score")


def targets_by_id(rows):
    return with_context(rows).select("id", "y_true").sample(fraction=1, shuffle=True, seed=2)


def wide(rows):
    """Two classes, and 500 features that each lack one value in a hundred."""
    random = np.random.default_rng(2)
    values = pl.Series(random.normal(size=rows).round(3)).scatter(range(0, rows, 100), None)
    return two_classes(rows).with_columns(
        values.shuffle(seed=n).alias(f"feature_{n}") for n in range(500)
    )


def orders(rows):
    """Five columns that keep to the contract in peers.py, and three that it does not name."""
    random = np.random.default_rng(8)
    return pl.DataFrame(
        {
            "id": random.permutation(rows),
            "price": random.lognormal(3, 1, rows).round(2).clip(0, 9999),
            "customer": random.integers(0, rows // 10, rows),
            "status": named("state ", uneven(random, 5, rows)),
            "sku": named("SKU-", uneven(random, 5000, rows)),
            "store": named("store ", uneven(random, 200, rows)),
            "weight": random.lognormal(0, 0.5, rows),
            "items": random.integers(1, 9, rows),
        }
    )


def spoilt_orders(rows):
    random, table = np.random.default_rng(9), orders(rows)
    faults = {"price": -1, "customer": None, "status": "lost", "sku": "sku 1"}
    return table.with_columns(
        table["id"].replace(1, 0),
        *(table[name].scatter(random.integers(0, rows, 10), bad) for name, bad in faults.items()),
    )


def many_classes(rows):
    random = np.random.default_rng(3)
    target = uneven(random, 1000, rows)
    wrong = random.random(rows) < 0.2
    prediction = np.where(wrong, random.integers(0, 1000, rows), target)
    return pl.DataFrame({"y_true": target, "y_pred": prediction})


def regression(rows):
    random = np.random.default_rng(4)
    target = random.lognormal(3, 0.6, rows)
    return pl.DataFrame(
        {
            "y_true": target,
            "y_pred": target * random.lognormal(0, 0.2, rows),
            "scale": random.uniform(2, 6, rows),
            "series": np.arange(rows) * min(50_000, rows // 20) // rows,
        }
    )


def rankings(rows):
    """A hundred items for each query, with the rows in no order."""
    random = np.random.default_rng(5)
    relevance = random.choice(4, rows, p=[0.9, 0.05, 0.03, 0.02])
    return pl.DataFrame(
        {
            "query": np.arange(rows) // 100,
            "item": np.arange(rows) % 100 + 100 * random.integers(0, 10_000, rows),
            "y_true": relevance,
            "y_score": (relevance + random.normal(0, 1.5, rows)).astype(np.float32).astype(float),
        }
    ).sample(fraction=1, shuffle=True, seed=0)


def features(rows, seed=6, shift=0.0):
    random = np.random.default_rng(seed)
    return pl.DataFrame({f"x{n}": random.normal(shift * n, 1, rows) for n in range(20)})


def shifted_features(rows):
    return features(rows, seed=7, shift=0.01)


def lake(rows, parts=10):
    """A folder of Parquet files, made a part at a time."""
    folder = DATA / f"lake-{rows}"
    folder.mkdir(parents=True, exist_ok=True)
    for part in range(parts):
        if not (path := folder / f"part-{part}.parquet").exists():
            segment = uneven(np.random.default_rng(part), 200, rows // parts)
            two_classes(rows // parts, seed=part).with_columns(segment=segment).write_parquet(path)
    return folder
