extends: ../policy.yaml
name: fraud
owner: payments
data: scores.parquet
columns: {target: is_fraud}
rules:
  - {name: ranking, check: roc_auc >= 0.9, confidence: 0.95}
  - precision >= 0.6
