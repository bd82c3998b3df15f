# .github/workflows/model.yml
name: model
on: pull_request
env:
  # The git URL of your copy of modelcheck and a tag or commit, or a path such as ./vendor/modelcheck
  MODELCHECK: git+https://example.com/your/modelcheck.git@main
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: {python-version: "3.12"}
      - run: pip install "$MODELCHECK" -r requirements.txt
      - run: python make_data.py  # your step that writes the predictions
      - run: modelcheck check release.modelcheck.yaml --report report.html --format markdown >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with: {name: model-report, path: report.html}

  # Fails if the pull request may loosen a rule, and says how in a comment.
  rules:
    runs-on: ubuntu-latest
    permissions: {contents: read, pull-requests: write}
    steps:
      - uses: actions/checkout@v4
        with: {fetch-depth: 2}  # the merge commit, and its first parent: the base branch
      - uses: actions/setup-python@v5
        with: {python-version: "3.12"}
      - run: pip install "$MODELCHECK"
      - run: modelcheck diff --since HEAD^1 . --format markdown > rules-diff.md
      - if: always()
        run: cat rules-diff.md >> "$GITHUB_STEP_SUMMARY"
      - if: always() && !github.event.pull_request.head.repo.fork  # a fork's token cannot comment
        run: gh pr comment "$NUMBER" --body-file rules-diff.md --edit-last --create-if-none
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
