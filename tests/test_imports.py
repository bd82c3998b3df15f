"""Data flows one way through the package, and imports go the other."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import modelcheck

ROOT = Path(modelcheck.__file__).parent
# Each may import only from the lines above it.
LAYERS = [
    {"version", "errors", "lazy", "progress"},
    {"arrays", "parts"},
    {"tables", "metrics"},
    {"rules"},
    {"pictures"},
    {"results"},
    {"measure"},
    {"plan"},
    {"verdict"},
    {"checker"},
]
HEIGHT = {name: height for height, layer in enumerate(LAYERS) for name in layer}
CORE = {"measure", "plan", "verdict", "checker"}
FILES = {
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): file
    for file in ROOT.rglob("*.py")
    if file != ROOT / "__init__.py"
}


def imported(file):
    """The package's own modules, wherever in the file they are imported."""
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                whole = ".".join(filter(None, [getattr(node, "module", None), alias.name]))
                package, _, name = whole.partition(".")
                name = name if name in FILES else name.rpartition(".")[0]
                if package == "modelcheck" and name in FILES:
                    yield name


IMPORTS = {name: set(imported(file)) for name, file in FILES.items()}
CROSSINGS = {
    (one.split(".")[0], other.split(".")[0], f"{one} imports {other}")
    for one, others in IMPORTS.items()
    for other in others
    if one.split(".")[0] != other.split(".")[0]
}


def test_each_layer_imports_only_from_those_below_it():
    upward = [
        words
        for one, other, words in CROSSINGS
        if one in HEIGHT and HEIGHT.get(other, len(LAYERS)) >= HEIGHT[one]
    ]
    assert upward == []


def test_reports_know_nothing_of_how_results_come_about():
    assert [
        w for one, other, w in CROSSINGS if one in ("reports", "history") and other in CORE
    ] == []


def test_no_modules_import_each_other_in_a_circle():
    # The registry loads the built-in metrics, which register, so that a plugin cannot take a name.
    # And the pytest plugin's hooks load the rest of it only once there is a rule file.
    late = {"metrics.registry": {"metrics.builtin"}, "pytest_plugin": IMPORTS["pytest_plugin"]}
    graph = {name: others - late.get(name, set()) for name, others in IMPORTS.items()}
    assert set(TopologicalSorter(graph).static_order()) == set(FILES)
