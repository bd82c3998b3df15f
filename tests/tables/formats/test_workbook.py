"""Merged cells, and columns that mix numbers with text."""

from zipfile import ZipFile

import openpyxl
from loading import cells, refusal, workbook

from modelcheck.tables.sources import FileSource


def merged(path, rows, *ranges):
    book = openpyxl.load_workbook(workbook(path, other=[["x"]], scores=rows))
    for cell_range in ranges:
        book["scores"].merge_cells(cell_range)
    book.save(path)
    return FileSource(str(path), sheet="scores")


def test_a_merged_cell_covers_its_rows(tmp_path):
    rows = [["Title"], ["c", "p"], ["DE", 1], [None, 2], [None, 3], [None, 4], ["FR", 5]]
    source = merged(tmp_path / "t.xlsx", [[], *([None, *row] for row in rows)], "B2:C2", "B4:B6")
    assert cells(source, c="key") == {"c": ["DE", "DE", "DE", None, "FR"]}


def test_a_merged_cell_makes_neither_a_prediction_nor_a_row(tmp_path):
    rows = [["y", "p"], [1, None], [0, 0], [None, None], [1, 0]]
    source = merged(tmp_path / "t.xlsx", rows, "A2:B2", "A3:A4", "B3:B4")
    assert cells(source, y="number", p="number") == {"y": [1, 0, 1], "p": [None, 0, 0]}


def test_merged_rows_of_another_format_are_refused(tmp_path):
    def cell(text, span=""):
        start = f'<table:table-cell office:value-type="string" {span}>'
        return f"{start}<text:p>{text}</text:p></table:table-cell>"

    rows = [
        cell("c") + cell("p"),
        cell("DE", 'table:number-rows-spanned="2"') + cell("1"),
        "<table:covered-table-cell/>" + cell("0"),
    ]
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with ZipFile(tmp_path / "t.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr("content.xml", f'<table:table table:name="a">{body}</table:table>')
    assert cells(tmp_path / "t.ods", p="number") == {"p": [1, 0]}
    assert "may be merged" in refusal(tmp_path / "t.ods", c="key")


def test_a_stored_number_says_nothing_of_a_text_s_decimal_mark(tmp_path):
    path = workbook(tmp_path / "t.xlsx", one=[["p"], [1.5], [-1.234], ["1,200"], ["2.500"]])
    assert "two ways" in refusal(path, p="number")
    for decimal, read in [(".", [1200, 2.5]), (",", [1.2, 2500])]:
        found = cells(FileSource(str(path), decimal=decimal), p="number")
        assert found == {"p": [1.5, -1.234, *read]}
    path = workbook(tmp_path / "t.xlsx", one=[["p"], [1.234], ["0,5"]])
    assert cells(path, p="number") == {"p": [1.234, 0.5]}


def test_a_sheet_with_no_header(tmp_path):
    path = workbook(tmp_path / "t.xlsx", one=[[1, 0.5], [0, 0.25]])
    assert "looks like a row" in refusal(path)
    assert cells(FileSource(str(path), header=("y", "p")), p="number") == {"p": [0.5, 0.25]}
