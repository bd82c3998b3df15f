"""What `diff` makes of each kind of change, and how it shows it."""

import json
from dataclasses import dataclass, fields, replace
from pathlib import Path

import pytest
from command_line import cli, folder, write  # noqa: F401
from every_key import EVERY_KEY, POLICY

from modelcheck.diff import changes_between
from modelcheck.diff.suites import compare_suites
from modelcheck.diff.versions import Version
from modelcheck.rules.load import load_suite
from modelcheck.rules.suite import Clause, Limit, Rule, SliceLimit, Suite, Waiver


def changes(old, new):
    write("old.yaml", old)
    write("new.yaml", new)
    return changes_between(Path("old.yaml"), Path("new.yaml"))


def kinds(old, new):
    return {change.kind for change in changes(old, new)}


def rule(options="", check="recall >= 0.8"):
    return f"columns: {{time: ts}}\nrules:\n- {{check: '{check}', {options}}}\n"


def top(keys, check="recall >= 0.8"):
    return f"{keys}\nrules: ['{check}']\n"


def contract(keys, more=""):
    return f"contract: {{x: {{{keys}}}}}\n{more}"


def waived(*waivers):
    return rule(f"by: [g, h], waive: [{', '.join(f'{{reason: r, {w}}}' for w in waivers)}]")


def checks(old, new, options=""):
    return rule(options, old), rule(options, new)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("rules: [recall >= 0.8, mse <= 3]", "rules: [3 ≥ MSE, {check: sensitivity >= 80%}]"),
        checks("fbeta(2) > 0.5", "fbeta(beta=2.0) > 0.5"),
        checks("ece < 0.1", "ece(bins=10) < 0.1"),
        checks("rows == 5", "5 <= rows <= 5"),
        checks("age(ts) <= 24h", "age(ts) <= 1d"),
        checks("mse <= baseline * 1.02", "102% * baseline >= mse"),
        (rule("by: [g, h], last: 7d"), rule("last: 1w, by: [h, g], delay: 0s")),
        (rule("where: x>1 and g<>2"), rule('where: "x > 1 AND g != 2  -- why"')),
        (rule("description: a"), rule("description: b")),
        (top("allow_missing: 2%"), "rules: [{check: recall >= 0.8, allow_missing: 0.02}]"),
        (top("data: t.csv"), top("data: {path: ./sub/../t.csv}")),
        (top("columns: {target: y_true}"), top("description: the default")),
        (top("confidence: 0.9", "max_error < 1"), top("confidence: 0.99", "max_error < 1")),
        (contract("values: [a, b], min: 1"), contract("min: 1.0, values: [b, a], unique: no")),
        (waived("until: 2027-01-01"), waived("until: 2027-01-01").replace("n: r", "n: other")),
    ],
)
def test_another_spelling_is_no_change(old, new):
    assert changes(old, new) == changes(new, old) == []


