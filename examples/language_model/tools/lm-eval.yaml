columns: {id: [doc_id, doc_hash, filter], target: target, prediction: "filtered_resps[0]"}
confidence: 0.95
rules:
  - {check: rows == 40, by: filter}  # the task's documents
  - {check: mean(exact_match) >= baseline - 0.1, by: filter}  # the harness's own score
  - {check: token_f1 >= 0.8, by: filter}
