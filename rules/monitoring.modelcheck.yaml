# A nightly check of a model in production. Copy this file, and set the columns and limits.
# data: scores/*.parquet
# reference: validation.parquet
columns: {target: y_true, score: y_score, time: ts}
timezone: UTC
last: 1d
contract:
  y_score: {type: number, min: 0, max: 1}
rules:
  # Is the feed alive? `usual` is the same day of earlier weeks, and needs three of them.
  - rows >= usual * 0.7
  - {check: rows >= 1, by: group}

  # These need no labels, so they are the earliest warning.
  - {check: psi(y_score) <= 0.2, against: usual, severity: warn}
  - {check: estimated(roc_auc) >= reference - 0.05, last: 7d}

  # Is the model still good? Only a run of misses that chance cannot explain closes the gate.
  - check: roc_auc >= reference - 0.05
    every: day
    last: 12w
    delay: 14d                     # how long labels take to arrive
    sequential: true
