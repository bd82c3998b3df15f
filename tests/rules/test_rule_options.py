"""Contracts, derived columns and the options of a rule: what each becomes, and what is refused."""

from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest
from command_line import folder, write  # noqa: F401
from every_key import EVERY_KEY, POLICY

from modelcheck import ModelcheckError
from modelcheck.rules.consistency import require_tables
from modelcheck.rules.load import load_suite
from modelcheck.rules.nodes import Node
from modelcheck.rules.suite import Columns, ForEach, Limit, SliceLimit
from modelcheck.tables.contract import ColumnContract
from modelcheck.tables.sources import FileSource


def load(text):
    write("policy.yaml", POLICY)
    write("r.yaml", text)
    return load_suite(Path("r.yaml"), {})


def rule(*options, check="f1 > 0"):
    """The check is on line 3, and the first option on line 4."""
    lines = "".join(f"    {option}\n" for option in options)
    return f"columns: {{time: ts}}\nrules:\n  - check: {check}\n{lines}"


def contract(*keys):
    """The column is on line 2, and its first key on line 3."""
    return "contract:\n  x:\n" + "".join(f"    {key}\n" for key in keys)


def test_a_contract_becomes_rules_that_come_first():
    suite = load(EVERY_KEY)
    assert [(r.name, r.severity, r.check.limits[0].share_of_rows) for r in suite.rules[:12]] == [
        ("price: present", "warn", 0),
        ("price: missing", "warn", 0.01),
        *[(f"price: {key}", "warn", 0.02) for key in ("type", "min", "max")],
        *[(f"code: {key}", "error", 0) for key in ("present", "missing", "values", "pattern")],
        *[(f"code: {key}", "error", 0) for key in ("unique", "in")],
        ("extra_columns", "warn", 0),
    ]
    assert suite.contract == (
        ColumnContract("price", "number", min="0", max="1e4"),
        ColumnContract(
            "code", None, ("A1", "B2"), "[A-Z][0-9]", within=(FileSource("codes.csv"), "id")
        ),
    )


def test_a_contract_takes_only_the_defaults_that_choose_rows_and_its_owner():
    first = load(EVERY_KEY).rules[0]
    assert (first.last, first.delay, first.owner) == (timedelta(14), timedelta(hours=36), "risk")
    assert (first.skip_below, first.allow_missing, first.confidence) == (None, 0, None)
    assert (first.check.text, first.check.limits) == ("price: present", (Limit("<=", 0),))


def test_a_contract_keeps_the_top_level_where_if_a_rule_turns_it_off():
    suite = load("where: x > 0\ncontract: {x: {}}\nrules: [{check: rows > 0, where: none}]")
    assert suite.where == "x > 0"
    assert [rule.reads_all_rows for rule in suite.rules] == [False, False, True]


def test_the_other_keys_of_the_top_level():
    suite = load(EVERY_KEY)
    assert (suite.owner, suite.missing) == ("risk", {"NA", "?"})
    assert suite.derive == (("margin", "price - cost"), ("large", "margin > 100"))
    suite = load("missing: []\ncolumns: {id: [a, b]}\nbaseline: {cutoff: top}\nrules: [f1 > 0]")
    assert (suite.missing, suite.columns.ids, suite.baseline.cutoff) == (set(), ("a", "b"), "top")


def test_the_other_options_of_a_rule():
    each, drift, running = load(EVERY_KEY).rules[-3:]
    assert (each.owner, drift.owner) == ("sales", "risk")
    assert (each.columns.cluster, each.columns.target, drift.columns) == ("shop", "bad", None)
    assert each.for_each == ForEach(("f*", "price"), ("f9",))
    assert each.slices == ({"country": "DE"}, {"country": None})
    assert each.slice_limits == (SliceLimit({"country": "BR", "column": "price"}, 0.5),)
    assert each.waive[0].start == date(2027, 2, 1)
    assert (drift.against, running.sequential) == ("usual", True)


def test_a_metric_of_the_data_takes_only_a_skip_below_of_its_own():
    suite = load("skip_below: 9\nrules: [min(x) > 0, {check: min(x) > 0, skip_below: 5}, tp > 0]")
    assert [rule.skip_below for rule in suite.rules] == [None, 5, 9]


def test_a_rule_with_a_prediction_of_its_own_does_not_take_the_cutoff():
    [own] = load("cutoff: 0.5\n" + rule("columns: {prediction: p}")).rules
    assert (own.cutoff, own.columns) == (None, Columns(prediction="p", time="ts"))


def test_a_slices_limit_is_written_as_the_checks_is():
    [age] = load(rule("by: g", "limits: {slice: {g: a}, limit: 2h}", check="age(ts) < 1h")).rules
    assert age.slice_limits[0].limit == 7200


@pytest.mark.parametrize("labels", [[1, 0], ["b", "a"], [True, False]])
def test_labels_from_an_array(labels):
    def loaded(value):
        return load_suite(Path("good.yaml"), {"labels": Node(value, "labels")}).labels

    assert loaded(np.array(labels)) == loaded(np.array(labels, object)) == loaded(labels)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (rule("last: 1d", "against: usual", check="psi(x) < 1"), None),
        (rule(check="estimated(f1) > 0.5"), "Add `reference"),
        (rule(check="unseen_rate(x) == 1"), "Add `reference"),
        (rule(check="flip_rate < 0.1"), "Add `baseline"),
    ],
)
def test_the_tables_that_a_rule_needs(text, says):
    suite = load(f"data: t.csv\n{text}")
    if says is None:
        require_tables(suite)
    else:
        with pytest.raises(ModelcheckError, match=says):
            require_tables(suite)


