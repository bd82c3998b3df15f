name: judge
data: labelled.parquet
columns: {target: right, prediction: judged_right, cluster: task}
confidence: 0.95
rules:
  - name: it catches wrong answers
    check: specificity >= 0.9
  - name: it accepts right answers
    check: recall >= 0.9
