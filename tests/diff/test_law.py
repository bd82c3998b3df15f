"""Where `diff` exits 0, no table passes the new rule file and fails the old one."""

import copy
import random
from collections import Counter
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import yaml

import modelcheck
from modelcheck.diff import changes_between

NOW = datetime(2027, 1, 4, tzinfo=UTC)
ABSENT = object()
NUMBERS = [0.3, 0.5, 0.6, 0.75, 0.9]
CHECKS = {
    "accuracy {} {}": ([">=", ">"], NUMBERS),
    "recall {} {}": ([">=", ">"], NUMBERS),
    "fpr {} {}": (["<=", "<"], NUMBERS),
    "{1} {0} mean(x) <= 3": (["<=", "<"], [1, 1.5, 2]),
    "rows {} {}": ([">=", "<=", "=="], [2, 5, 12]),
    "missing_rate(x) {} {}": (["<=", "<"], [0.01, 0.2]),
    "gap(accuracy) {} {}": (["<=", "<"], [0.1, 0.3, 0.5]),
    "accuracy {} overall {}": ([">="], ["- 0.1", "- 0.3", "* 0.6", "* 0.9"]),
    "accuracy {} baseline {}": ([">=", ">"], ["", "- 0.2", "* 0.7", "* 1.1"]),
}


def waiver(until, **more):
    return {"until": f"2027-01-0{until}", "reason": "known", **more}


def limit(number, **key):
    return {"slice": key, "limit": number}


OPTIONS = {
    "severity": ["warn"],
    "where": ["x > 1", "g = 'c'"],
    "skip_below": [3, 8],
    "allow_failing": [0.34, 0.5],
    "allow_missing": [0.1, 0.4],
    "confidence": [0.5, 0.8, 0.95],
    "benefit_of_doubt": [True],
    "slices": [["a"], ["a", "c"]],
    "limits": [[limit(0.3, g="c")], [limit(0.9, g="c")], [limit(0.3, g="c"), limit(0.75, g="a")]],
    "waive": [
        [waiver(1)],
        [waiver(9)],
        [waiver(9, slice={"g": "c"})],
        [waiver(9, **{"from": "2027-01-08"})],
    ],
}
CONTRACT = {
    "x": {"type": ["integer", "number", "category"], "min": [0, 1], "max": [3, 4]},
    "g": {"values": [["a", "b", "c"], ["a", "b", "c", "NA"], ["a", "b"]], "pattern": ["[a-c]"]},
}
SHARED = {"missing": [0.1, 0.5], "tolerate": [0.1, 0.4], "severity": ["warn"]}
FIXED = {"baseline": {"columns": {"prediction": "old"}}, "columns": {"time": "ts"}}
TOP_LEVEL = {"allow_missing": [0.2], "missing": [["?"], ["?", "NA"]], "extra_columns": ["error"]}
EDITS = [*OPTIONS, "top level", "rules", *["check", "contract"] * 3]


def vary(draw, keys, choices):
    """Give one key another value, or remove it."""
    key = draw.choice([*choices, *(key for key in keys if key in choices)])
    keys[key] = draw.choice([*choices[key], ABSENT])
    if keys[key] is ABSENT:
        del keys[key]


def vary_check(draw, rule):
    rule["check"] = rule["form"].format(*map(draw.choice, CHECKS[rule["form"]]))


def new_rule(draw):
    rule = {"form": draw.choice(list(CHECKS)), **({"by": "g"} if draw.random() < 0.7 else {})}
    rule |= draw.choice([{}, {}, {"every": "day"}, {"every": "day", "sequential": True}])
    vary_check(draw, rule)
    for _ in range(draw.randint(0, 4)):
        vary(draw, rule, OPTIONS)
    return rule


def edit(draw, keys, what):
    rule, column = keys["rules"][0], draw.choice(list(CONTRACT))
    match what:
        case "check":
            vary_check(draw, rule)
        case "contract":
            own = keys.setdefault("contract", {}).setdefault(column, {})
            vary(draw, own, CONTRACT[column] | SHARED)
        case "top level":
            vary(draw, keys, TOP_LEVEL)
        case "rules":
            keys["rules"] = [*keys["rules"][draw.randrange(2) :], new_rule(draw)]
        case option:
            vary(draw, rule, {option: OPTIONS[option]})


def saved(keys, name):
    rules = [{key: rule[key] for key in rule if key != "form"} for rule in keys["rules"]]
    text = yaml.safe_dump(keys | {"rules": rules, **FIXED})
    Path(name).write_text(text)
    return Path(name)


def table(draw):
    rows, skill, gaps = (
        draw.choice([4, 12, 40]),
        draw.choice([0.6, 0.9, 1]),
        draw.choice([0, 0, 0.1]),
    )
    groups = draw.choice(["ab", "abc", "aaabbbc"])
    truth = [draw.randrange(2) for _ in range(rows)]

    def cell(value, gap=None):
        return gap if draw.random() < gaps else value

    return {
        "y_true": truth,
        "y_pred": [cell(y if draw.random() < skill else 1 - y) for y in truth],
        "old": [y if draw.random() < 0.7 else 1 - y for y in truth],
        "g": [cell(draw.choice(groups), "NA") for _ in truth],
        "x": [cell(draw.randrange(5)) for _ in truth],
        "ts": [NOW - timedelta(hours=2 * row + 1) for row in range(rows)],
    }


def passes(file, data):
    try:
        return modelcheck.evaluate(file, data, now=NOW).passed
    except modelcheck.ModelcheckError:
        return False


def verdicts(seed, rounds):
    """For random edits that `diff` lets through, whether the old and the new file pass a table."""
    draw, seen = random.Random(seed), Counter()
    for what in EDITS * rounds:
        old = {"rules": [new_rule(draw)]}
        for earlier in [*draw.choices(EDITS, k=draw.randrange(3)), what]:
            edit(draw, old, earlier)
        new = copy.deepcopy(old)
        for later in [what, *draw.choices(EDITS, k=draw.choice([0, 0, 1]))]:
            edit(draw, new, later)
        files = saved(old, "old.yaml"), saved(new, "new.yaml")
        try:
            changes = changes_between(*files)
        except modelcheck.ModelcheckError:  # the keys that were drawn do not go together
            continue
        if old == new or not all(change.is_safe for change in changes):
            continue
        for data in (table(draw) for _ in range(6)):
            outcome = tuple(passes(file, data) for file in files)
            assert outcome != (False, True), (old, new, data)
            seen[outcome] += 1
    return seen


@pytest.mark.slow
def test_no_table_passes_the_new_file_and_fails_the_old(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    seen = verdicts(seed=0, rounds=30)
    assert min(seen[True, True], seen[True, False], seen[False, False]) >= 20, seen
