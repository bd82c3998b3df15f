# .gitlab-ci.yml. List modelcheck in requirements.txt.
model-gate:
  image: python:3.12
  script:
    - pip install -r requirements.txt
    - python make_data.py  # your step that writes the predictions
    - modelcheck check release.modelcheck.yaml --report report.html --report junit.xml
  artifacts:
    when: always
    paths: [report.html]
    reports: {junit: junit.xml}
