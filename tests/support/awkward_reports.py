"""Reports that strain a page's layout, and one of each kind of result."""

from dataclasses import replace
from datetime import date, timedelta
from hashlib import sha256

import numpy as np
from made_reports import RECALL, broken, report, result, rule, suite, unchecked

import modelcheck
from modelcheck.explain import Explanation
from modelcheck.explain.findings import Miss, Slice, SuiteFindings, WorstRow
from modelcheck.results import Confusion, RowSample
from modelcheck.rules.suite import Check, Clause, Limit
from modelcheck.tables.contract import ColumnContract

DIGEST = sha256(b"an id").hexdigest()
URLS = [
    f"https://shop.example/catalogue/garden/tools/{n}/reviews/newest?page=1&size=50" for n in "abc"
]
MOODS = ("very negative", "negative", "neutral", "positive", "very positive")
INTENTS = tuple(f"card_payment_{n:02}_was_not_recognised_by_the_customer" for n in range(25))
ANSWER = "The treaty was signed in the spring, after talks that had run for years. " * 6
BROKEN_ROWS = replace(RECALL, name="count", bounds=(0, np.inf), better="lower", unit="units")


def everything(rows=4000):
    """A real run that has every picture of scores, windows and drift."""
    random = np.random.default_rng(0)
    score = random.random(rows)
    data = {
        "y_true": random.random(rows) < score,
        "y_score": score,
        "old": random.random(rows),
        "ts": np.datetime64("2026-01-05", "us") + np.arange(rows) % 70 * np.timedelta64(1, "D"),
        "city": random.choice(["Oslo", "Lima"], rows),
    }
    rules = [
        "recall >= 0.1",
        "roc_auc >= baseline",
        {"check": "precision >= 0.99", "every": "week", "confidence": 0.95},
        "psi(old) <= 0.1",
        "psi(city) <= 0.1",
        "psi(ts) <= 0.1",
    ]
    return modelcheck.evaluate(
        rules,
        data=data,
        reference={name: column[::3] for name, column in data.items()},
        cutoff=0.5,
        columns={"time": "ts"},
        baseline={"columns": {"score": "old"}},
    )


def day(number):
    return str(date(2026, 11, 1) + timedelta(number))


def daily(*outcomes, **options):
    """A rule with a window for each outcome."""
    fields = {
        "pass": {"value": 0.8},
        "fail": {"value": 0.5},
        "warn": {"value": 0.55, "severity": "warn"},
        "inconclusive": {"value": None, "reason": "no positive rows"},
        "skipped": {"value": 0.9, "status": "skipped"},
    }
    results = (result(slice={"day": day(n)}, **fields[name]) for n, name in enumerate(outcomes))
    return rule(*results, every="day", **options)


def against(anchor, *results, **options):
    check = Check(f"recall >= {anchor} - 0.01", RECALL, (Limit(">=", -0.01, anchor),))
    return rule(*results, check=check, **options)


def estimate(*results, **options):
    check = Check("estimated(recall) >= 0.6", RECALL, (Limit(">=", 0.6),), estimated=True)
    return rule(*results, check=check, **options)


def clause(column, key, broken_rows=0, failing_rows=None, **fields):
    """One rule of a contract."""
    name = f"{column.column}: {key}" if column else key
    status = "inconclusive" if broken_rows is None else "fail" if broken_rows else "pass"
    found = result(broken_rows, 0, support=812, status=status, **fields)
    check = Check(name, BROKEN_ROWS, (Limit("<=", 0),))
    made = rule(found, check=check, name=name, clause=Clause(column, key))
    return replace(made, failing_rows=failing_rows)


def contract():
    order = ColumnContract("order_id", "integer")
    price = ColumnContract("price", "number", min="0", max="10000")
    code = ColumnContract("code", values=("DE", "FR", "NA"), pattern="[A-Z]{2}-[0-9]{4}")
    gone = ColumnContract("customer_reference_number_in_the_old_system")
    rows = RowSample(("order_id", "price", "url"), ((DIGEST, "-3", URLS[0]), ("8", "-1", None)))
    return [
        *(clause(order, key) for key in ("present", "missing", "type", "unique")),
        *(clause(price, key) for key in ("present", "missing", "type", "max")),
        clause(price, "min", 1234, rows),
        *(clause(code, key) for key in ("present", "missing", "values")),
        clause(code, "pattern", 7, severity="warn"),
        clause(gone, "present", 812),
        clause(gone, "missing", None, reason="the column is absent"),
        clause(None, "extra_columns", 2, severity="warn", note="not listed: tax, notes"),
    ]


def confusion(labels, most=123_456):
    counts = np.random.default_rng(0).integers(0, most // 20, (len(labels),) * 2)
    return Confusion(labels, (counts + np.diag([most] * len(labels))).tolist())


def awkward():
    """Long names, wide tables, many labels, and each kind of rule."""
    compared = {
        "compared_to": 0.61234,
        "interval": (0.41234, 0.61234),
        "difference_interval": (-0.15123, -0.01234),
        "rows": 12_345_678,
    }
    wide = against(
        "baseline",
        *(result(0.51234, slice={"url": url, "user": DIGEST}, **compared) for url in URLS),
        result(0.7, slice={"url": "/", "user": None}, note="a note " * 30, **compared),
        by=("url", "user"),
        description="Set `min_rows` first.",
        owner="risk-team@example.com",
    )
    usual = against(
        "usual",
        *(
            result(0.7 - n % 9 / 60, 0.6 + n % 7 / 200, {"day": day(n)}, compared_to=0.65)
            for n in range(90)
        ),
        every="day",
    )
    estimated = estimate(
        *(
            result(0.7 - n / 50, slice={"day": day(n)}, measured=0.69 - n / 45 if n < 5 else None)
            for n in range(8)
        ),
        every="day",
    )
    hours = (result(0.7, slice={"hour": f"2026-11-01T{n:02}:00+01:00"}) for n in range(24))
    hourly = rule(*hours, every="hour")
    columns = tuple(f"column_{n}" for n in range(30))
    faulty = replace(rule(result(0.599991)), failing_rows=RowSample(columns, (columns, columns)))
    outcomes = daily("pass", "skipped", "warn", "pass", "inconclusive", "fail", "skipped", "fail")
    rules = suite(wide, usual, hourly, estimated, faulty, unchecked(), outcomes, *contract())
    return report(
        replace(rules, confusion=confusion(MOODS)),
        suite(rule(result(0.1, note="x" * 900), name="y" * 900), name="z" * 900),
        suite(rule(result(0.9)), name="intents", confusion=confusion(INTENTS, 900)),
        suite(rule(result(0.9)), name="digits", confusion=confusion(tuple(map(str, range(12))))),
        broken("w" * 900),
    )


def long_answers():
    """An explanation whose worst rows have long ids and long text."""

    missed = rule(result(0.1))
    answers = {"y_true": "In the spring.", "y_pred": f"{ANSWER}\n\n1. First\n2. Second"}
    miss = Miss(
        missed.rule,
        missed.results[0],
        measured="recall",
        rows=812,
        columns=("url",),
        slices=tuple(Slice(f"url = '{url}'", 90, 0.01, 0.7, None, None, True) for url in URLS),
        id_column="id",
        worst_rows=(WorstRow(DIGEST, answers), WorstRow(URLS[0], answers)),
    )
    return Explanation(report(suite(missed)), (SuiteFindings(suite(missed), (miss,)),))
