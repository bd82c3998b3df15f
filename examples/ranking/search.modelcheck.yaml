data: results.parquet
columns: {query: query, item: document, target: relevance, score: reranker}
baseline: {columns: {score: bm25}}
rules:
  - {check: ndcg(10) > baseline, confidence: 0.95}
  - {check: mrr >= 0.85, by: language}
  - hit_rate(3) >= 95%
