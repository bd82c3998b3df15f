groups:
  - name: modelcheck
    rules:
      - alert: ModelRuleMissed
        expr: modelcheck_rule_passed == 0
        annotations: {summary: "{{ $labels.suite }}: {{ $labels.rule }}"}
      - alert: ModelNotChecked
        expr: modelcheck_error == 1
        annotations: {summary: "{{ $labels.suite }} could not be checked"}
      - alert: ModelCheckStopped
        expr: time() - modelcheck_run_timestamp_seconds > 26 * 3600 or absent(modelcheck_run_timestamp_seconds)
        for: 10m
        annotations: {summary: No check has run for over a day}
