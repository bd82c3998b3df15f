derive:
  passed: scores.match.value = 'C'  # `match` is the scorer's name
columns: {id: [id, epoch], query: id, cluster: id, target: target, prediction: output.completion}
confidence: 0.95
rules:
  - rows == 120  # samples times epochs
  - mean(passed) >= baseline - 0.1
  - pass_all(passed, 3) >= 0.8
  - token_f1 >= 0.8
  - {check: "quantile(working_time, 0.95) <= 60", confidence: none}
