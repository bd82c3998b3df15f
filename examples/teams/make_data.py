"""Write made-up scores for two teams. The churn model is weaker in BR, a new market."""

from pathlib import Path

import numpy as np
import polars as pl

ROWS = 12_000
random = np.random.default_rng(0)

for team, target, skill_in_br in [("fraud", "is_fraud", 1.2), ("churn", "has_left", 0.25)]:
    truth = random.random(ROWS) < 0.3
    country = random.choice(["DE", "FR", "BR"], ROWS)
    skill = np.where(country == "BR", skill_in_br, 1.2)
    evidence = np.where(truth, skill, -1.2) + random.normal(size=ROWS)
    scores = {
        "id": np.arange(ROWS),
        target: truth.astype(int),
        "score": 1 / (1 + np.exp(-evidence)),
        "country": country,
        "age_band": random.choice(["18-39", "40-64", "65+"], ROWS),
    }
    pl.DataFrame(scores).write_parquet(Path(__file__).parent / team / "scores.parquet")
