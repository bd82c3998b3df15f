"""Write half a year of made-up churn scores from a model that decays as customers change."""

from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl

random = np.random.default_rng(0)


def customers(decay):
    tenure = random.gamma(4 - 1.6 * decay, 6)
    believed = 0.3 - 0.07 * tenure + random.normal(0, 1.6, len(decay))
    actual = believed * (1 - 0.7 * decay) - decay
    return pl.DataFrame(
        {
            "tenure_months": tenure.round(1),
            "plan": random.choice(["basic", "plus"], len(decay)),
            "p_churn": 1 / (1 + np.exp(-believed)),
            "churned": random.logistic(actual) > 0,
        }
    )


here = Path(__file__).parent
customers(decay=np.zeros(20_000)).write_parquet(here / "validation.parquet")

times = pl.datetime_range(datetime(2026, 1, 1), datetime(2026, 7, 1), "5m", eager=True)
scored = customers(np.linspace(-0.6, 1, len(times)).clip(0)).with_columns(scored_at=times)
known = pl.col("scored_at") < datetime(2026, 6, 17)  # an outcome takes two weeks to arrive
scored.with_columns(churned=pl.when(known).then("churned")).write_parquet(here / "scores.parquet")
