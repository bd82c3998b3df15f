name: churn
owner: growth
data: scores
reference: validation.parquet
columns: {target: churned, score: p_churn, time: scored_at}
last: 1d
contract:
  p_churn: {type: number, min: 0, max: 1}
rules:
  - {name: volume, check: rows >= usual * 0.7}
  - {name: every country reports, check: rows >= 1, by: country, slices: [DE, FR, BR]}
  - name: drift
    check: psi(each) <= 0.2
    for_each: [tenure_months, p_churn]
    against: usual
  - name: expected ranking
    check: estimated(roc_auc) >= reference - 0.03
    last: 7d
  - name: measured ranking
    check: roc_auc >= reference - 0.03
    every: day
    last: 12w
    delay: 14d
    sequential: true
