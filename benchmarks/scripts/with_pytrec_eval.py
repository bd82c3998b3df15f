"""ndcg(10), map and mrr."""

import numpy as np
import polars as pl
import pytrec_eval

MEASURES = ["ndcg_cut_10", "map", "recip_rank"]


def ranking(path):
    table = pl.read_parquet(path).with_columns(pl.col("query", "item").cast(pl.String))
    judged, run = {}, {}
    for query, items, relevance, score in table.group_by("query").agg(pl.all()).iter_rows():
        judged[query] = dict(zip(items, relevance, strict=True))
        run[query] = dict(zip(items, score, strict=True))
    found = pytrec_eval.RelevanceEvaluator(judged, set(MEASURES)).evaluate(run).values()
    return [np.mean([query[name] for query in found]) for name in MEASURES]
