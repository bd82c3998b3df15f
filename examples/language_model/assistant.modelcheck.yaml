name: assistant
data: candidate.parquet
baseline: {data: last-release.parquet}
columns: {id: [task, attempt], query: task, cluster: task, target: expected, prediction: answer}
confidence: 0.95
rules:
  - name: every task was run
    check: rows == 2400
  - name: answers are no worse than the last release's
    check: exact_match(normalize=true) >= baseline - 0.01
  - name: no topic is much worse
    check: token_f1 >= baseline - 0.02
    by: topic
  - name: the judge finds them no worse
    check: mean(judged_right) >= baseline - 0.01
  - name: it is right four times out of four
    check: pass_all(judged_right, 4) >= 0.7
  - quantile(latency_ms, 0.95) <= 1200
  - sum(cost) <= 6
