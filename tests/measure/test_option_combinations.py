"""Random tables and mixes of options get the verdicts of a slow, plain implementation."""

import os
from datetime import UTC, datetime, timedelta
from random import Random

import polars as pl
import pytest
from checking import cut_small
from plain_gate import UNKNOWN, Gate
from pytest import approx

import modelcheck

NOW = datetime(2027, 3, 10, 12, tzinfo=UTC)
SEEDS = int(os.environ.get("COMBINATION_SEEDS", "60"))
PLACES = ["shop", "tier", "amount", "at"]
TYPES = {
    **dict.fromkeys(["id", "y_true", "y_pred", "old", "w", "amount"], pl.Int64),
    **dict.fromkeys(["shop", "tier"], pl.String),
    "at": pl.Datetime("us", "UTC"),
}


def some_rows(random, weighted):
    holes = {name: random.choice([0] * 5 + [0.03, 0.15]) for name in TYPES}
    hours = random.choice([range(-6, 110, 3), range(40, 110, 3), [12, 13, 36, 84, 90]])
    rows = []
    for id in range(random.choice([5, 25, 70])):
        y = int(random.random() < 0.4)
        row = {
            "y_true": y,
            "y_pred": y ^ (random.random() < 0.2),
            "old": y ^ (random.random() < 0.3),
            "shop": random.choice("aaaabbbc"),
            "tier": random.choice("xxy"),
            "amount": random.randint(1, 9),
            "at": NOW - timedelta(hours=random.choice(hours)),
            **({"w": random.randint(0, 4)} if weighted else {}),
        }
        rows.append(
            {"id": id} | {k: None if random.random() < holes[k] else v for k, v in row.items()}
        )
    return rows


def frame(rows, names):
    return pl.DataFrame({n: [row[n] for row in rows] for n in names}, {n: TYPES[n] for n in names})


def some_rule(random, weighted):
    choices = {
        "where": ["amount > 2"],
        "by": [["shop"], ["shop"], ["shop", "tier"]],
        "every": ["day"],
        "last": ["20h", "48h", "60h", "100h"],
        "skip_below": [1, 3, 8],
        "allow_missing": ["0.05", "0.2", "0.5", "0.5"],
        "allow_failing": ["0.25", "0.5"],
    }
    rule = {
        name: random.choice(values) for name, values in choices.items() if random.random() < 0.5
    }
    if "last" in rule and random.random() < 0.5:
        rule["delay"] = random.choice(["12h", "30h"])
    if random.random() < 0.1:
        rule["severity"] = "warn"
    sliced = "by" in rule or "every" in rule
    metric = random.choice(["accuracy", "accuracy", "recall", "fpr", "precision", "mae", "rows"])
    spread = random.choice([None] * 5 + ["gap", "ratio"]) if sliced else None
    anchor = random.choice(
        [None, None, "baseline", "reference", "overall" if sliced and not spread else None]
    )
    number = random.choice(["0", "0.1", "-0.25"] if anchor else ["0", "0.2", "0.5", "0.75", "1"])
    if metric == "rows":
        spread, anchor, number = None, None, random.choice(["0", "3"])
    if random.random() < 0.2:
        waiver = {"until": NOW.date() + timedelta(days=random.randint(-1, 1)), "reason": "known"}
        one_shop = "by" in rule and not spread and random.random() < 0.7
        rule["waive"] = [waiver | ({"slice": {"shop": "b"}} if one_shop else {})]
    operator = random.choice([">=", ">", "<=", "<"])
    if anchor:  # a single limit that only a worse model meets is refused
        is_loss = spread == "gap" or (not spread and metric in ("fpr", "mae"))
        operator = ("<" if is_loss else ">") + operator[1:]
    limit = f"{anchor} {float(number):+}" if anchor else number
    rule["check"] = f"{f'{spread}({metric})' if spread else metric} {operator} {limit}"
    pieces = {"metric": metric, "spread": spread, "anchor": anchor, "operator": operator}
    return rule, rule | pieces | {"number": number, "weighted": weighted}


def some_tables(random, rows):
    """The arguments of `evaluate`, and the rows as they are once the tables are joined."""
    moved = {
        side: name
        for side, name in (("targets", "y_true"), ("baseline", "old"))
        if random.random() < 0.35
    }
    columns = {"data": [name for name in rows[0] if name not in moved.values()]}
    for side, name in moved.items():
        columns[side] = ["id", name, *(one for one in PLACES if random.random() < 0.6)]
    rates = {side: random.choice([0, 0.05, 0.2]) if moved else 0 for side in columns}
    joined = []
    for row in rows:
        sides = {side for side in columns if random.random() >= rates[side] or not row["id"]}
        there = {name for side in sides for name in columns[side]}
        lacking = {name: UNKNOWN if name in PLACES else None for name in row.keys() - there}
        joined.append(row | lacking | {"sides": sides})
    tables = {
        side: frame([row for row in joined if side in row["sides"]], names)
        for side, names in columns.items()
    }
    baseline = {"columns": {"prediction": "old"}}
    if "baseline" in tables:
        baseline["data"] = tables["baseline"].reverse()
    return tables | {"baseline": baseline}, joined


def disagreements(results, expected):
    found = {tuple(result.slice.values()): result for result in results}
    if ("nothing checked",) in expected:
        found = {tuple(result.slice.values()): result for result in results[:-1]}
        found["nothing checked",] = results[-1]
    if found.keys() != expected.keys() or len(found) != len(results):
        yield f"slices {[result.slice for result in results]}, not {list(expected)}"
        return
    for key, result in found.items():
        want = expected[key]
        agree = result.status == want.status and (
            not result.missed or result.severity == want.severity
        )
        if want.status in ("pass", "fail"):
            agree &= (result.value, result.rows) == (approx(float(want.value)), want.rows)
            agree &= want.support in (None, result.support)
        if not agree or (result.status == "inconclusive" and not result.reason):
            yield f"{result}, not {want}"


@pytest.mark.parametrize("seed", range(SEEDS))
def test_verdicts_match_the_plain_gate(seed, monkeypatch):
    random = Random(seed)
    if seed % 10 == 0:
        cut_small(monkeypatch, 32)
    weighted = random.random() < 0.3
    keys, rows = some_tables(random, some_rows(random, weighted))
    reference = some_rows(random, weighted)
    rules = [some_rule(random, weighted) for _ in range(15)]
    while not any(rule["anchor"] == "baseline" for _, rule in rules):  # or its table is not read
        rules[0] = some_rule(random, weighted)
    report = modelcheck.evaluate(
        [written for written, _ in rules],
        columns={"id": "id", "time": "at", **({"weight": "w"} if weighted else {})},
        reference=frame(reference, list(reference[0])),
        now=NOW,
        **keys,
    )
    faults, passes = [], True
    for (written, rule), found in zip(rules, report.suites[0].rules, strict=True):
        # `rows` is about the prediction table alone, and only a comparison reads a baseline.
        sides = {"data"} if rule["metric"] == "rows" else {"data", "targets", rule["anchor"]}
        own = [row for row in rows if row["sides"] & sides]
        expected = Gate(rule, NOW).verdicts(own, reference)
        faults += [f"{written}: {fault}" for fault in disagreements(found.results, expected)]
        passes &= all(
            v.status in ("pass", "skipped") or v.severity == "warn" for v in expected.values()
        )
    assert not faults, faults[0]
    assert report.passed == passes
