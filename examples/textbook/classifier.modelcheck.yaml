data: predictions.csv
rules:
  - precision >= 0.7
  - accuracy >= 85%
  - {check: recall >= 0.7, severity: warn}
