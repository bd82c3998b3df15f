"""How a rule file, an option or a Python argument says where a table is."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

from modelcheck.errors import ModelcheckError, some
from modelcheck.rules.nodes import Node
from modelcheck.rules.shapes import TEXT, Shape, choice, list_of, record, scalar, short_or_long
from modelcheck.tables.sources import KINDS, Source, source_of_frame


def _path(text: str) -> str:
    if any(character < " " for character in text):
        raise ModelcheckError(
            "the path holds a control character. A backslash inside double quotes makes one: "
            "use single quotes or forward slashes."
        )
    return text


def _separator(node: Node) -> str:
    text = "\t" if node.text in ("tab", r"\t") else node.text
    if text is None or len(text) != 1 or not text.isascii() or text in '"\r\n':
        raise node.error("'separator' must be one character, such as ';', or the word tab.")
    return text


def _encoding(text: str) -> str:
    try:
        if "${" not in text:
            "".encode(text)
    except (LookupError, ValueError):
        raise ModelcheckError(
            f"{some([text])} is not a text encoding. Usual ones are utf-8, utf-16 and cp1252."
        ) from None
    return text


def _header(node: Node) -> tuple[str, ...]:
    names = tuple(_NAMES.read(node))
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise node.error(f"'header' names {some(repeated)} twice. Give each column its own name.")
    return names


def _version(node: Node) -> str:
    text: str = TEXT.read(node)
    if not re.fullmatch(r"[0-9]{1,19}|\$\{\w+\}", text):
        raise node.error("'version' must be a Delta table's version or an Iceberg snapshot's id.")
    return text


PATH = scalar(_path, TEXT.schema)
_NAMES = list_of(TEXT)
_SHAPES = {
    "path": PATH.about("A file, a folder, a glob, a Delta or Iceberg table, or a cloud address."),
    "reader": choice(["polars", "pandas"]).about("The library that reads the file."),
    "separator": Shape(_separator, {"type": "string"}).about("One character, or tab."),
    "decimal": choice([".", ","]).about("The decimal mark."),
    "encoding": scalar(_encoding, TEXT.schema).about("The text encoding. Default: UTF-8."),
    "sheet": TEXT.about("The sheet of an Excel workbook."),
    "records": TEXT.about("Where the records are inside a JSON document, as in results.rows."),
    "header": Shape(_header, _NAMES.schema).about("The columns of a file that has no header."),
    "version": Shape(_version, {"type": ["integer", "string"]}).about(
        "A Delta table's version, or an Iceberg snapshot's id. Default: the current one."
    ),
    "url": TEXT.about("A database's address. ${NAME} is read from the environment."),
    "query": TEXT.about("The SQL query that gives the table."),
    "engine": choice(["spark"]).about("Where the work runs."),
    "table": TEXT.about("A table in Spark's catalogue."),
}
# The keys are the fields of the kinds of source. A key with no shape of its own is text.
_KEYS = _SHAPES | {
    key: TEXT for kind in KINDS for keys in kind.key_names() for key in keys if key not in _SHAPES
}


def _kind_with(given: Collection[str]) -> type[Source]:
    forms = []
    for kind in KINDS:
        required, optional = kind.key_names()
        if {*required} <= {*given} <= {*required, *optional}:
            return kind
        extras = f" with any of {', '.join(optional)}" if optional else ""
        forms.append(f"{{{', '.join(required)}}}{extras}")
    raise ModelcheckError(
        f"{{{', '.join(given)}}} is not a source. Give {'; '.join(forms[:-1])}; or {forms[-1]}."
    )


_WRITTEN = short_or_long(PATH.then(lambda path: {"path": path}), record(_KEYS), "entries")


def _is_frame(node: Node) -> bool:
    """Whether Python gave the table itself. A dict of arrays is one; a dict of texts is not."""
    if node.line is not None or node.text is not None:
        return False
    entries = node.entries if isinstance(node.value, Mapping) else None
    if entries and "path" in entries and entries["path"].text is not None:
        return False  # Its `header` is a list too.
    return not entries or any(child.text is None for child in entries.values())


def _read(node: Node) -> Source:
    if _is_frame(node):
        return source_of_frame(node.value)

    def checked(keys: dict[str, Any]) -> Source:
        source = _kind_with(keys)(base=node.base, **keys)  # type: ignore[call-arg]
        source.check()
        return source

    source: Source = _WRITTEN.then(checked).read(node)
    return source


SOURCE = Shape(_read, _WRITTEN.schema)
