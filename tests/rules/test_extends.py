"""`extends`: how files merge, where their rules and paths point, and chains that are refused."""

import hashlib
from pathlib import Path

import pytest
from command_line import cli, folder, write  # noqa: F401

import modelcheck
from modelcheck.rules.load import load_suite
from modelcheck.rules.merge import MAX_DEPTH, MAX_FILES
from modelcheck.rules.nodes import Node
from modelcheck.rules.suite import Baseline, Columns


def load(text, **overrides):
    write("team/r.yaml", text)
    return load_suite(
        Path("team/r.yaml"), {key: Node(value, key) for key, value in overrides.items()}
    )


def checks(suite):
    return [rule.check.text for rule in suite.rules]


def test_rules_add_up_and_one_with_the_same_name_takes_its_place():
    write("p.yaml", "rules:\n- {name: floor, check: f1 > 0.9, by: g}\n- mse < 1")
    suite = load("extends: ../p.yaml\nrules:\n- mae < 1\n- {name: floor, check: f1 > 0.5}")
    assert [(rule.check.text, rule.place, rule.by) for rule in suite.rules] == [
        ("f1 > 0.5", "team/r.yaml:4", ()),
        ("mse < 1", "p.yaml:3", ()),
        ("mae < 1", "team/r.yaml:3", ()),
    ]


def test_rules_of_one_file_or_of_a_run_never_replace_each_other():
    text = "rules: [{name: a, check: f1 > 0.9}, {name: a, check: f1 > 0.8}]"
    suite = load(text, rules=[{"name": "a", "check": "f1 > 0.7"}])
    assert checks(suite) == ["f1 > 0.9", "f1 > 0.8", "f1 > 0.7"]


def test_mappings_merge_and_the_later_file_wins():
    write(
        "a.yaml",
        "columns: {target: a, id: i}\nlabels: [a, b]\nwhere: x > 0\nallow_missing: 1%\n"
        "baseline: {data: old.csv, columns: {score: s}}\nderive: {m: x + 1, n: m + 1}\n"
        "contract: {x: {min: 0, max: 5}, y: {}}\ndata: {path: a.csv, separator: ';'}",
    )
    write("b.yaml", "columns: {target: b}\nlabels: [c]\nbaseline: {columns: {prediction: p}}")
    suite = load(
        "extends: [../a.yaml, ../b.yaml]\nwhere: none\nderive: {m: x + 2}\nbaseline: new.csv\n"
        "contract: {x: {max: 9}}\ndata: {path: b.csv}\nrules: [f1 > 0]"
    )
    assert (suite.columns, suite.labels, suite.where) == (Columns("b", id="i"), ("c",), None)
    assert suite.baseline == Baseline("p", "s", data=suite.baseline.data)
    assert suite.baseline.data.path == "new.csv"
    assert suite.derive == (("m", "x + 2"), ("n", "m + 1"))
    assert [(c.column, c.min, c.max) for c in suite.contract] == [
        ("x", "0", "9"),
        ("y", None, None),
    ]
    assert [rule.place for rule in suite.rules[2:4]] == ["a.yaml:7", "team/r.yaml:5"]
    assert (suite.data.path, suite.data.separator) == ("b.csv", None)
    assert suite.rules[-1].allow_missing == 0.01


def test_a_file_that_is_reached_twice_counts_once_and_undoes_nothing():
    write("base.yaml", "cutoff: 0.1\nrules: [mse < 1, {name: n, check: f1 > 0.1}]")
    write("a.yaml", "extends: base.yaml\ncutoff: 0.2\nrules: [{name: n, check: f1 > 0.2}]")
    write("b.yaml", "extends: ./base.yaml")
    suite = load("extends: [../a.yaml, ../b.yaml]")
    assert (checks(suite), suite.rules[1].cutoff) == (["mse < 1", "f1 > 0.2"], 0.2)
    files = [Path(name) for name in ("base.yaml", "a.yaml", "b.yaml")]
    assert suite.extended == tuple((f, hashlib.sha256(f.read_bytes()).hexdigest()) for f in files)


def test_a_path_is_relative_to_the_file_that_holds_it():
    write("company/deep/mine.py", "import modelcheck\n@modelcheck.evaluator(better='lower')\n"
          "def ones(target): return target.sum()")  # fmt: skip
    write("company/deep/p.yaml", "data: ../../t.csv\nplugins: mine.py\nrules: [ones == 5]")
    write("company/p.yaml", "extends: deep/p.yaml")
    write("team/r.yaml", "extends: ../company/p.yaml")
    assert cli("check", "team/r.yaml").status == 0


def test_from_python():
    write("p.yaml", "data: t.csv\nrules: [{name: floor, check: recall > 0.9}]")
    assert not modelcheck.evaluate("rows > 0", extends="p.yaml")
    assert modelcheck.evaluate({"name": "floor", "check": "recall > 0.5"}, extends=Path("p.yaml"))


@pytest.mark.parametrize(
    ("policy", "says"),
    [
        ("name: a\nextends: team/r.yaml", "p.yaml:2: the files extend each other in a circle"),
        ("extends: link.yaml", "p.yaml:1: the files extend each other in a circle"),
        ("name: a\nextends: [absent.yaml]", "p.yaml:2: absent.yaml: cannot read"),
        ("extends: team", "p.yaml:1: team: cannot read"),
        ("extends: https://example.com/p.yaml", "p.yaml:1: `extends` takes a file"),
        ("- f1 > 0", "p.yaml:1: the rule file must be a mapping"),
        ("name: a\ncolums: {id: i}", "p.yaml:2: unknown key 'colums'"),
        ("columns: y", "p.yaml:1: 'columns' must be a mapping"),
        ("rules: f1 > 0", "p.yaml:1: 'rules' must be a list"),
        ("rules:\n- recal > 0", "p.yaml:2: unknown metric"),
        ("name: a\nlast: 1d", "p.yaml:2: `last` needs times"),
    ],
)
def test_a_fault_is_given_in_the_file_that_has_it(policy, says):
    write("p.yaml", policy)
    Path("link.yaml").symlink_to("p.yaml")
    with pytest.raises(modelcheck.ModelcheckError) as refusal:
        load("extends: ../p.yaml\ncolumns: {target: y}\nrules: [f1 > 0]")
    assert str(refusal.value).startswith(says)


def test_the_stated_depth_and_number_of_files():
    write("0.yaml", "rules: [f1 > 0]")
    for number in range(1, MAX_FILES + 1):
        write(f"{number}.yaml", f"extends: {number - 1}.yaml")
    assert len(load(f"extends: ../{MAX_DEPTH - 1}.yaml").extended) == MAX_DEPTH
    with pytest.raises(modelcheck.ModelcheckError, match=r"^1\.yaml:1: .* 10 files deep"):
        load(f"extends: ../{MAX_DEPTH}.yaml")
    with pytest.raises(modelcheck.ModelcheckError, match="100 files in all"):
        load(f"extends: {[f'../{number}.yaml' for number in range(MAX_FILES + 1)]}")
