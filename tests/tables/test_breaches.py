"""The rows that break each key of a contract."""

import random
from datetime import date

import polars as pl
import pytest
from loading import saved, source_of, whole, workbook

from modelcheck.errors import ModelcheckError
from modelcheck.tables.computed import load
from modelcheck.tables.contract import ColumnContract, check_bounds, check_pattern
from modelcheck.tables.table import Need, Request


def breaches(table, keys, *contract, **options):
    needs = {name: Need(name[0], "breach", key=name[1]) for name in keys}
    request = Request(frozenset(needs.values()), contract=contract, **options)
    frame = whole(load(source_of(table), request))
    assert not any(column.has_nulls() for column in frame)
    return {name: frame[need.column].arg_true().to_list() for name, need in needs.items()}


def broken(table, key, options=None, **terms):
    """The numbers of the rows whose `x` breaks the key."""
    return breaches(table, [("x", key)], ColumnContract("x", **terms), **(options or {}))["x", key]


def csv(folder, *cells):
    return saved(folder, "n,x\n" + "".join(f"0,{cell}\n" for cell in cells))


def test_a_row_with_no_value_breaks_only_missing(tmp_path):
    table = csv(tmp_path, "", "NA", " ", "oops", "5")
    terms = {"type": "integer", "values": ("5",), "pattern": r"\d", "min": "0", "max": "9"}
    terms["within"] = (source_of({"id": [5]}), "id")
    assert broken(table, "missing", **terms) == [0, 1, 2]
    for key in ("type", "values", "pattern", "min", "max", "in"):
        assert broken(table, key, **terms) == [3]
    assert broken({"x": [float("nan"), None, 1.0]}, "missing") == [0, 1]
    assert broken({"x": [float("nan"), None, 1.0]}, "max", max="0") == [2]


@pytest.mark.parametrize("repeats", [1, 50])
@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_cells_that_repeat_are_judged_as_those_that_do_not(repeats, dtype):
    table = {
        "n": range(5 * repeats),
        "x": pl.Series(["a", "b", None, "NA", ""] * repeats, dtype=dtype),
    }
    terms = {"values": ("a",), "pattern": "a", "within": (source_of({"id": ["a"]}), "id")}
    assert len(broken(table, "missing", **terms)) == 3 * repeats
    for key in ("values", "pattern", "in"):
        assert broken(table, key, **terms) == list(range(1, 5 * repeats, 5))


def test_a_listed_missing_word_is_a_value(tmp_path):
    table, terms = csv(tmp_path, "NA", "null", "DE"), {"values": ("NA",), "pattern": "D."}
    assert broken(table, "missing", **terms) == [1]
    assert broken(table, "values", **terms) == [2]
    assert broken(table, "pattern", **terms) == [0]


@pytest.mark.parametrize(
    ("type", "keeping"),
    [
        ("integer", ["1", "7.0"]),
        ("number", ["1", "7.0", "1.5", "inf"]),
        ("boolean", ["1", "yes"]),
        ("time", ["2027-01-31"]),
        ("text", ["1", "7.0", "1.5", "inf", "yes", "2027-01-31", "x"]),
    ],
)
def test_a_cell_of_a_text_file_is_what_it_reads_as(tmp_path, type, keeping):
    cells = ["1", "7.0", "1.5", "inf", "yes", "2027-01-31", "x"]
    rows = broken(csv(tmp_path, *cells), "type", type=type)
    assert [cell for row, cell in enumerate(cells) if row not in rows] == keeping


@pytest.mark.parametrize(
    ("cell", "types"),
    [
        (1, {"integer", "number"}),
        (1.0, {"number"}),
        ("1", {"text"}),
        ("2027-01-31", {"text"}),
        (True, {"boolean"}),
        (date(2027, 1, 31), {"time"}),
        ([1], set()),
    ],
)
def test_any_other_cell_is_what_it_is_stored_as(tmp_path, cell, types):
    pl.DataFrame({"n": [0, 1], "x": [cell, None]}).write_parquet(path := tmp_path / "t.parquet")
    for type in ("integer", "number", "text", "category", "boolean", "time"):
        assert broken(path, "type", type=type) == ([] if type in {"category", *types} else [0])


