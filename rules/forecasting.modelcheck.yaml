# Forecasts of many series, with an 80% interval. `scale` holds each series' mean naive error on
# the training data. Copy this file, and set the columns and limits.
# data: forecasts.parquet
columns: {target: y_true, prediction: y_pred}
rules:
  - wape <= 25%
  - 70% <= coverage(lower=p10, upper=p90) <= 90%
  - check: mase(scale=scale) < 1
    by: series
    allow_failing: 5%
