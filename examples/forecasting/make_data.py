"""Write made-up demand forecasts: 28 days for each of 200 products, with an 80% interval."""

from pathlib import Path

import numpy as np
import polars as pl

random = np.random.default_rng(0)
product = np.repeat(np.arange(200), 28)
level = random.lognormal(3, 1, 200)[product]
forecast = level * random.lognormal(0, 0.05, len(product))
forecasts = {
    "product": product,
    "sold": level * random.lognormal(0, 0.2, len(product)),
    "forecast": forecast,
    "p10": forecast * 0.77,
    "p90": forecast * 1.3,
    "naive_error": level * 0.23,  # that of "the same as yesterday", on the training data
}
pl.DataFrame(forecasts).write_parquet(Path(__file__).with_name("forecasts.parquet"))
