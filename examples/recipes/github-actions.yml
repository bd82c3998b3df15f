# .github/workflows/model.yml. List modelcheck in requirements.txt.
name: model
on: pull_request
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: {python-version: "3.12"}
      - run: pip install -r requirements.txt
      - run: python make_data.py  # your step that writes the predictions
      - run: modelcheck check release.modelcheck.yaml --report report.html --format markdown >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with: {name: model-report, path: report.html}
