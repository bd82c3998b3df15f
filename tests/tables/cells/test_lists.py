"""Lists, matrices, text answers and cells as they are stored."""

import json
from random import Random

import numpy as np
import polars as pl
import pytest
from loading import asking, cells, refusal, saved, source_of, whole

from modelcheck.tables.load import load
from modelcheck.tables.table import Need

LIST = Need("x", "list")


def lists(values):
    table = load(source_of({"x": values}), asking(x="list"))
    return table.kinds[LIST], whole(table)[LIST.column].to_list(), table.widths.get(LIST)


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (['["a", "b"]', "['c']", "[]", None, "", "NA"], [["a", "b"], ["c"], [], None, None, None]),
        (["[1, 2.0]", "[True]", '["007"," a "]'], [["1", "2"], ["true"], ["007", "a"]]),
        ([' [ "a, b" , "c" ] ', "['a' 'b']", "[ ]"], [["a, b", "c"], ["a", "b"], []]),
        ([r'["caf\u00e9", "5\" disk"]', r"['it\'s']"], [["café", '5" disk'], ["it's"]]),
        (['["a", null]', '["b"]', "[]", '[""]'], [None, ["b"], [], None]),
        ([[1, 2], [], None, [3, None], [4]], [["1", "2"], [], None, None, ["4"]]),
        ([[1.0], [0.0]], [["1"], ["0"]]),
        (pl.Series([[3, 1], [2, 0]], dtype=pl.Array(pl.Int8, 2)), [["3", "1"], ["2", "0"]]),
        (pl.Series(['["a"]', "NA"], dtype=pl.Categorical), [["a"], None]),
        (["[]", "[]"], [[], []]),
    ],
)
def test_lists(written, read):
    assert lists(written) == ("list", read, None)


@pytest.mark.parametrize("write", [json.dumps, repr])
def test_lists_come_back_as_python_wrote_them(write):
    random = Random(0)

    def word():
        return "x" + "".join(random.choices("a,'\"\\[] \né😀", k=random.randrange(5))) + "y"

    rows = [[word() for _ in range(random.randrange(4))] for _ in range(300)]
    assert lists(list(map(write, rows)))[1] == rows


def test_a_cell_that_is_no_list_is_a_list_of_its_text():
    written = ["Paris", '["a", "b"]', None, "[citation needed]", "NA", ""]
    read = [["Paris"], ["a", "b"], None, ["[citation needed]"], ["NA"], None]
    assert lists(written) == ("text", read, None)


@pytest.mark.parametrize("values", [["a", "[b"], [1, 2], [None, None]])
def test_a_plain_column_gets_no_column_of_lists(values):
    table = load(source_of({"x": values}), asking(x="list"))
    assert (table.kinds[LIST], whole(table).shape) == ("key", (2, 0))


FLAGS = [[0, 1, 1], None, [0, 0, 0], [1, 0, 0]]


@pytest.mark.parametrize(
    "matrix",
    [
        pl.Series(FLAGS, dtype=pl.Array(pl.Int8, 3)),
        pl.Series(FLAGS, dtype=pl.Array(pl.Int8, 3)).cast(pl.Array(pl.Boolean, 3)),
        pl.Series([[0.0, 1, 1], [1, np.nan, 0], *FLAGS[2:]], dtype=pl.Array(pl.Float64, 3)),
        FLAGS,
        ["[0, 1, 1]", "NA", "[0. 0. 0.]", "[True, False, False]"],
    ],
)
def test_a_matrix_of_flags_gives_positions(matrix):
    assert lists(matrix) == ("list", [[1, 2], None, [], [0]], 3)


@pytest.mark.parametrize("dtype", [pl.Array(pl.Float32, 2), pl.List(pl.Float32)])
def test_a_matrix_of_scores_stays_one_column(dtype):
    table = load(source_of({"x": pl.Series([[0.5, 0.25]], dtype=dtype)}), asking(x="number"))
    assert whole(table).dtypes == [pl.Array(pl.Float32, 2)]
    assert table.widths == {Need("x", "number"): 2}


@pytest.mark.parametrize("kind", ["key", "natural", "text", "number"])
def test_a_list_is_not_one_value(kind):
    assert "not one value" in refusal({"x": [[1], [2, 3]]}, x=kind)


def test_text_is_the_cell_as_it_is(tmp_path):
    source = saved(tmp_path, 'n,x\n1, a \n2,\n3,NA\n4,1.0\n5,""\n')
    assert cells(source, x="text")["x"] == [" a ", None, "NA", "1.0", ""]
    assert cells({"x": [1.0, 2.5, np.nan]}, x="text")["x"] == ["1", "2.5", None]


def test_stored_cells_are_untouched(tmp_path):
    frame = pl.DataFrame({"x": [[1], None], "y": pl.Series([" a", "NA"], dtype=pl.Categorical)})
    table = load(source_of(frame), asking(x="stored", y="stored"))
    assert whole(table).equals(frame.rename(lambda name: f"stored:{name}"))
    assert not table.untyped
    table = load(saved(tmp_path, "x\n1\n2\n"), asking(x="stored"))
    assert whole(table).to_series().to_list() == ["1", "2"]
    assert table.untyped == {Need("x", "stored")}
