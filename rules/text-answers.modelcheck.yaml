# A model that answers in text. The target may be a list of answers, of which the best counts.
# Copy this file, and set the columns and limits.
# data: answers.jsonl
columns: {target: y_true, prediction: y_pred}
rules:
  - rows >= 100                    # a run that stopped early must not pass
  - check: exact_match(normalize=true) >= 70%
    confidence: 0.95
  - token_f1 >= 0.8
