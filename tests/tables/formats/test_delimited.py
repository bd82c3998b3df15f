"""CSV as people save it, through both readers."""

import csv
import gzip
import io
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from loading import asking, cells, refusal, saved, whole

from modelcheck.errors import ModelcheckError
from modelcheck.tables.formats import scans
from modelcheck.tables.formats import text as texts
from modelcheck.tables.load import load
from modelcheck.tables.sources import FileSource

NEEDS = {"y": "key", "p": "number", "city": "key"}
CLEAN = {"y": ["1", "0"], "p": [0.5, 0.25], "city": ["Åre", "007"]}


@pytest.fixture(params=["polars", "pandas"])
def reader(request):
    return request.param


@pytest.mark.parametrize(
    "text",
    [
        "y,p,city\n1,0.5,Åre\n0,0.25,007",
        "\ufeffy,p,city\r\n1,0.5,Åre\r\n0,0.25,007\r\n",
        "y,p,city\r1,0.5,Åre\r0,0.25,007\r",
        "y;p;city\n1;0,5;Åre\n0;0,25;007\n",
        "y\tp\tcity\n1\t0.5\tÅre\n0\t0.25\t007\n",
        "y|p|city\n1|50%|Åre\n0|25 %|007\n",
        "sep=;\ny;p;city\n1;0,5;Åre\n0;0,25;007\n",
        "Export, March,\n\nmade by y\n Y , P ,CITY\n1.0, 0.5, Åre\n\n,,\n , , \n0.0,.25 ,007\n\n",
        ",y,p,city\n0,1,0.5,Åre\n1,0,2.5e-1,007\n",
        '"","y","p","city"\n"1",1,"0.5","Åre"\n"2",0,0.25,"007"\n',
        'y, p, city, note\n1, 0.5, "Åre", "a, b"\n0, 0.25, "007", ""\n',
        'y,p,city,note\n1,0.5,Åre,"two\nlines"\n0,0.25,007\n',
        'y,p,city,note\n1,0.5,Åre,5" disk\n0,0.25,007,3" disk\n',
        "y,p,city,x,x,,\n1,0.5,Åre,,,,\n0,0.25,007,,,,\n",
    ],
)
def test_ways_of_saving_one_table(tmp_path, reader, text):
    assert cells(saved(tmp_path, text, reader=reader), **NEEDS) == CLEAN


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("y,p,city\n1,0.5,a\n1,0,5,a\n", "line 3: the row has too many cells"),
        ("y,p,city\n7,1,0.5,a\n8,1,0.5,a\n", "line 2: the row has too many cells"),
        ("y,p,city\n1,0.5,a\n1,0.5,a,", "line 3: the row has too many cells"),
        ('y,p,city\n1,0.5,"a\nb"\n\n1,oops,a\n', "line 5: 'oops' in the column 'p'"),
        ('y,p,city\n1,0.5,"a\n1,0.5,b\n', "line 2: a quote is not closed"),
        ("y,p,city\n1,0.5,a\n\ufeffy,p,city\n", "line 3: the header is repeated"),
        ("y,p,p,city\n1,2,3,a\n", "'p' occurs 2 times"),
        ("y,q,city\n1,2,a\n", "no column 'p'. The columns are 'y', 'q', 'city'"),
        pytest.param("y,p,city\n" + "1,2,a\n" * 20_000 + "\0\0", "line 20,002", id="zeros"),
        ("y,p,city\n", "no rows"),
        ("y,p,city\n,,\n", "no rows"),
        ("```csv\ny,p,city\n1,2,a\n```\n", "Markdown fence"),
        ("", "empty"),
        ("\n\n", "empty"),
        ('y,p,city\n1,"0,5",a\n', "`decimal`"),
        ('y,p,city\n1,"1,200",a\n', "two ways"),
        ("y,p,city\n1,2,Åre\n".encode("cp1252"), "`encoding`"),
        ("y,p,city\n1,2,a\n".encode("utf-16"), "`encoding`"),
        ("y,p,city\n1,2,a\n".encode("utf-16-le"), "`encoding`"),
        (gzip.compress(b"y,p,city\n1,2,a\n", mtime=0), "gzip"),
    ],
)
def test_faults_are_named(tmp_path, reader, text, words):
    message = refusal(saved(tmp_path, text, reader=reader), **NEEDS)
    assert message.startswith("t.csv")
    assert words in message


def test_stated_options(tmp_path):
    text = "y:p:city\n1:0,500:Åre\n0:0,250:007\n"
    for encoding in ("cp1252", "utf-16"):
        saved(tmp_path, text, encoding=encoding)
        source = FileSource("t.csv", tmp_path, separator=":", decimal=",", encoding=encoding)
        assert cells(source, **NEEDS) == CLEAN
    assert "not known" in refusal(FileSource("t.csv", tmp_path, encoding="runes"), y="key")
    assert "does not apply" in refusal(FileSource("t.csv", tmp_path, sheet="a"), y="key")


def test_an_exact_name_comes_first(tmp_path):
    assert cells(saved(tmp_path, "P,p,^p$\n1,2,3\n"), **{"p": "number", "^p$": "number"}) == {
        "p": [2],
        "^p$": [3],
    }


