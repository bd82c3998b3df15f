name: churn nightly
data: scores.parquet
reference: validation.parquet
columns: {target: churned, score: p_churn, time: scored_at}
rules:
  # These need no outcomes, so they look at the newest rows.
  - age(scored_at) <= 24h
  - {check: rows >= 200, last: 1d}
  - {check: missing_rate(p_churn) <= 0, last: 1d}
  - {check: psi(tenure_months) <= 0.2, last: 7d, severity: warn}

  - name: still ranks customers well
    check: roc_auc >= reference - 0.05
    every: week
    last: 12w
    delay: 14d
    confidence: 0.95
    benefit_of_doubt: true
