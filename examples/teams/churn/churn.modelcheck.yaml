extends: ../policy.yaml
name: churn
owner: growth
data: scores.parquet
columns: {target: has_left}
rules:
  - name: every market
    check: recall >= 0.7
    by: country
    limits: [{slice: {country: BR}, limit: 0.5}]