@pytest.mark.parametrize(
    ("strict", "lax"),
    [
        checks("recall >= 0.8", "recall >= 0.7"),
        checks("recall > 0.8", "recall >= 0.8"),
        checks("mse <= 2", "mse < 3"),
        checks("rows == 5", "rows >= 5"),
        checks("-1 <= bias <= 1", "bias <= 1"),
        checks("f1 >= baseline", "f1 >= baseline - 0.1"),
        checks("mse <= baseline * 1.02", "mse <= baseline * 1.1"),
        checks("rows >= usual * 0.8", "rows >= usual * 0.5", "last: 1d"),
        checks("gap(fpr) <= 0.02", "gap(fpr) <= 0.05", "by: g"),
        ("rules: [f1 > 0.5, mse < 1]", "rules: [f1 > 0.5]"),
        (rule(), rule("severity: warn")),
        (rule("by: g"), rule("by: g, allow_failing: 5%")),
        (top("allow_missing: 1%"), top("allow_missing: 2%")),
        (rule("confidence: 0.9"), rule()),
        (rule("confidence: 0.99"), rule("confidence: 0.9")),
        (rule("confidence: 0.9"), rule("confidence: 0.9, benefit_of_doubt: true")),
        tuple(rule(f"benefit_of_doubt: true, confidence: {level}") for level in (0.9, 0.99)),
        tuple(rule(f"every: day, sequential: true, {more}") for more in ("", "confidence: 0.99")),
        (rule("by: g, slices: [a, b]"), rule("by: g, slices: [a]")),
        tuple(rule(f"by: g, {more}", "rows >= 5") for more in ("slices: [a]", "")),
        (rule("by: [g, h]"), waived("until: 2027-01-01")),
        (waived("until: 2027-01-01"), waived("until: 2027-01-02")),
        (waived("from: 2026-12-01, until: 2027-01-01"), waived("until: 2027-01-01")),
        tuple(waived(f"until: 2027-01-01, slice: {{{s}}}") for s in ("g: a, h: b", "g: a")),
        tuple(rule(f"by: g, limits: {{slice: {{g: a}}, limit: {n}}}") for n in (0.6, 0.5)),
        (rule("by: g, limits: {slice: {g: a}, limit: 0.9}"), rule("by: g")),
        (
            rule("by: g, slices: [a]"),
            rule("by: g, slices: [a], limits: {slice: {g: a}, limit: .5}"),
        ),
        tuple(rule(f"for_each: {names}", "psi(each) < 1") for names in ("[a, b]", "[a]")),
        (contract("min: 1"), contract("min: 0")),
        (contract("max: 2027-01-01"), contract("max: 2027-01-01T12:00")),
        (contract("values: [a]"), contract("values: [a, b]")),
        (contract("type: integer"), contract("type: number")),
        (contract("type: time"), contract("")),
        (contract("unique: true"), contract("unique: false")),
        (contract("min: 0"), contract("min: 0, tolerate: 1%")),
        (contract(""), contract("missing: 1%")),
        (contract("min: 0"), contract("min: 0, severity: warn")),
        (contract("", "extra_columns: error"), contract("", "extra_columns: warn")),
        ("contract: {x: {}, y: {values: [NA]}}", "contract: {x: {}}"),
    ],
)
def test_looser_one_way_and_tighter_the_other(strict, lax):
    assert (kinds(strict, lax), kinds(lax, strict)) == ({"looser"}, {"tighter"})


@pytest.mark.parametrize(
    ("strict", "lax"),
    [
        (rule("by: g, skip_below: 5"), rule("by: g, skip_below: 50")),
        (top("missing: [NA, '?']"), top("missing: [NA]")),
        (rule("by: g"), rule("by: g, limits: {slice: {g: a}, limit: 0.5}")),
        tuple(rule(f"by: g, allow_failing: 9%, slices: {s}") for s in ("[a, b]", "[a]")),
        tuple(rule(f"for_each: 'f*', {more}", "psi(each) < 1") for more in ("", "except: f1")),
        tuple(rule(f"by: g, {more}", "rows <= 5") for more in ("slices: [a]", "")),
        (contract("values: [a]"), contract("values: [a, NA]")),
        tuple(f"contract: {{{c}}}\nextra_columns: error" for c in ("x: {}, y: {}", "x: {}")),
        tuple(contract(keys, "rules: [psi(X) < 1]") for keys in ("type: category", "")),
    ],
)
def test_looser_one_way_and_in_doubt_the_other(strict, lax):
    """Each of these looks tighter on the way back, and yet some table would newly pass."""
    assert kinds(strict, lax) == {"looser"}
    assert kinds(lax, strict) - {"tighter"} == {"changed"}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (rule(), rule("where: easy")),
        (rule("where: g = 'a'"), rule("where: g = 'A'")),
        (rule("by: g"), rule("by: h")),
        (rule("last: 7d"), rule("last: 8d")),
        (rule("every: day"), rule("every: day, sequential: true")),
        (rule("cutoff: 0.4"), rule("cutoff: top")),
        (rule(), rule("columns: {prediction: y_true}")),
        checks("recall >= 0.8", "recall >= baseline"),
        checks("r2 >= baseline * 0.9", "r2 >= baseline * 0.95"),
        checks("f1 >= baseline * 0.9", "f1 >= baseline * 0.95", "confidence: 0.9"),
        (rule("last: 1d", "psi(x) < 1"), rule("last: 1d, against: usual", "psi(x) < 1")),
        *[
            (top(f"columns: {{id: i}}\n{key}: {old}", "f1 >= reference"),
             top(f"columns: {{id: i}}\n{key}: {new}", "f1 >= reference"))
            for key, old, new in [
                ("data", "a.csv", "b.csv"),
                ("data", "a.csv", "{path: a.csv, decimal: ','}"),
                ("targets", "a.csv", "b.csv"),
                ("reference", "a.csv", "b.csv"),
                ("baseline", "a.csv", "b.csv"),
                ("baseline", "{cutoff: 0.1}", "{cutoff: 0.2}"),
                ("where", "x > 1", "x > 2"),
                ("positive", "a", "b"),
                ("labels", "[a, b]", "[b, a]"),
                ("timezone", "UTC", "Asia/Tokyo"),
                ("time_format", "epoch_s", "epoch_ms"),
                ("derive", "{a: b + 1}", "{a: b + 2}"),
            ]
        ],
        (top("columns: {target: a}"), top("columns: {target: b}")),
        (top("name: a"), top("name: a\nderive: {Y_Pred: y_true}")),
        (contract("pattern: a+"), contract("pattern: a*")),
        (contract("in: {data: a.csv, column: k}"), contract("in: {data: b.csv, column: k}")),
        (contract("min: 0"), contract("min: 2027-01-01")),
    ],
)  # fmt: skip
def test_what_cannot_be_ordered_is_changed(old, new):
    assert kinds(old, new) == kinds(new, old) == {"changed"}


