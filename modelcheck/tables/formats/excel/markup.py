"""What a workbook's own files say and its reader does not: merged cells, and stale formulas."""

import re
import struct
from io import BytesIO
from xml.etree import ElementTree
from zipfile import ZipFile

from modelcheck.tables.formats.archives import refuse_large_members

_SETTINGS = "xl/workbook.xml"
_UNCALCULATED = re.compile(rb'(<c r="\w+")[^>]*><f\b[^>]*>[^<]*</f>(?:<v>0?</v>|<v ?/>)')
_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+)(\d+):[A-Z]+(\d+)""")


def refuse_large_workbook(name: str, content: bytes) -> None:
    """Most workbooks are zip archives, and have the same limit."""
    if content.startswith(b"PK"):
        with ZipFile(BytesIO(content)) as book:
            refuse_large_members(name, len(content), book.infolist())


def merged_rows(content: bytes, sheet: str) -> dict[int, list[range]] | None:
    """The runs of rows that share a cell, by the first column of that cell. Both count from 0.

    It is None for a workbook in another format than .xlsx that has such runs somewhere.
    """
    if not content.startswith(b"PK"):
        return None if _xls_merges_rows(content) else {}
    with ZipFile(BytesIO(content)) as book:
        if _SETTINGS not in book.namelist():
            sheets = (name for name in book.namelist() if re.search(r"content.xml|sheets/", name))
            return None if any(_merges_rows(book.read(name)) for name in sheets) else {}
        markup = book.read(_path_of(book, sheet))
    runs: dict[int, list[range]] = {}
    for letters, first, last in _MERGED.findall(markup):
        column = sum((letter - 64) * 26**power for power, letter in enumerate(letters[::-1])) - 1
        if int(last) > int(first):
            runs.setdefault(column, []).append(range(int(first) - 1, int(last)))
    return runs


def _path_of(book: ZipFile, sheet: str) -> str:
    def attributes(path: str) -> list[dict[str, str]]:
        elements = ElementTree.fromstring(book.read(path)).iter()
        return [{key.rpartition("}")[2]: text for key, text in tag.items()} for tag in elements]

    link = next(
        tag["id"] for tag in attributes(_SETTINGS) if "id" in tag and tag.get("name") == sheet
    )
    links = attributes("xl/_rels/workbook.xml.rels")
    target = next(tag["Target"] for tag in links if tag.get("Id") == link)
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _merges_rows(markup: bytes) -> bool:
    """In the markup of an .ods, or in the BrtMergeCell records of an .xlsb."""
    if re.search(rb'number-rows-spanned="(?!1")', markup):
        return True
    cells = re.findall(rb"\xb0\x01\x10(.{3}\0)(.{3}\0)..\0\0..\0\0", markup, re.DOTALL)
    return any(first != last for first, last in cells)


def _xls_merges_rows(content: bytes) -> bool:
    """In the MergeCells records, whose length is that of a count and so many ranges."""
    for record in re.finditer(rb"\xe5\0(?=(.{4}))", content, re.DOTALL):
        length, count = struct.unpack("<HH", record[1])
        ranges = content[record.end() + 4 :][: 8 * count] if length == 2 + 8 * count else b""
        if any(ranges[at : at + 2] != ranges[at + 2 : at + 4] for at in range(0, len(ranges), 8)):
            return True
    return False


def with_uncalculated_marked(content: bytes) -> bytes | None:
    """The workbook with #N/A for each formula that was never calculated, or None if it has none.

    A script writes formulas with the value 0, or none, and asks Excel to work them out on opening.
    """
    if not content.startswith(b"PK"):
        return None
    with ZipFile(BytesIO(content)) as book:
        names = book.namelist()
        if _SETTINGS not in names or b'fullCalcOnLoad="1"' not in book.read(_SETTINGS):
            return None
        files = {name: book.read(name) for name in names}
    marked = {
        name: _UNCALCULATED.sub(rb'\1 t="e"><v>#N/A</v>', text) if b"</f>" in text else text
        for name, text in files.items()
    }
    if marked == files:
        return None
    with ZipFile(stream := BytesIO(), "w") as copy:
        for name, text in marked.items():
            copy.writestr(name, text)
    return stream.getvalue()
