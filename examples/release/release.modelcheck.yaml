name: fraud release
data: challenger.parquet
baseline: {data: champion.parquet}
columns: {target: is_fraud, score: p_fraud, id: order_id, cluster: customer_id}
cutoff: 0.4
confidence: 0.95
rules:
  - precision >= 0.55
  - roc_auc > baseline
  - name: no country loses recall
    check: recall >= baseline - 0.03
    by: country
    skip_below: 50
  - name: false alarms fall evenly on all ages
    check: gap(fpr) <= 0.02
    by: age_band
