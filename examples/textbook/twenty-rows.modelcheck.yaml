description: A confusion matrix small enough to check by hand.
data: twenty-rows.csv
rules:
  - accuracy >= 0.6      # 12 of 20
  - sensitivity >= 0.5   # 6 of 11
  - specificity >= 0.6   # 6 of 9
