data: forecasts.parquet
columns: {target: sold, prediction: forecast}
rules:
  - wape <= 20%
  - 75% <= coverage(lower=p10, upper=p90) <= 85%
  - name: beats the naive forecast for nearly every product
    check: mase(scale=naive_error) < 1
    by: product
    allow_failing: 5%
