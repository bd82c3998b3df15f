# A classifier with more than two classes. Copy this file, and set the columns and limits.
# data: predictions.csv
columns: {target: y_true, prediction: y_pred, score: "p_{label}"}
# labels: [cat, dog, bird]         # then any other label is an error
rules:
  - rows >= 100
  - accuracy >= 0.8
  - f1(average=macro) >= 0.7       # a rare class counts as much as a common one
  - check: recall(label=each) >= 0.5
    skip_below: 10
  - log_loss <= 0.7
