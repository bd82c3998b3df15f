# A new version of the policy, as a pull request might propose it.
extends: policy.yaml
rules:
  - {name: enough rows, check: rows >= 5000}
  - {name: ranking, check: 80% <= ROC_AUC}
  - {name: every market, check: recall >= 0.7, by: country, where: country <> 'BR'}
