"""Data flows one way through the package, and imports go the other."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import modelcheck

ROOT = Path(modelcheck.__file__).parent
# Each may import only from the lines above it.
LAYERS = [
    {"version", "errors", "lazy", "progress", "cache", "assertions"},
    {"parts", "addresses"},
    {"arrays", "tables"},
    {"rows"},
    {"tallies"},
    {"metrics"},
    {"rules"},
    {"plan", "pictures"},
    {"read", "results"},
    {"survey"},
    {"measure"},
    {"values", "stages", "drawing"},
    {"intervals"},
    {"verdict"},
    {"failing_rows"},
    {"checker"},
]
HEIGHT = {name: height for height, layer in enumerate(LAYERS) for name in layer}
CORE = {"plan", "read", "survey", "measure", "values", "intervals", "verdict", "checker"}
FILES = {
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): file
    for file in ROOT.rglob("*.py")
    if file != ROOT / "__init__.py"
}


def imported(nodes):
    """The package's own modules."""
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                whole = ".".join(filter(None, [getattr(node, "module", None), alias.name]))
                package, _, name = whole.partition(".")
                name = name if name in FILES else name.rpartition(".")[0]
                if package == "modelcheck" and name in FILES:
                    yield name


TREES = {name: ast.parse(file.read_text(encoding="utf-8")) for name, file in FILES.items()}
CROSSINGS = {
    (one.split(".")[0], other.split(".")[0], f"{one} imports {other}")
    for one, tree in TREES.items()
    for other in imported(ast.walk(tree))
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
    graph = {name: set(imported(ast.walk(tree))) for name, tree in TREES.items()}
    assert set(TopologicalSorter(graph).static_order()) == set(FILES)
