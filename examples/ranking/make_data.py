"""Write made-up search results: 20 documents for each of 300 queries, with graded relevance."""

from pathlib import Path

import numpy as np
import polars as pl

ROWS = 300 * 20
random = np.random.default_rng(0)
query = np.arange(ROWS) // 20
relevance = random.choice(3, ROWS, p=[0.75, 0.18, 0.07])
results = {
    "query": query,
    "language": np.array(["en", "de"])[query % 2],
    "document": random.permutation(ROWS),
    "relevance": relevance,
    "reranker": relevance + random.normal(0, 0.7, ROWS),
    "bm25": relevance + random.normal(0, 1.2, ROWS),
}
pl.DataFrame(results).write_parquet(Path(__file__).with_name("results.parquet"))
