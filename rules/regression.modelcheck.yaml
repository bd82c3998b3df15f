# A model that predicts a number. Copy this file, and set the columns and limits.
# data: predictions.csv
columns: {target: y_true, prediction: y_pred}
rules:
  - rows >= 100
  - r2 >= 0.7
  - mse <= 3                       # this and the rest are in the target's units
  - error_quantile(0.99) <= 5
  - -0.5 <= bias <= 0.5
