"""Lists, dicts and matrices from Python."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from modelcheck.errors import ModelcheckError
from modelcheck.tables.formats.frames import scan_frame
from modelcheck.tables.raw import Selection

ONES = [[1, 0, 1], [0, 0, 0], [0, 1, 1]]


def column(array):
    (frame,) = scan_frame({"a": array}, "data").frames(Selection(("a",)))
    return frame.to_series()


@pytest.mark.parametrize("holder", [list, lambda cells: pd.Series(cells, dtype=object)])
def test_any_collection_is_a_list(holder):
    found = column(holder([["a", "b"], ("c",), {"e", "d"}, np.array(["f"]), [], None, np.nan]))
    assert found.dtype == pl.List(pl.String)
    assert found.to_list() == [["a", "b"], ["c"], ["d", "e"], ["f"], [], None, None]


def test_the_items_of_lists_lose_nothing():
    assert column([[1]] * 150 + [[2.7]]).to_list()[-1] == [2.7]
    assert column([[1], ["007"]]).to_list() == [["1"], ["007"]]
    assert column(list(np.float32([[0.7, 0.3]]))).dtype == pl.List(pl.Float32)


def test_lists_among_single_values_are_text():
    assert column([["a", 1], "b", None]).to_list() == ['["a", 1]', "b", None]


def test_float32_scalars_keep_their_place_at_a_cutoff():
    assert column([np.float32(0.7), None]).dtype == pl.Float32
    assert column([np.float32(0.7), 0.1]).to_list() == [0.7, 0.1]


@pytest.mark.parametrize("make", [np.array, np.asfortranarray, pd.DataFrame, np.float32])
def test_a_matrix_is_one_column_of_its_width(make):
    found = column(make(ONES))
    assert (found.dtype.size, found.to_list()) == (3, ONES)


def test_a_masked_cell_of_a_matrix_is_missing():
    assert column(np.ma.masked_equal([[1, 9]], 9)).to_list() == [[1, None]]


@pytest.mark.parametrize(
    "make",
    [
        sparse.csr_matrix,
        sparse.csc_array,
        sparse.lil_matrix,
        lambda rows: pd.DataFrame(rows).astype(pd.SparseDtype(int, 0)),
    ],
)
def test_a_sparse_matrix_is_one_column_that_lists_its_ones(make):
    found = column(make(ONES))
    assert len(found.dtype.inner.categories) == 3
    assert found.to_physical().to_list() == [np.flatnonzero(row).tolist() for row in ONES]


def test_a_sparse_matrix_takes_no_room_for_its_zeros():
    assert column(sparse.eye(4000, 1000)).estimated_size() < 4000 * 20


def test_a_sparse_matrix_of_other_numbers_is_refused():
    with pytest.raises(ModelcheckError, match="only 0 and 1"):
        column(sparse.csr_matrix([[0.5, 0]]))


def test_a_matrix_must_share_the_index_of_a_series():
    arrays = {"y": pd.Series([1, 0]), "p": pd.DataFrame([[1, 0], [0, 1]], index=[1, 0])}
    with pytest.raises(ModelcheckError, match="different indexes"):
        scan_frame(arrays, "data")
