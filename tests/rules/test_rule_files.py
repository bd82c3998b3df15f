"""From YAML to a Suite: every key, the defaults, the refusals, and the schema."""

import hashlib
import re
from datetime import date, timedelta
from pathlib import Path

import jsonschema
import pytest
import yaml
from every_key import EVERY_KEY, POLICY

from modelcheck import ModelcheckError
from modelcheck.rules.keys import KEYS, json_schema
from modelcheck.rules.keys.columns import COLUMNS
from modelcheck.rules.keys.rule import OPTIONS
from modelcheck.rules.load import default_name, load_suite
from modelcheck.rules.suite import Baseline, Columns, Waiver
from modelcheck.tables.sources import FileSource, QuerySource, SparkTable


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("policy.yaml").write_text(POLICY)

    def load(text):
        Path("r.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_suite(Path("r.yaml"), {})

    return load


def written(suite):
    """The rules that do not come from the contract."""
    return [rule for rule in suite.rules if not rule.clause]


def test_top_level_keys(load):
    suite = load(EVERY_KEY)
    assert (suite.name, suite.description) == ("fraud", "Before each release")
    assert suite.sha256 == hashlib.sha256(EVERY_KEY.encode()).hexdigest()
    assert suite.data == FileSource(
        "scores.csv", reader="pandas", separator="\t", decimal=",", encoding="cp1252"
    )
    assert suite.targets == QuerySource(url="${WAREHOUSE}", query="SELECT 1")
    assert suite.reference == SparkTable(engine="spark", table="train")
    assert suite.baseline == Baseline(score="p_old", cutoff=0.3, data=FileSource("old.parquet"))
    assert suite.columns == Columns("bad", score={"a": "p_a", "b": "p_b"}, id="order", time="ts")
    assert (suite.positive, suite.labels, suite.where) == ("a", ("a", "b"), "amount > 0")
    assert (suite.timezone, suite.time_format) == ("Europe/Berlin", "epoch_ms")


def test_a_rule_takes_the_defaults(load):
    rule = written(load(EVERY_KEY))[0]
    assert (rule.place, rule.line, rule.where) == ("r.yaml:22", 22, None)
    assert (rule.last, rule.delay) == (timedelta(days=14), timedelta(hours=36))
    assert (rule.skip_below, rule.allow_missing, rule.cutoff) == (30, 0.02, 0.4)
    assert (rule.confidence, rule.benefit_of_doubt) == (0.95, True)


def test_a_rule_overrides_the_defaults_or_turns_them_off(load):
    rule = written(load(EVERY_KEY))[1]
    assert (rule.name, rule.severity, rule.where) == ("by country", "warn", "amount < 9")
    assert (rule.by, rule.every, rule.allow_failing) == (("country", "channel"), "week", 0.05)
    assert (rule.last, rule.delay) == (timedelta(minutes=90), None)
    assert (rule.skip_below, rule.allow_missing, rule.cutoff) == (None, 0, 0.5)
    assert (rule.confidence, rule.benefit_of_doubt) == (0.9, False)
    waived = {"country": "BR", "channel": None}
    assert rule.waive == (Waiver(date(2027, 3, 1), "new market", waived),)


def test_turning_a_default_off_drops_those_that_rest_on_it(load):
    off = "rules:\n  - {check: rows > 0, last: none, confidence: none}\n"
    rule = written(load(EVERY_KEY.replace("rules:\n", off)))[0]
    assert (rule.delay, rule.benefit_of_doubt) == (None, False)


def test_scalars_stay_as_typed(load):
    suite = load("positive: NO\nlabels: [NO, yes, 010, 1.10, null]\ncutoff: 1e-3\nrules: [f1 > 0]")
    assert (suite.positive, suite.labels) == ("NO", ("NO", "yes", "010", "1.10", "null"))
    assert suite.rules[0].cutoff == 0.001


def test_aliases_and_merges(load):
    first, second = load(
        "rules:\n- &sliced {check: f1 > 0, by: g, skip_below: 5}\n- {<<: *sliced, check: fp < 9}"
    ).rules
    assert (second.check.text, second.by, second.skip_below) == ("fp < 9", first.by, 5)


def test_a_file_saved_on_windows(load):
    assert load(b"\xef\xbb\xbfrules:\r\n  - f1 \xe2\x89\xa5 0.5\r\n").rules[0].line == 2


def test_paths_are_relative_to_the_file(tmp_path):
    (file := tmp_path / "r.yaml").write_text(
        "data: t.csv\nbaseline: b.csv\ncolumns: {id: i}\nrules: [f1 > 0]"
    )
    suite = load_suite(file, {})
    assert suite.data.base == suite.baseline.data.base == tmp_path


@pytest.mark.parametrize(
    ("path", "name"),
    [("rules/a.modelcheck.yaml", "rules/a"), ("v1.2.yml", "v1.2"), ("a.d/gate", "a.d/gate")],
)
def test_the_default_name(path, name):
    assert default_name(Path(path)) == name


def rule(*options, check="f1 > 0"):
    return f"rules:\n  - check: {check}\n" + "".join(f"    {option}\n" for option in options)


def top(*keys):
    return "".join(f"{key}\n" for key in keys) + "rules: [f1 > 0]\n"


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("text", "line", "says"),
    [
        ("# nothing\n", 1, "empty"),
        ("- f1 > 0\n", 1, "must be a mapping"),
        ("name: a\n", 1, "no rules"),
        ("rules: []\n", 1, "empty list"),
        ("rules:\n", 1, "no value"),
        ("rules: f1 > 0\n", 1, "must be a list"),
        ("rules:\n  - f1 > 0\n  -\n", 3, "no value"),
        ("rules:\n  - f1 > 0\n  - recal > 0\n", 3, "Did you mean 'recall'?"),
        ("rules:\n  - name: a\n    check: recal > 0\n", 3, "unknown metric"),
        ("rules:\n  - by: g\n", 2, "needs the key 'check'"),
        ("rules:\n  - precision: 0.7\n", 2, "unknown key 'precision'"),
        ("rules:\n\t- f1 > 0\n", 2, "not valid YAML"),
        ("rules:\n  - >= 0.7\n", 2, "not valid YAML"),
        (b"name: a\ndescription: caf\xe9\n", 2, "UTF-8"),
        (top("name: a") + "---\nrules: [f1 > 1]", 3, "one YAML document"),
        (top("rules: [f1 > 1]"), 2, "repeated from line 1"),
        (top("colums: {id: i}"), 1, "Did you mean 'columns'?"),
        (top("columns:", "  targt: y"), 2, "Did you mean 'target'?"),
        (top("columns: {}"), 1, "is empty"),
        (top("positive:"), 1, "no value"),
        (top("positive: !!python/name:os.system"), 1, "tags"),
        (top("labels: [a, a]"), 1, "twice"),
        (top("name: &a [*a]"), 1, "alias"),
        (top("name: " + "[" * 3000), 1, "at most 20 deep"),
        (top("labels: [" + "a," * 50_001 + "]"), 1, "at most 50,000 items"),
        (BOMB, 16, "too large"),
        (top("timezone: Europe/Berln"), 1, "Did you mean 'Europe/Berlin'?"),
        (top("timezone: ../../x"), 1, "time zone"),
        (top("time_format: dd/mm/yyyy"), 1, "strftime"),
        (top('data: "C:\\new\\t.csv"'), 1, "single quotes"),
        (top("data: [a.csv]"), 1, "single value"),
        (top("data: {url: x}"), 1, "not a source"),
        (top("data: {path: a, query: b}"), 1, "not a source"),
        (top("data: {path: a, reader: panda}"), 1, "Did you mean 'pandas'?"),
        (top("data: {path: a, separator: ab}"), 1, "one character"),
        (top("data: {path: a, encoding: hex}"), 1, "text encoding"),
        (top("baseline: {prediction: old}"), 1, "unknown key 'prediction'"),
        (top("baseline: {columns: {target: y}}"), 1, "unknown key 'target'"),
        (top("name: a", "targets: y.csv"), 2, "{id: COLUMN}"),
        (top("baseline: {data: b.csv}"), 1, "{id: COLUMN}"),
        (top("confidence: 95"), 1, "Did you mean 95%?"),
        (top("confidence: 1"), 1, "below 1"),
        (top("confidence: 0.05"), 1, "at least 0.5"),
        (top("benefit_of_doubt: true"), 1, "without `confidence`"),
        (top("delay: 1d"), 1, "without `last`"),
        (top("last: 7d"), 1, "{time: COLUMN}"),
        (top("cutoff: .nan"), 1, "finite"),
        (top("by: g"), 1, "unknown key 'by'"),
        (rule("serverity: warn"), 3, "Did you mean 'severity'?"),
        (rule("severity: warning"), 3, "Did you mean 'warn'?"),
        (rule("description: fine", "  - fp < 1"), 4, "indented"),
        (rule("where: amount >"), 3, "where"),
        (rule("by: [g, g]"), 3, "twice"),
        (rule("by: label", check="f1(label=each) > 0"), 3, "two slices"),
        (rule("every: week"), 3, "{time: COLUMN}"),
        (rule("last: 7"), 3, "7d"),
        (rule("last: 0d"), 3, "no time"),
        (rule("last: 1e9d"), 3, "400 years"),
        (rule("delay: 1d"), 3, "without `last`"),
        (rule("skip_below: -1"), 3, "negative"),
        (rule("skip_below: 5%"), 3, "whole"),
        (rule("allow_missing: 2"), 3, "Did you mean 2%?"),
        (rule("allow_failing: 1"), 3, "1% or 100%"),
        (rule("benefit_of_doubt: maybe"), 3, "neither"),
        ("confidence: 0.9\n" + rule("confidence: none", "benefit_of_doubt: yes"), 5, "without"),
        (rule(check="gap(f1) < 0.1"), 2, "compares slices"),
        (rule(check="f1 > overall"), 2, "compares slices"),
        (rule("by: g", check="gap(f1) < overall"), 2, "no `overall`"),
        (rule(check="ndcg > 0"), 2, "{query: COLUMN}"),
        (rule("waive: [{until: 2027-03-01}]"), 3, "'reason'"),
        (rule("waive: [{until: 2027-13-01, reason: r}]"), 3, "not a date"),
        (
            rule("by: land", "waive: [{until: 2027-03-01, reason: r, slice: {lnd: x}}]"),
            4,
            "'land'?",
        ),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_refusals_give_the_line(load, text, line, says):
    with pytest.raises(ModelcheckError) as refusal:
        load(text)
    assert str(refusal.value).startswith(f"r.yaml:{line}: ")
    assert says in str(refusal.value)


def test_a_huge_file_is_refused(load):
    with pytest.raises(ModelcheckError, match="at most 2,000,000 bytes"):
        load(top("#" * 2_000_000))


def test_the_manual_has_a_row_for_every_key():
    page = (Path(__file__).parents[2] / "docs/rule-files.md").read_text(encoding="utf-8")
    rows = " ".join(re.findall(r"(?m)^\| (.*?) \|", page))
    assert {*KEYS, *OPTIONS, *COLUMNS} - {*re.findall(r"`(\w+)`", rows)} == {"check"}


def test_the_schema_takes_a_file_with_every_key():
    document = yaml.safe_load(EVERY_KEY)
    assert (set(document), set().union(*document["rules"][1:])) == (set(KEYS), set(OPTIONS))
    jsonschema.Draft7Validator.check_schema(json_schema())
    jsonschema.validate(document, json_schema())


@pytest.mark.parametrize(
    "text",
    [
        "rules: []",
        "name: a",
        "rules: [precision]",
        top("colums: {id: i}"),
        top("confidence: 95"),
        top("last: 7"),
        rule("severity: warning"),
        rule("waive: [{reason: r}]"),
    ],
)
def test_the_schema_and_the_loader_refuse_alike(load, text):
    assert not jsonschema.Draft7Validator(json_schema()).is_valid(yaml.safe_load(text))
    with pytest.raises(ModelcheckError):
        load(text)
