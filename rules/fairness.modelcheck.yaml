# Common definitions of group fairness. They conflict where the groups' base rates differ, so keep
# those that suit your case. Replace `group` with your column.
# data: predictions.csv
skip_below: 30
rules:
  - {name: demographic parity, check: gap(selection_rate) <= 0.1, by: group}
  - {name: four-fifths rule, check: ratio(selection_rate) >= 0.8, by: group}
  - {name: equal opportunity, check: gap(recall) <= 0.1, by: group}
  # With equal opportunity, this makes equalised odds.
  - {name: equal false alarms, check: gap(fpr) <= 0.1, by: group}
  - {name: no group left behind, check: accuracy >= overall - 0.05, by: group}
