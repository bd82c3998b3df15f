"""Joining targets and a baseline on id."""

from datetime import datetime

import numpy as np
import polars as pl
import pytest
from loading import saved, source_of, whole

from modelcheck.errors import ModelcheckError
from modelcheck.tables import join
from modelcheck.tables.cells.text import as_text
from modelcheck.tables.load import load
from modelcheck.tables.table import Need, Request, found_in

ID, Y, P, G = Need("id", "key"), Need("y", "key"), Need("p", "number"), Need("g", "key")
OLD = Need("p", "number", of_baseline=True)


def joined(data, needs=(Y, P), outputs=(), **others):
    sources = {side: source_of(table) for side, table in others.items()}
    request = Request(frozenset({ID, *needs}))
    return load(source_of(data), request, id="id", target="y", outputs=outputs, **sources)


def column(table, name):
    return whole(table).sort(ID.column).get_column(name).to_list()


def test_rows_pair_up_by_id_in_many_buckets(monkeypatch):
    monkeypatch.setattr(join, "PART_ROWS", 100)
    first, second = (np.random.default_rng(seed).permutation(1000) for seed in (1, 2))
    table = joined({"id": first, "p": first / 2}, targets={"id": second, "y": second % 7})
    assert column(table, Y.column) == [n % 7 for n in range(1000)]
    assert column(table, P.column) == [n / 2 for n in range(1000)]
    assert found_in("data") not in whole(table)
    assert table.sides == {Y: "targets"}
    assert [(origin.role, origin.notes) for origin in table.origins] == [
        ("data", ()),
        ("targets", ()),
    ]


@pytest.mark.parametrize(
    "ids",
    [
        [" 17", "9007199254740993", "9007199254740992"],
        ["17.0", "9007199254740993", "9007199254740992"],
        pl.Series([17, 2**53 + 1, 2**53], dtype=pl.UInt64),
    ],
)
def test_ids_match_across_types_and_stay_exact(ids):
    targets = {"id": [2**53, 2**53 + 1, 17], "y": [3, 2, 1]}
    rows = whole(joined({"id": ids, "p": [1, 2, 3]}, targets=targets))
    assert rows[P.column].to_list() == rows[Y.column].to_list() == [1, 2, 3]


def test_rows_without_a_partner_are_kept_flagged_and_counted():
    data = {"id": [1, 2], "p": [0.1, 0.2], "g": ["a", None]}
    table = joined(data, (Y, P, G), targets={"id": [2, 3, 4], "y": [0, 1, 1]})
    assert column(table, Y.column) == [None, 0, 1, 1]
    assert column(table, found_in("data")) == [True, True, False, False]
    assert column(table, found_in("targets")) == [False, True, True, True]
    assert column(table, G.unknown) == [False, False, True, True]
    assert Y.unknown not in whole(table)
    assert [origin.notes for origin in table.origins] == [
        ("1 row with no partner in targets (id '1')",),
        ("2 rows with no partner in data (id '3', '4')",),
    ]


@pytest.mark.parametrize("kind", ["key", "natural"])
def test_a_row_that_was_left_out_takes_its_columns_from_another_table(kind):
    need = Need("g", kind)
    data = {"id": [1, 2], "p": [0.1, 0.2], "g": [7, None]}
    targets = {"id": [1, 2, 3], "y": [0, 1, 1], "G": ["x", "y", "007"]}
    table = joined(data, (Y, P, need), targets=targets)
    assert as_text(pl.Series(column(table, need.column))).to_list() == ["7", None, "007"]
    assert not any(column(table, need.unknown))


def test_the_baseline_never_stands_in_for_the_model():
    baseline = {"id": [1, 2], "p": [0.8, 0.9], "y": [1, 0]}
    table = joined({"id": [1], "p": [0.1], "y": [1]}, (Y, P, OLD), baseline=baseline)
    assert column(table, P.column) == [0.1, None]
    assert column(table, OLD.column) == [0.8, 0.9]
    assert column(table, Y.column) == [1, 0]
    with pytest.raises(ModelcheckError, match="data: there is no column 'p'"):
        joined({"id": [1], "y": [1]}, outputs=["p"], baseline=baseline)


def test_targets_that_differ_only_in_spelling_agree():
    data = {"id": range(5), "p": [0] * 5, "y": ["YES", "0.0", "Cat", "NA", "0.1"]}
    targets = {"id": range(5), "y": ["1", "false", "cat", "dog", "0.10000000149"]}
    assert column(joined(data, targets=targets), Y.column) == targets["y"]