@pytest.mark.parametrize(
    "new",
    [
        "recall(label=a) >= 0.8",
        "recall(average=macro) >= 0.8",
        "estimated(recall) >= 0.8",
        "precision >= 0.8",
    ],
)
def test_another_measure_is_a_lost_rule_and_a_new_one(new):
    found = changes(*checks("recall >= 0.8", new))
    assert [(change.kind, change.new) for change in found] == [
        ("looser", "removed"),
        ("tighter", "added"),
    ]


def test_a_stricter_number_does_not_hide_a_laxer_sign_in_a_slice():
    own = "by: g, limits: {slice: {g: a}, limit: 0.5}"
    assert kinds(*checks("recall > 0.8", "recall >= 0.9", own)) == {"tighter", "looser"}


def test_a_new_rule_may_bring_what_only_it_needs():
    new = """
        owner: risk
        reference: train.csv
        baseline: {columns: {prediction: old}}
        columns: {time: ts}
        derive: {margin: price - cost}
        rules: [recall >= 0.8, f1 >= baseline, {check: psi(margin) < 0.2, last: 1d}]
    """
    assert kinds("rules: [recall >= 0.8]", new) == {"neutral", "tighter"}
    assert cli("diff", "old.yaml", "new.yaml").status == 0


def test_rules_are_paired_by_meaning_and_not_by_name():
    old = "rules: [{name: a, check: f1 > 0.9}, {name: b, check: f1 > 0.5, by: g}]"
    new = "rules: [{name: b, check: f1 > 0.9}, {name: a, check: f1 > 0.4, by: g}]"
    found = [change for change in changes(old, new) if change.kind != "neutral"]
    assert [(c.kind, c.old, c.new) for c in found] == [("looser", "> 0.5", "> 0.4")]


def test_a_change_is_seen_through_extends():
    write("policy/p.yaml", "data: ../t.csv\nrules:\n  - {name: floor, check: f1 > 0.8}")
    plain = "data: t.csv\nrules: [{name: floor, check: f1 > 0.8}]"
    assert changes(plain, "extends: policy/p.yaml") == []
    [change] = changes(plain, "extends: policy/p.yaml\nallow_missing: 5%")
    assert (change.kind, change.key, change.place) == ("looser", "allow_missing", "policy/p.yaml:3")


def test_a_file_with_every_key_equals_itself():
    write("policy.yaml", POLICY)
    assert changes(EVERY_KEY, EVERY_KEY) == []


def test_a_key_of_the_future_counts_as_changed():
    @dataclass(frozen=True)
    class LaterRule(Rule):
        novelty: int = 0

    @dataclass(frozen=True)
    class LaterSuite(Suite):
        oddity: int = 0

    suite = load_suite(Path("good.yaml"), {})
    old = LaterSuite(**vars(suite) | {"rules": (LaterRule(**vars(suite.rules[0])),)})
    new = replace(old, oddity=1, rules=(replace(old.rules[0], novelty=1),))
    found = compare_suites(Version(old, {}), Version(new, {}))
    assert [(c.kind, c.key) for c in found] == [("changed", "oddity"), ("changed", "novelty")]


