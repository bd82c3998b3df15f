# Several labels a row, as lists such as ["a", "b"]. Copy this file, and set the columns and limits.
# data: predictions.parquet
columns: {target: y_true, prediction: y_pred}
rules:
  - rows >= 100
  - f1(average=micro) >= 0.8
  - check: recall(label=each) >= 0.5
    skip_below: 10
