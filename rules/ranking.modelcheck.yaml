# A ranker: a row for each query and item. Give a relevant item that was not retrieved a row with
# no score. Copy this file, and set the columns and limits.
# data: results.parquet
columns: {query: query, item: item, target: y_true, score: y_score}
rules:
  - distinct(query) >= 50
  - ndcg(10) >= 0.7
  - mrr >= 0.5
  - recall_at(20) >= 0.8