def test_an_empty_line_in_one_column_is_a_missing_value(tmp_path, reader):
    assert cells(saved(tmp_path, "p\n1\n\n2\n", reader=reader), p="number") == {"p": [1, None, 2]}


def test_a_row_is_empty_only_if_unused_columns_are_too(tmp_path):
    assert cells(saved(tmp_path, "p,q\n1,a\n,b\n,\n"), p="number") == {"p": [1, None]}


def test_the_notes_say_what_was_decided(tmp_path):
    (origin,) = load(saved(tmp_path, "Title\ny;p\n1;0,5\n;\n"), asking(p="number")).origins
    assert origin.rows == 1
    assert origin.notes == (
        "separator ';'",
        "1 line above the header passed over",
        "decimal comma",
        "1 empty row ignored",
    )
    assert load(saved(tmp_path, "y,p\n1,2\n"), asking(p="number")).origins[0].notes == ()


@pytest.mark.parametrize(
    "title", ["", "Export\n", "Export,,\n,,\n", "Export, March, final\n\n", "sep=,\n"]
)
def test_with_no_names_to_go_by_titles_are_still_passed_over(tmp_path, title):
    source = saved(tmp_path, title + "b,a,c\n1,x,2027-01-02\n2,y,2027-01-03\n")
    assert whole(load(source, asking())).height == 2
    kinds = load(source, asking(options={"everything": True})).kinds
    natural = [(need.name, kind) for need, kind in kinds.items() if need.kind == "natural"]
    assert natural == [("b", "number"), ("a", "key"), ("c", "time")]


def test_a_short_header_is_not_taken_for_a_title(tmp_path):
    assert "too many cells" in refusal(saved(tmp_path, "a,b\n1,2,3\n2,3,4\n3,4,5\n"))


@pytest.mark.parametrize("kept_rows", [0, 10**6])
def test_late_cells_decide_for_the_whole_column(tmp_path, monkeypatch, kept_rows):
    monkeypatch.setattr(texts, "BLOCK_BYTES", 64)
    monkeypatch.setattr(scans, "KEPT_ROWS", kept_rows)
    monkeypatch.setattr(scans, "PART_ROWS", 16)
    text = "n;k;t\n" + "1.200;7;02/03/2025\n" * 50 + "1.200,5;007;03/25/2025\n" * 3
    source = saved(tmp_path, text)
    read = cells(source, n="number", k="key", t="time")
    assert read["n"] == [1200] * 50 + [1200.5] * 3
    assert read["k"] == ["7"] * 50 + ["007"] * 3
    assert (read["t"][0].month, read["t"][0].day) == (2, 3)
    assert load(source, asking()).parts.fits == bool(kept_rows)


def test_gzip_is_read_and_a_cut_one_is_refused(tmp_path):
    packed = gzip.compress(b"p\n" + b"".join(b"%d\n" % n for n in range(50_000)))
    assert len(cells(saved(tmp_path, packed, "t.csv.gz"), p="number")["p"]) == 50_000
    assert "t.csv.gz: cannot be read" in refusal(saved(tmp_path, packed[:-9], "t.csv.gz"), p="key")


def test_standard_input_can_be_loaded_twice(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"p\n1\n")))
    assert cells(FileSource("-"), p="number") == cells(FileSource("-"), p="number") == {"p": [1]}


def test_a_small_file_imports_nothing_heavy(tmp_path):
    saved(tmp_path, "y,p\n1,0.5\n")
    program = """
import sys
from modelcheck.tables.load import load
from modelcheck.tables.sources import FileSource
from modelcheck.tables.table import Need, Request
load(FileSource("t.csv"), Request(frozenset({Need("y", "key"), Need("p", "number")})))
print(sorted({"pandas", "pyarrow", "narwhals", "sqlglot"} & set(sys.modules)))
"""
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert printed == "[]\n"


def letters(rows):
    """Parsers may differ on which stray quotes are text, but not on which cell a letter is in."""
    counts = [[(cell or "").count("x") for cell in row] for row in rows]
    return [row for row in counts if any(row)]


