# What every classifier of the company must meet. The teams' rule files extend this one.
columns: {id: id, score: score}
cutoff: 0.5
contract:
  score: {type: number, min: 0, max: 1}
rules:
  - {name: enough rows, check: rows >= 2000}
  - {name: ranking, check: roc_auc >= 0.8, confidence: 0.95}
  - {name: every market, check: recall >= 0.7, by: country}
  - {name: fairness, check: gap(fpr) <= 0.05, by: age_band, owner: responsible-ai}
