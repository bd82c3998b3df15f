derive:
  passed: CASE WHEN failureReason <> 2 THEN success END  # 2 is an error, which is no answer
columns:
  id: [testIdx, promptIdx]  # promptIdx numbers each pair of prompt and provider
  query: vars.question
  cluster: vars.question
  target: vars.answer
  prediction: response.output
confidence: 0.95
rules:
  - {check: rows == 80, by: promptIdx}  # tests times --repeat
  - {check: mean(passed) >= baseline - 0.1, by: promptIdx}
  - {check: "pass_all(passed, 2) >= 0.8", by: promptIdx}
  - {check: token_f1 >= 0.8, by: promptIdx}
  - {check: "quantile(latencyMs, 0.95) <= 30000", by: promptIdx, confidence: none}
  - sum(cost) <= 0.1
