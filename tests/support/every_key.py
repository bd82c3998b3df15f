"""A rule file that uses every key."""

POLICY = "timezone: Asia/Tokyo\n"  # for policy.yaml, which it extends

EVERY_KEY = """\
name: fraud
description: Before each release
data: {path: scores.csv, reader: pandas, separator: "\\t", decimal: ",", encoding: cp1252}
columns: {target: bad, score: {a: p_a, b: p_b}, id: order, time: ts}
positive: a
labels: [a, b]
targets: {url: "${WAREHOUSE}", query: SELECT 1}
baseline: {data: old.parquet, columns: {score: p_old}, cutoff: 0.3}
reference: {engine: spark, table: train}
timezone: Europe/Berlin
time_format: epoch_ms
plugins: [math]
where: amount > 0
last: 2w
delay: 36h
skip_below: 30
allow_missing: 2%
cutoff: 0.4
confidence: 95%
benefit_of_doubt: true
rules:
  - precision >= 70%
  - name: by country
    check: recall >= 0.6
    description: No market is left behind
    severity: warn
    where: amount < 9
    by: [country, channel]
    every: week
    last: 90min
    delay: none
    skip_below: none
    allow_failing: 5%
    allow_missing: none
    cutoff: 0.5
    confidence: 0.9
    benefit_of_doubt: false
    waive:
      - {until: "2027-03-01", reason: new market, slice: {country: BR, channel: null}}
  - check: mean(each) >= 1
    owner: sales
    columns: {cluster: shop}
    for_each: ["f*", price]
    except: f9
    by: country
    slices: [DE, null]
    limits: [{slice: {country: BR, column: price}, limit: 0.5}]
    waive: {from: "2027-02-01", until: "2027-03-01", reason: a holiday}
  - {check: psi(price) <= 0.2, against: usual}
  - {check: recall >= 0.5, every: day, sequential: true}
extends: policy.yaml
owner: risk
missing: [NA, "?"]
derive: {margin: price - cost, large: margin > 100}
contract:
  price: {type: number, min: 0, max: 1e4, missing: 1%, tolerate: 2%, severity: warn}
  code: {values: [A1, B2], pattern: "[A-Z][0-9]", unique: true, in: {data: codes.csv, column: id}}
extra_columns: warn
"""