@pytest.mark.parametrize(
    ("targets", "words"),
    [
        ({"id": [1, 17, 17], "y": [1, 1, 1]}, "targets: the id '17' occurs more than once"),
        ({"id": ["1", "1.0"], "y": [1, 1]}, "the id '1' occurs more than once"),
        ({"id": ["1", " "], "y": [1, 1]}, "targets: the id in 'id' is empty"),
        ({"id": [1.0, 2.0**60], "y": [1, 1]}, "stored as floats"),
        ({"key": [1], "y": [1]}, "targets: there is no column 'id'"),
        ({"id": [1], "label": [1]}, "targets: there is no column 'y'"),
        ({"id": [1], "y": [0]}, "for the id '1', data has '1' and targets has '0'"),
    ],
)
def test_what_cannot_be_joined(targets, words):
    with pytest.raises(ModelcheckError) as caught:
        joined({"id": [1], "p": [0.5], "y": [1]}, targets=targets)
    assert words in str(caught.value)


def test_a_join_needs_an_id(tmp_path):
    source = saved(tmp_path, "y\n1\n")
    with pytest.raises(ModelcheckError, match="id: NAME"):
        load(source, Request(frozenset({Y})), targets=source, target="y")


def on_two_columns(data, targets, **options):
    request = Request(frozenset({Y, P}), **options)
    return load(source_of(data), request, targets=source_of(targets), id=["s", "t"], target="y")


HOURS = [datetime(2025, 1, 13, hour) for hour in (1, 2, 1)]


@pytest.mark.parametrize(
    "times",
    [
        HOURS,
        pl.Series(HOURS).dt.replace_time_zone("Europe/Berlin").dt.convert_time_zone("Asia/Tokyo"),
        ["2025-01-13T00:00:00Z", "2025-01-13 02:00", "13/01/2025 01:00"],
    ],
)
@pytest.mark.parametrize("own", [HOURS, [hour.isoformat() for hour in HOURS]])
def test_times_in_an_id_match_as_instants(own, times):
    data = {"s": ["a", "a", "b"], "t": own, "p": [1, 2, 3]}
    targets = pl.DataFrame({"s": ["a", "a", "b"], "t": times, "y": [1, 2, 3]}).reverse()
    rows = whole(on_two_columns(data, targets, timezone="Europe/Berlin"))
    assert sorted(rows.select(P.column, Y.column).rows()) == [(1, 1), (2, 2), (3, 3)]


def test_a_word_among_the_times_of_an_id_leaves_them_instants():
    days = [f"2025-01-{day}" for day in range(10, 20)]
    data = {"s": [1] * 11, "t": [*days, "later"], "p": range(11)}
    targets = {"s": [1] * 11, "t": [*(f"{day}T00:00Z" for day in days), "later"], "y": range(11)}
    rows = whole(on_two_columns(data, targets))
    assert rows[P.column].to_list() == rows[Y.column].to_list() == list(range(11))


def test_dates_of_an_unknown_order_match_as_text():
    ids = {"s": [1, 1], "t": ["01/02/2025", "02/01/2025"]}
    rows = whole(on_two_columns(ids | {"p": [1, 2]}, ids | {"y": [1, 2]}))
    assert rows.select(P.column, Y.column).rows() == [(1, 1), (2, 2)]


def test_the_columns_of_an_id_do_not_run_together():
    data = {"s": ["a, b", "a"], "t": ["c", "b, c"], "p": [1, 2]}
    assert whole(on_two_columns(data, {"s": ["a"], "t": ["b, c"], "y": [2]})).height == 2
    with pytest.raises(ModelcheckError, match="'a, 1' occurs more than once in 's', 't'"):
        on_two_columns(data, {"s": ["a", "a", "a"], "t": [1, 2, 1], "y": [1, 1, 1]})


def test_lists_and_stored_cells_pass_through_a_join():
    tags, stored = Need("y", "list"), Need("extra", "stored")
    data = {"id": [1], "p": [0.5], "y": [["b", "a"]], "extra": pl.Series([{"k": 1}])}
    table = joined(data, (P, tags, stored), targets={"id": [1, 2], "y": ['["a", "b"]', "[]"]})
    assert column(table, tags.column) == [["a", "b"], []]
    assert column(table, stored.column) == [{"k": 1}, None]
    with pytest.raises(ModelcheckError, match="disagree"):
        joined(data, (P, tags), targets={"id": [1], "y": ['["a"]']})
