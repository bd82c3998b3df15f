# .gitlab-ci.yml
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
variables:
  # The git URL of your copy of modelcheck and a tag or commit, or a path such as ./vendor/modelcheck
  MODELCHECK: git+https://example.com/your/modelcheck.git@main

model-gate:
  image: python:3.12
  script:
    - pip install "$MODELCHECK" -r requirements.txt
    - python make_data.py  # your step that writes the predictions
    - modelcheck check release.modelcheck.yaml --report report.html --report junit.xml
  artifacts:
    when: always
    paths: [report.html]
    reports: {junit: junit.xml}

# Fails if the merge request may loosen a rule, and says how in a comment.
model-rules:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables: {GIT_DEPTH: 0}
  script:
    - pip install "$MODELCHECK"
    - modelcheck diff --since "$CI_MERGE_REQUEST_DIFF_BASE_SHA" . --format markdown > rules-diff.md
  after_script:
    # COMMENT_TOKEN is a masked variable: a project access token with the scope `api`.
    - >-
      curl --fail --silent --show-error --header "PRIVATE-TOKEN: $COMMENT_TOKEN"
      --data-urlencode body@rules-diff.md
      "$CI_API_V4_URL/projects/$CI_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"
  artifacts:
    when: always
    paths: [rules-diff.md]
