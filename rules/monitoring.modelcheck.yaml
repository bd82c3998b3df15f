# A nightly check of a model in production. Copy this file, and set the columns and limits.
# data: scores/*.parquet
# reference: validation.parquet
columns: {target: y_true, score: y_score, time: ts}
timezone: UTC
rules:
  # Is the feed alive?
  - age(ts) <= 24h
  - {check: rows >= 100, every: day, last: 7d}
  - {check: missing_rate(y_score) <= 0, last: 1d}

  # Have the scores moved? This needs no labels, so it is the earliest warning.
  - {check: psi(y_score) <= 0.2, last: 7d, severity: warn}

  # Is the model still good? Only a miss that chance cannot explain closes the gate.
  - check: roc_auc >= reference - 0.05
    last: 28d
    delay: 14d                     # how long labels take to arrive
    confidence: 0.95
    benefit_of_doubt: true