def test_diff_knows_every_field_of_the_records_that_it_takes_apart():
    """A new field here needs its comparison in modelcheck/diff first."""
    records = (Limit, Waiver, SliceLimit, Clause)
    assert [[field.name for field in fields(record)] for record in records] == [
        ["operator", "number", "anchor", "factor", "share_of_rows"],
        ["until", "reason", "slice", "start"],
        ["slice", "limit"],
        ["column", "key"],
    ]


def test_no_plugin_is_run_and_its_metric_is_opaque():
    write("mine.py", "open('ran', 'w')")
    write("other.py", "open('ran', 'w')")

    def using(check, plugin="mine.py", more=""):
        return f"plugins: [{plugin}]\nrules: [{{check: '{check}', {more}}}]"

    old = using("loss(price, k=2, label=each) <= 5%")
    assert changes(old, using("LOSS(price, label=each, k=2) <= 0.05")) == []
    assert kinds(old, using("loss(price, k=2, label=each) <= 1%")) == {"tighter"}
    assert kinds(old, using("loss(price, k=3, label=each) <= 5%")) == {"looser", "tighter"}
    assert kinds(using("lag < 1h"), using("lag < 1h", "other")) == {"changed"}
    own = using("lag < 1h", more="skip_below: 9")
    assert kinds("skip_below: 9\n" + using("lag < 1h"), own) == {"changed"}
    assert not Path("ran").exists()


def test_the_three_formats_and_the_exit_status():
    changes("rules: [recall >= 0.8, mse <= 3]", "rules:\n- mse <= 2\n- recall >= 0.7")
    text = cli("diff", "old.yaml", "new.yaml")
    assert text.status == 1
    assert text.out.splitlines() == [
        "looser   new.yaml:3  recall >= 0.7",
        "         limit: >= 0.8 -> >= 0.7",
        "tighter  new.yaml:2  mse <= 2",
        "         limit: <= 3 -> <= 2",
        "The gate lets more through: 1 looser, 1 tighter.",
    ]
    markdown = cli("diff", "old.yaml", "new.yaml", "--format", "markdown").out
    assert (
        "| ❌ looser | `recall >= 0.7`<br>`new.yaml:3` | `limit` | `>= 0.8` | `>= 0.7` |"
        in markdown
    )
    found = json.loads(cli("diff", "old.yaml", "new.yaml", "--format", "json").out)
    assert found["at_least_as_strict"] is False
    assert [change["kind"] for change in found["changes"]] == ["looser", "tighter"]
    assert cli("diff", "old.yaml", "old.yaml")[:2] == (0, "The rules mean what they did.\n")


@pytest.mark.parametrize("format", ["text", "markdown", "json"])
def test_users_text_stays_text_and_secrets_stay_hidden(format, monkeypatch):
    monkeypatch.setenv("DAY", "monday")
    name = r'name: "<b>@all</b> | [x](y)\n# \e[2J"'
    changes(
        "data: ${DAY}.csv\nrules: [f1 > 0.5]",
        f"data: {{url: 'postgresql://u:hunter2@db/x', query: SELECT 1}}\n"
        f"rules: [{{{name}, check: f1 > 0.4}}]",
    )
    out = cli("diff", "old.yaml", "new.yaml", "--format", format).out
    assert not any(text in out for text in ("hunter2", "monday", "\x1b", "\n# "))
    assert format != "markdown" or not any(text in out for text in ("<b>", "@all", "[x]"))


def test_a_comment_fits_its_host_and_starts_with_the_losses():
    many = "".join(f"- {{check: f1 > 0.5, where: g = {n}}}\n" for n in range(1000))
    changes("rules:\n- mse < 1", f"rules:\n{many}")
    out = cli("diff", "old.yaml", "new.yaml", "--format", "markdown").out
    assert len(out.encode()) < 65_536
    assert "looser" in out.splitlines()[4]
    assert "more changes were left out" in out


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["good.yaml"], "Give two files"),
        (["good.yaml", "absent.yaml"], "absent.yaml: cannot read"),
        (["good.yaml", "."], "is a folder"),
        (["bad.yaml", "good.yaml"], "bad.yaml:1"),
    ],
)
def test_what_cannot_be_compared_is_exit_2(arguments, says):
    write("bad.yaml", "rules: [f1 > 70]")
    run = cli("diff", *arguments)
    assert (run.status, says in run.err) == (2, True)
