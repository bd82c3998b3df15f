# A classifier with two classes. Copy this file, and set the columns and limits to your own.
# data: predictions.csv
columns: {target: y_true, prediction: y_pred, score: y_score}
# positive: fraud                  # needed unless the labels are 0 and 1
rules:
  - rows >= 100                    # a file that was cut short must not pass
  - precision >= 0.7
  - recall >= 0.7
  - roc_auc >= 0.8
  - check: ece <= 0.1              # do the scores mean what they say?
    severity: warn