@pytest.mark.parametrize("block", [5, 1 << 20])
@settings(derandomize=True, max_examples=300, deadline=None)
@given(body=st.lists(st.sampled_from(['"', ",", "\n", "x", "x", " ", '""', "x,x\n"])).map("".join))
def test_any_text_is_refused_or_read_as_the_standard_parser_reads_it(tmp_path_factory, block, body):
    text = "a,b\nx,x\n" + body
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(texts, "BLOCK_BYTES", block)
            read = cells(saved(tmp_path_factory.getbasetemp(), text), a="key", b="key")
    except ModelcheckError:
        return
    rows = list(csv.reader(io.StringIO(text), skipinitialspace=True))[1:]
    rows = [[cell.strip() or None for cell in [*row, "", ""]] for row in rows]
    assert not any(any(row[2:]) for row in rows)
    expected = [row[:2] for row in rows if any(row)]
    assert letters(zip(read["a"], read["b"], strict=True)) == letters(expected)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    rows=st.lists(st.lists(st.sampled_from(["x", "x", "x", "", '"x,x"']), min_size=2, max_size=6))
)
def test_a_long_row_is_refused_though_its_columns_are_not_needed(tmp_path_factory, rows):
    rows = [["x"] * 4, *filter(any, rows)]
    source = saved(tmp_path_factory.getbasetemp(), "\n".join(["a,b,c,d", *map(",".join, rows)]))
    if any(len(row) > 4 for row in rows):
        assert "too many cells" in refusal(source, b="key")
    else:
        assert cells(source, b="key") == {"b": [row[1].strip('"') or None for row in rows]}


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("1,a,b,c\n2,a,b\n3,a,b,c,d\n", "line 4: the row has too many cells"),
        ("1,a,b,c\np,q,r,s\n", "line 3: the header is repeated"),
        ('1,5" disk,b,c\n2,a,b,c\n3,3" disk,b,c\n', ["1", "2", "3"]),
        ("1,a,b,c\n , , , \n,a,b, \n", ["1", None]),
    ],
)
def test_unneeded_columns_hide_nothing(tmp_path, rows, expected):
    source = saved(tmp_path, "p,q,r,s\n" + rows)
    if isinstance(expected, str):
        assert expected in refusal(source, p="key")
    else:
        assert cells(source, p="key") == {"p": expected}


TEXTS = ['5"', 'say "x", twice', "a,\\", '{"a": "b\\n"}', "two\nlines", "C:\\dir", '"']


@pytest.mark.parametrize("block", [16, 1 << 20])
@pytest.mark.parametrize("as_spark", [True, False])
def test_quotes_as_spark_and_as_the_standard_write_them(tmp_path, monkeypatch, block, as_spark):
    def written(text):
        if not set(text) & set('",\n'):
            return text
        if as_spark:
            return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
        return '"' + text.replace('"', '""') + '"'

    monkeypatch.setattr(texts, "BLOCK_BYTES", block)
    for chosen in (TEXTS, TEXTS[:1], TEXTS[:1] * 2, TEXTS[1:]):
        source = saved(tmp_path, "t,p\n" + "".join(f"{written(text)},1\n" for text in chosen))
        assert cells(source, t="key", p="number") == {"t": chosen, "p": [1] * len(chosen)}


def test_a_long_cell_leaves_the_standard_library_s_limit_alone(tmp_path):
    limit = csv.field_size_limit()
    source = saved(tmp_path, f'p,t\n1,"{"x" * 2 * limit}"\n2,5" disk\n')
    assert cells(source, p="number") == {"p": [1, 2]}
    assert csv.field_size_limit() == limit


@pytest.mark.parametrize(
    ("text", "separator"),
    [
        ("1,0.5,Åre\n0,0.25,007\n", None),
        ("1|0.5|Åre|\n0|0.25|007|\n", None),
        ("\n1;0,5;Åre\n0;0,25;007\n", None),
        ("  1\t 0.5   Åre \n\n0 0.25\t007", " "),
        ('1  0.5 "Åre"\r\n0 0.25  "007"\r\n', " "),
    ],
)
def test_a_file_with_no_header(tmp_path, reader, text, separator):
    source = saved(tmp_path, text, header=tuple(NEEDS), separator=separator, reader=reader)
    assert cells(source, **NEEDS) == CLEAN


def test_blanks_inside_quotes_do_not_separate(tmp_path):
    source = saved(tmp_path, 'a   b\n"x  y" 1\n""  2\n', separator=" ")
    assert cells(source, a="key", b="number") == {"a": ["x  y", None], "b": [1, 2]}


@pytest.mark.parametrize(
    ("text", "separator", "words"),
    [
        ("1,0.5\n", None, "names 3 columns, but the first row has 2"),
        ("1 0.5 a\n", None, "`separator`"),
        ("y,p,city\n1,0.5,a\n", None, "own header"),
        ("truth,score,town\n1,0.5,a\n", None, "own header"),
        ("1,0.5,a\n1,oops,a\n", None, "line 2: 'oops'"),
        ("1 0.5 a\n1  a\n", " ", "line 2: the row has too few cells"),
    ],
)
def test_a_header_that_does_not_fit_is_refused(tmp_path, text, separator, words):
    source = saved(tmp_path, text, header=tuple(NEEDS), separator=separator)
    assert words in refusal(source, **NEEDS)


@pytest.mark.parametrize(
    "text",
    [
        "1,0.5\n0,0.2\n",
        "a,NA\nb,1\na,2\n",
        "cat,dog\ndog,dog\n",
        "2027-01-02,a\n2027-01-03,b\n",
        "7\n",
    ],
)
def test_a_first_row_is_never_the_header(tmp_path, text):
    assert "looks like a row" in refusal(saved(tmp_path, text))


@pytest.mark.parametrize("header", ["id,2026,2027", ",0,1"])
def test_a_header_may_have_numbers_for_names(tmp_path, header):
    assert whole(load(saved(tmp_path, f"{header}\n1,0.5,0.5\n"), asking())).height == 1