def test_json_has_times_only_as_text(tmp_path):
    table = saved(tmp_path, '{"x": "2027-01-31"}\n{"x": "soon"}\n', "t.jsonl")
    assert broken(table, "type", type="time") == [1]


def test_excel_has_integers_only_as_numbers(tmp_path):
    path = workbook(tmp_path / "t.xlsx", Sheet=[["x"], [1], [2.5], [3]])
    assert broken(path, "type", type="integer") == [1]


def test_a_folder_s_name_is_what_it_reads_as(tmp_path):
    for folder in ("x=2027", "x=new"):
        (tmp_path / folder).mkdir()
        pl.DataFrame({"n": [0]}).write_parquet(tmp_path / folder / "t.parquet")
    assert broken(tmp_path, "type", type="integer") == [1]


def test_values_are_compared_as_labels_are_spelt(tmp_path):
    assert broken(csv(tmp_path, "1", "1.0", "01", " 1"), "values", values=("1",)) == [2]
    assert broken({"x": [1, 2]}, "values", values=("1.0",)) == [1]
    assert broken({"x": [True, False]}, "values", values=("TRUE",)) == [1]
    assert broken({"x": pl.Series([0.1, 0.2], dtype=pl.Float32)}, "values", values=("0.10",)) == [1]
    assert broken(csv(tmp_path, "1.50", "2"), "values", type="number", values=("1.5",)) == [1]
    assert broken({"x": pl.Series(["a", "b"], dtype=pl.Categorical)}, "values", values=("a",)) == [
        1
    ]


def test_the_whole_cell_must_match():
    assert broken({"x": ["a", "b", "ab", "a\n", " a"]}, "pattern", pattern="a|b") == [2, 3, 4]
    assert broken({"x": [12345, 123, 123]}, "pattern", pattern=r"\d{5}") == [1, 2]
    assert broken({"x": ["a" * 50_000 + "!"]}, "pattern", pattern="(a+)+") == [0]


def test_bounds_are_inclusive_and_exact(tmp_path):
    assert broken({"x": pl.Series([0.7, 0.6], dtype=pl.Float32)}, "min", min="0.7") == [1]
    assert broken({"x": [2**53, 2**53 + 1]}, "max", max=str(2**53)) == [1]
    assert broken(saved(tmp_path, "n;x\n0;1,5\n0;2,5\n0;yes\n"), "max", max="1.5") == [1, 2]
    times = csv(tmp_path, "2027-01-01 00:00", "2026-12-31T23:00Z", "2026-12-31T22:59Z", "5")
    assert broken(times, "min", {"timezone": "Europe/Berlin"}, min="2027-01-01") == [2, 3]


@pytest.mark.parametrize("cell", [[1], {"a": 1}, date(2027, 1, 1)])
def test_a_cell_of_any_type_is_counted(cell):
    terms = {"values": ("1",), "pattern": "1", "min": "0", "within": (source_of({"id": [1]}), "id")}
    for key in ("values", "pattern", "min", "in"):
        assert broken({"n": [0, 1], "x": [cell, None]}, key, **terms) == [0]


def test_a_bound_does_not_hide_a_bad_cell_from_other_rules(tmp_path):
    low, number = Need("x", "breach", key="min"), Need("x", "number")
    request = Request(frozenset([low, number]), contract=(ColumnContract("x", min="0"),))
    table = load(csv(tmp_path, "1", "oops"), request, strict=False)
    assert (set(table.kinds), set(table.faults)) == ({low}, {number})


