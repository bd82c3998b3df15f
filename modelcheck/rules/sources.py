"""How a rule file, an option or a Python argument says where a table is."""

from collections.abc import Mapping
from typing import Any

from modelcheck.errors import ModelcheckError, some
from modelcheck.rules.nodes import Node
from modelcheck.rules.shapes import TEXT, Shape, choice, record, scalar, short_or_long
from modelcheck.tables.sources.source import Source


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


PATH = scalar(_path, TEXT.schema)
_KEYS = {
    "path": PATH.about("A file, a folder, a glob or an s3:// address."),
    "reader": choice(["polars", "pandas"]).about("The library that reads the file."),
    "separator": Shape(_separator, {"type": "string"}).about("One character, or tab."),
    "decimal": choice([".", ","]).about("The decimal mark."),
    "encoding": scalar(_encoding, TEXT.schema).about("The text encoding. Default: UTF-8."),
    "sheet": TEXT.about("The sheet of an Excel workbook."),
    "url": TEXT.about("A database's address. ${NAME} is read from the environment."),
    "query": TEXT.about("The SQL query that gives the table."),
    "engine": choice(["spark"]).about("Where the work runs."),
    "table": TEXT.about("A table in Spark's catalogue."),
}
_ELSEWHERE = [{"url", "query"}, {"engine", "path"}, {"engine", "table"}]


def _one_place(keys: dict[str, Any]) -> dict[str, Any]:
    is_file = "path" in keys and not keys.keys() & {"url", "query", "engine", "table"}
    if not is_file and set(keys) not in _ELSEWHERE:
        raise ModelcheckError(
            f"{{{', '.join(keys)}}} is not a source. Give {{path}} with any of reader, separator, "
            "decimal, encoding and sheet; {url, query}; {engine, path}; or {engine, table}."
        )
    return keys


_WRITTEN = short_or_long(
    PATH.then(lambda path: {"path": path}), record(_KEYS).then(_one_place), "entries"
)


def _is_frame(node: Node) -> bool:
    """Whether Python gave the table itself. A dict of arrays is one; a dict of texts is not."""
    if node.line is not None or node.text is not None:
        return False
    entries = node.entries if isinstance(node.value, Mapping) else None
    return not entries or any(child.text is None for child in entries.values())


def _read(node: Node) -> Source:
    if _is_frame(node):
        return Source(frame=node.value)
    return Source(base=node.base, **_WRITTEN.read(node))


SOURCE = Shape(_read, _WRITTEN.schema)
