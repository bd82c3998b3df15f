"""Where evaluators come from, and who gets to see them."""

import json
import sys

import pytest
from command_line import cli, folder, process, write  # noqa: F401


def defining(name, value):
    return (
        "import modelcheck\n\n@modelcheck.evaluator(better='lower')\n"
        f"def {name}(target):\n    'A number of our own.'\n    return {value}\n"
    )


def rules(plugins, check):
    return f"plugins: {plugins}\nrules:\n  - {check}\n"


def check(*files):
    return cli("check", *files, "--data", "t.csv", "--format", "json")


@pytest.mark.parametrize("plugin", ["mine.py", "mine", "outer.py"])
def test_each_rule_file_sees_only_its_own_plugins(plugin):
    for name, value in (("a", 1), ("b", 2)):
        write(f"{name}/mine.py", "from shared import VALUE\n" + defining("own", "VALUE"))
        write(f"{name}/shared.py", f"VALUE = {value}")
        write(f"{name}/outer.py", "import mine")
        write(f"{name}/r.yaml", rules([plugin], f"own == {value}"))
    write("a/again.yaml", rules([plugin], "own == 1"))
    write("none.yaml", "rules: [own == 1]")
    search_path = list(sys.path)
    run = check("a/r.yaml", "b/r.yaml", "a/again.yaml", "none.yaml")
    assert [suite["passed"] for suite in json.loads(run.out)["suites"]] == [True] * 3 + [False]
    assert "none.yaml:1: unknown metric 'own'" in run.err
    assert sys.path == search_path


def test_a_module_of_a_package_serves_several_rule_files():
    write("house_metrics/__init__.py", "")
    write("house_metrics/all.py", "from house_metrics import costs")
    write("house_metrics/costs.py", defining("own", 1))
    for name in ("a.yaml", "b.yaml"):
        write(name, rules(["house_metrics.all"], "own == 1"))
    assert check("a.yaml", "b.yaml").status == 0


def test_two_plugins_may_not_define_one_name():
    write("a.py", defining("own", 1))
    write("b.py", defining("own", 2))
    write("uses_a.py", "import a")
    write("clash.yaml", rules(["a.py", "b.py"], "own == 2"))
    write("fine.yaml", rules(["a.py", "uses_a.py"], "own == 1"))
    assert "a.py and b.py both define 'own'" in check("clash.yaml").err
    assert check("fine.yaml").status == 0


@pytest.mark.parametrize(
    ("code", "says"),
    [
        ("\nraise ValueError('no cheese')", "ValueError: no cheese (p.py:2)"),
        ("import sys\nsys.exit(0)", "SystemExit"),
        ("def (", "SyntaxError"),
        ("import no_such_module", "no_such_module"),
        (defining("recall", 1), "recall"),
        (None, "No such file"),
    ],
)
def test_a_plugin_that_cannot_load_is_exit_2(code, says):
    if code:
        write("p.py", code)
    write("r.yaml", rules(["p.py"], "f1 > 0"))
    run = check("r.yaml")
    assert (run.status, "r.yaml:1: the plugin p.py" in run.err, says in run.err) == (2, True, True)


def test_parameters_arrive_as_numbers_booleans_or_text_and_prints_stay_out_of_the_report():
    write(
        "p.py",
        "import modelcheck\n@modelcheck.evaluator(better='lower')\n"
        "def echo(target, *, a, b, c, d, e, f):\n    print([a, b, c, d, e, f])\n    return 0\n",
    )
    write("r.yaml", rules(["p.py"], "echo(2, b=50%, c=True, d=fast, e='3', f=007) == 0"))
    run = check("r.yaml")
    assert "[2, 0.5, True, 'fast', '3', '007']" in run.err
    assert run.results[0]["status"] == "pass"


def test_metrics_shows_a_plugin():
    write("p.py", defining("own", 1))
    assert "A number of our own" in cli("metrics", "--plugin", "p.py").out
    assert "lower is better" in cli("metrics", "own", "--plugin", "p.py").out


def test_entry_points():
    write("site/house.py", defining("own", 1))
    write("site/house-1.dist-info/METADATA", "Name: house\nVersion: 1\n")
    write("site/house-1.dist-info/entry_points.txt", "[modelcheck.evaluators]\nhouse = house\n")
    with process("check", "good.yaml", "--rule", "own == 1", env={"PYTHONPATH": "site"}) as run:
        assert (run.communicate()[1], run.returncode) == ("", 0)