@pytest.mark.parametrize("ids", [[7, 20], ["7", "20", "c1"], [7.0, 20.0]])
def test_in_matches_as_ids_do(tmp_path, ids):
    within = (source_of({"id": ids}), "id")
    assert broken(csv(tmp_path, "7", "007", "20.0", "99", "z"), "in", within=within) == [1, 3, 4]
    assert broken({"x": [1, 7, 20, 21]}, "in", within=within) == [0, 3]


def test_a_fault_in_the_other_table_touches_only_in():
    needs = {key: Need("x", "breach", key=key) for key in ("in", "missing")}
    contract = (ColumnContract("x", within=(source_of({"id": [1]}), "gone")),)
    request = Request(frozenset(needs.values()), contract=contract)
    table = load(source_of({"x": [1]}), request, strict=False)
    assert "no column 'gone'" in table.faults[needs["in"]]
    assert set(table.kinds) == {needs["missing"]}


@pytest.mark.parametrize("pattern", ["(", "a)|(b", "(?=a)", r"(a)\1", "(a{1000}){1000}"])
def test_a_pattern_that_cannot_run_in_linear_time_is_refused(pattern):
    with pytest.raises(ModelcheckError, match="cannot be used"):
        check_pattern(pattern)


@pytest.mark.parametrize(
    "terms",
    [
        *({"min": "nan"}, {"max": "03/04/2027"}, {"min": "1", "max": "2027-01-01"}),
        *({"min": "10", "max": "9"}, {"type": "time", "min": "0"}),
    ],
)
def test_bounds_that_mean_nothing_are_refused(terms):
    check_bounds(ColumnContract("x", "number", min="9", max="1e1"))
    with pytest.raises(ModelcheckError):
        check_bounds(ColumnContract("x", **terms))


@pytest.mark.parametrize("seed", range(6))
def test_pandera_counts_the_same_rows(tmp_path, seed):
    pandera = pytest.importorskip("pandera.polars")
    chance = random.Random(seed)

    def column(cell):
        return [None if chance.random() < 0.1 else cell() for _ in range(300)]

    frame = pl.DataFrame(
        {
            "price": column(lambda: round(chance.gauss(50, 40), 1)),
            "count": column(lambda: chance.randrange(-2, 12)),
            "country": column(lambda: chance.choice(["DE", "FR", "de", "XX"])),
            "code": column(lambda: f"{chance.choice(['AB', 'a', 'ABC'])}-{chance.randrange(200)}"),
        }
    ).with_row_index("n")
    low, high, pattern = chance.randrange(30), chance.randrange(60, 99), r"[A-Z]{2}-\d\d"
    ids = chance.sample(range(12), 8)
    checks = {
        ("price", "min"): pandera.Column(nullable=True, checks=pandera.Check.ge(low)),
        ("price", "max"): pandera.Column(nullable=True, checks=pandera.Check.le(high)),
        ("count", "in"): pandera.Column(nullable=True, checks=pandera.Check.isin(ids)),
        ("country", "values"): pandera.Column(
            nullable=True, checks=pandera.Check.isin(["DE", "FR"])
        ),
        ("code", "pattern"): pandera.Column(
            nullable=True, checks=pandera.Check.str_matches(f"^{pattern}$")
        ),
        **{(name, "missing"): pandera.Column() for name in ("price", "count", "code")},
    }
    expected = {}
    for (name, key), check in checks.items():
        with pytest.raises(pandera.errors.SchemaErrors) as caught:
            pandera.DataFrameSchema({name: check}).validate(frame, lazy=True)
        expected[name, key] = sorted(caught.value.failure_cases["index"])
    contract = (
        ColumnContract("price", min=str(low), max=str(high)),
        ColumnContract("count", within=(source_of({"id": ids}), "id")),
        ColumnContract("country", values=("DE", "FR")),
        ColumnContract("code", pattern=pattern),
    )
    frame.write_csv(tmp_path / "t.csv")
    frame.write_parquet(tmp_path / "t.parquet")
    for table in (frame, tmp_path / "t.csv", tmp_path / "t.parquet"):
        assert breaches(table, checks, *contract) == expected
