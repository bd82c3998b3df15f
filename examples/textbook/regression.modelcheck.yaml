description: Two rows, with errors of 0.601 and 2.16.
data: regression.csv
rules:
  - mse <= 3
  - mae <= 1.5
