"""A fault touches only what reads it: one need, one joined table, or the rows of one span."""

from datetime import UTC, datetime

import polars as pl
import pytest
from loading import saved, source_of, whole

from modelcheck.errors import ModelcheckError
from modelcheck.tables.load import columns_of, load
from modelcheck.tables.table import Need, Request, found_in

ID, Y, P, T = Need("id", "key"), Need("y", "number"), Need("p", "number"), Need("t", "time")
OLD = Need("p", "number", of_baseline=True)


def day(number):
    return datetime(2027, 1, number, tzinfo=UTC)


def loaded(data, needs, days=(), **others):
    spans = (T, tuple((day(number), day(number + 1)) for number in days)) if days else None
    sources = {side: source_of(table) for side, table in others.items()}
    request = Request(frozenset(needs), spans=spans)
    return load(source_of(data), request, id="id", target="y", strict=False, **sources)


def test_a_bad_or_absent_column_leaves_the_others(tmp_path):
    gone, twice, key = Need("gone", "key"), Need("d", "key"), Need("p", "key")
    table = loaded(saved(tmp_path, "y,p,d,d\n1,2,0,0\n3,x,0,0\n"), {Y, P, key, gone, twice})
    assert table.kinds.keys() == {Y, key}
    assert whole(table)[Y.column].to_list() == [1, 3]
    assert "line 3: 'x' in the column 'p' is not a number" in table.faults[P]
    assert "there is no column 'gone'" in table.faults[gone]
    assert "occurs 2 times" in table.faults[twice]
    assert table.header == ("y", "p", "d", "d")


def test_a_table_that_meets_no_need_still_has_its_rows():
    assert whole(loaded({"a": [1, 2]}, {Y})).height == 2


def test_a_nested_field_is_a_need_like_any_other():
    score, gone = Need("out.score", "number"), Need("out.scor", "number")
    table = loaded({"out": [{"score": 0.5}]}, {score, gone})
    assert (whole(table).rows(), table.header) == ([(0.5,)], ("out",))
    assert "no record has the field 'out.scor'" in table.faults[gone]


def test_the_header_alone(tmp_path):
    assert columns_of(saved(tmp_path, "Report\nY;p\n1;2\n"), ["y"]) == ("Y", "p")


def test_a_fault_hides_secrets(tmp_path, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "hunter2")
    saved(tmp_path, "y\nhunter2\n", "hunter2.csv")
    assert "hunter2" not in loaded(tmp_path / "${API_TOKEN}.csv", {Y}).faults[Y]


@pytest.mark.parametrize(
    ("targets", "words"),
    [
        ({"id": [1, 1], "y": [1, 1]}, "more than once"),
        ({"id": [1, None], "y": [1, 1]}, "is empty"),
        ({"key": [1], "y": [1]}, "no column 'id'"),
        ({"id": [1], "y": [5]}, "disagree"),
        ({"id": [], "y": []}, "no rows"),
        (None, "nowhere.csv"),
    ],
)
def test_targets_that_cannot_be_joined_are_left_out(targets, words, tmp_path):
    data, baseline = {"id": [1], "p": [0.5], "y": [1]}, {"id": [1], "p": [0.25]}
    targets = targets or tmp_path / "nowhere.csv"
    table = loaded(data, {Y, P, OLD}, targets=targets, baseline=baseline)
    assert words in table.side_faults["targets"]
    assert table.faults == {Y: table.side_faults["targets"]}
    assert whole(table).select(P.column, OLD.column).rows() == [(0.5, 0.25)]


def test_an_id_that_data_repeats_leaves_data_alone():
    other = {"id": [1], "p": [0.25], "y": [1]}
    table = loaded({"id": [1, 1], "p": [1, 2]}, {Y, P, OLD}, targets=other, baseline=other)
    assert table.side_faults.keys() == {"targets", "baseline"}
    assert table.faults.keys() == {Y, OLD}
    assert whole(table)[P.column].to_list() == [1, 2]


@pytest.mark.parametrize("spelling", ["2027-01-{}", "{}/01/2027"])
def test_cells_outside_the_spans_are_never_judged(tmp_path, spelling):
    rows = [(10, "1"), (11, "oops"), (12, "2"), (13, "oops"), (14, "oops")]
    text = "t,p\n" + "".join(f"{spelling.format(n)},{p}\n" for n, p in rows) + ",3\n"
    source, natural = saved(tmp_path, text), Need("p", "natural")
    table = loaded(source, {T, P, natural}, days=[10, 12])
    assert whole(table).select(T.column, P.column).rows() == [(day(10), 1), (day(12), 2), (None, 3)]
    assert (table.kinds[natural], table.origins[0].rows) == ("number", 6)
    assert "line 6: 'oops'" in loaded(source, {T, P}, days=[14]).faults[P]


def test_spans_that_leave_no_row_give_one_empty_part():
    (part,) = loaded({"t": [day(1)], "p": ["x"]}, {T, P}, days=[5]).parts
    assert (part.height, part.schema[P.column]) == (0, pl.Float64)


@pytest.mark.parametrize("data", [{"t": ["soon"], "p": [1]}, {"p": [1]}])
def test_spans_need_their_times(data):
    with pytest.raises(ModelcheckError, match="column 't'"):
        loaded(data, {T, P}, days=[5])


@pytest.mark.parametrize("timed", [["data"], ["targets"], ["data", "targets"]])
def test_a_join_drops_the_partners_of_rows_outside_the_spans(timed):
    tables = {
        "data": {"id": [1, 2, 2, 3], "p": ["1", "x", "x", "3"]},
        "targets": {"id": [1, 2, 2, 3], "y": ["1", "x", "x", "3"]},
    }
    for side in timed:
        tables[side]["t"] = [day(5), day(1), day(1), None]
    table = loaded(tables.pop("data"), {ID, T, P, Y}, days=[5], **tables)
    assert not table.faults
    assert whole(table).select(P.column, Y.column).rows() == [(1, 1), (3, 3)]
    assert [(origin.rows, origin.notes) for origin in table.origins] == [(4, ()), (4, ())]


def test_a_row_that_the_model_left_out_stays_unless_its_own_time_is_outside():
    data = {"id": [1, 1, None], "p": [1, 9, 9], "t": [day(5), day(1), day(1)]}
    targets = {"id": [1, 2, 3], "y": [1, 2, 3], "t": [day(9), day(5), day(1)]}
    rows = whole(loaded(data, {T, P, Y}, days=[5], targets=targets))
    assert rows.select(P.column, Y.column, found_in("data")).rows() == [
        (1, 1, True),
        (None, 2, False),
    ]


def test_a_bad_time_spoils_only_a_table_that_the_spans_can_do_without():
    good, bad = {"id": [1], "p": [1], "t": [day(5)]}, {"id": [1], "p": [1], "t": ["soon"]}
    assert "'soon'" in loaded(good, {T, P, OLD}, days=[5], baseline=bad).faults[OLD]
    with pytest.raises(ModelcheckError, match="'soon'"):
        loaded(bad, {T, P, OLD}, days=[5], baseline=good)


def test_a_join_with_no_row_in_the_spans():
    data, targets = {"id": [1], "p": [1], "t": [day(1)]}, {"id": [1], "y": [1]}
    table = loaded(data, {T, P, Y}, days=[5], targets=targets)
    assert [part.shape for part in table.parts] == [(0, 3)]
