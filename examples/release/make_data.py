"""Write made-up orders, with the fraud scores of the model in production and of a new one."""

from pathlib import Path

import numpy as np
import polars as pl

ORDERS = 60_000
random = np.random.default_rng(0)
customer = random.integers(0, ORDERS // 5, ORDERS)
risk = random.normal(-3.2, 0.7, ORDERS // 5)[customer] + random.normal(0, 2.2, ORDERS)
orders = pl.DataFrame(
    {
        "order_id": np.arange(ORDERS),
        "customer_id": customer,
        "country": np.array(["DE", "FR", "BR", "JP"])[customer % 4],
        "age_band": np.array(["18-34", "35-54", "55+"])[customer % 3],
        "is_fraud": random.logistic(risk) > 0,
    }
)


def scores(noise):
    return 1 / (1 + np.exp(-risk - random.normal(0, noise, ORDERS)))


here = Path(__file__).parent
orders.with_columns(p_fraud=scores(noise=0.5)).write_parquet(here / "challenger.parquet")
orders.select("order_id", p_fraud=scores(noise=0.9)).write_parquet(here / "champion.parquet")
