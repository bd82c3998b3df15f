"""Write half a year of made-up churn scores, in which three things go wrong.

Weekends are quieter, and their customers newer. Brazil's feed stops from April 14 to 16, one
tenure is "unknown" on April 28, and from May 11 the model ranks customers worse.
"""

from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

random = np.random.default_rng(0)


def customers(day):
    weekend = day.weekday() >= 5
    rows = random.poisson(400 if weekend else 1000)
    tenure = random.gamma(2.5 if weekend else 4, 6, rows)
    believed = 0.3 - 0.07 * tenure + random.normal(0, 1.6, rows)
    actual = believed * (0.6 if day >= date(2026, 5, 11) else 1)
    seconds = np.sort(random.integers(0, 86_400, rows)).astype("timedelta64[s]")
    return pl.DataFrame(
        {
            "scored_at": np.datetime64(day, "ms") + seconds,
            "country": random.choice(["DE", "FR", "BR"], rows, p=[0.5, 0.4, 0.1]),
            "tenure_months": tenure.round(1),
            "p_churn": 1 / (1 + np.exp(-believed)),
            "churned": random.logistic(actual) > 0,
        }
    )


def days(first, last):
    return pl.date_range(first, last, eager=True)


here = Path(__file__).parent
validation = pl.concat(map(customers, days(date(2025, 12, 1), date(2025, 12, 28))))
validation.write_parquet(here / "validation.parquet")

for day in days(date(2026, 1, 1), date(2026, 6, 30)):
    scored = customers(day)
    if date(2026, 4, 14) <= day <= date(2026, 4, 16):
        scored = scored.filter(pl.col("country") != "BR")
    if day == date(2026, 4, 28):
        scored = scored.cast({"tenure_months": pl.String})
        scored[0, "tenure_months"] = "unknown"
    if day > date(2026, 6, 16):  # An outcome takes two weeks to arrive.
        scored = scored.with_columns(churned=pl.lit(None, pl.Boolean))
    scored.write_parquet(here / "scores" / f"{day}.parquet", mkdir=True)