SEQUENTIAL = "every: day", "sequential: true"
LIMITS = "by: g", "limits: [{slice: {g: a}, limit: 0.5}]"


@pytest.mark.parametrize(
    ("text", "line", "says"),
    [
        ("contract:\n  x:\n", 2, "no value"),
        (contract("typ: text"), 3, "Did you mean 'type'?"),
        (contract("type: float"), 3, "not one of"),
        (contract("pattern: '[a'"), 3, "regular expression"),
        (contract("min: low"), 3, "ISO 8601"),
        (contract("min: 5", "max: 1"), 2, "Swap them"),
        (contract("min: 5", "max: 2027-01-01"), 2, "`max`"),
        (contract("type: time", "min: 5"), 2, "ISO 8601"),
        (contract("tolerate: 1%"), 2, "`missing: SHARE`"),
        (contract("missing: 5"), 3, "Did you mean 5%?"),
        (contract("in: customers.csv"), 3, "mapping"),
        ("last: 1d\n" + contract("min: 0"), 1, "{time: COLUMN}"),
        ("extra_columns: warn\nrules: [f1 > 0]", 1, "Add `contract`"),
        ("derive:\n  a: 1 +\nrules: [f1 > 0]", 2, "SQL"),
        ("derive:\n  a: x\n  b: b + 1\nrules: [f1 > 0]", 3, "itself"),
        ("derive:\n  a: b\n  b: x\nrules: [f1 > 0]", 2, "below"),
        ("columns: {id: [a, a]}\nrules: [f1 > 0]", 1, "twice"),
        (rule("cutoff: best"), 4, "top"),
        (rule("confidence: 0.9", check="max_error < 1"), 4, "no interval"),
        (rule(check="pass_at(ok, 2) > 0.5"), 3, "{query: COLUMN}"),
        (rule(check="average(f1) > 0.5"), 3, "compares slices"),
        (rule("columns: {id: i}"), 4, "unknown key 'id'"),
        (rule("columns: {prediction: p}", check="roc_auc > 0.5"), 4, "Name its `score`"),
        (rule("columns: {score: p}"), 4, "Name its `prediction`"),
        (rule("columns: {prediction: p}", "cutoff: 0.5"), 4, "reads a score"),
        (rule("columns: {target: y}", check="rows > 0"), 4, "no target"),
        (rule(check="psi(each) < 1"), 3, "Add `for_each"),
        (rule(check="share(each > 0) > 0.5"), 3, "Add `for_each"),
        (rule("for_each: x", check="psi(x) < 1"), 4, "needs `each`"),
        (rule("for_each: x", check="share(g = 'each') > 0.5"), 4, "needs `each`"),
        (rule("for_each: x", check="f1(label=each) > 0"), 4, "needs `each`"),
        (rule("for_each: x", check="gap(mean(each)) < 1"), 3, "compares slices"),
        (rule("for_each: x", "by: column", check="psi(each) < 1"), 5, "two slices"),
        (rule("except: x"), 4, "without `for_each`"),
        (rule("slices: [a]"), 4, "without `by`"),
        (rule("by: g", "slices: [a, {g: a}]"), 5, "twice"),
        (rule("by: [g, h]", "slices: [a]"), 5, "{g: VALUE, h: VALUE}"),
        (rule("by: g", "slices: [{g: a, h: b}]"), 5, "{g: VALUE}"),
        (rule(LIMITS[1]), 4, "sliced by nothing"),
        (rule(*LIMITS, check="0.1 < f1 < 0.9"), 5, "a rule of its own"),
        (rule(*LIMITS, check="f1 > overall"), 5, "a rule of its own"),
        (rule(*LIMITS, check="gap(f1) < 0.1"), 5, "takes no `slice`"),
        (rule("by: g", "limits: {slice: {g: a}, limit: 50}"), 5, "Did you mean 50%?"),
        (rule("by: g", "limits: {slice: {g: a}, limit: overall}"), 5, "is a number"),
        (rule("by: g", "limits: [&a {slice: {g: a}, limit: 0.5}, *a]"), 5, "already"),
        (rule("waive: {from: 2027-02-01, until: 2027-01-01, reason: r}"), 4, "is after"),
        (rule(check="rows > usual"), 3, "Add `last` or `every`"),
        (rule("against: usual", check="psi(x) < 1"), 4, "Add `last` or `every`"),
        (rule("against: usual", "last: 1d"), 4, "is for drift"),
        (rule("against: usual", "last: 1d", check="psi(x) < usual"), 4, "Give a number"),
        (rule("sequential: true"), 4, "Add `every`"),
        (rule(*SEQUENTIAL, check="max_error < 1"), 5, "needs an interval"),
        (rule(*SEQUENTIAL, check="gap(f1) < 0.1"), 5, "Remove gap"),
        (rule(*SEQUENTIAL, check="estimated(f1) > 0.1"), 5, "Remove estimated"),
        *[
            (rule(*SEQUENTIAL, check=check), 5, "one fixed limit")
            for check in (
                "0.1 < f1 < 0.9",
                "f1 == 1",
                "f1 > usual",
                "f1 > baseline",
                "f1 > overall",
            )
        ],
        (rule(*SEQUENTIAL, "waive: {until: 2027-01-01, reason: r, slice: {day: x}}"), 6, "'day'"),
    ],
    ids=lambda value: repr(value)[-50:],
)
def test_refusals_give_the_line(text, line, says):
    with pytest.raises(ModelcheckError) as refusal:
        load(text)
    assert str(refusal.value).startswith(f"r.yaml:{line}: ")
    assert says in str(refusal.value)
