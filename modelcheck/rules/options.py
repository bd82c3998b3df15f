"""Options of the command line and of pytest, as keys of a rule file."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from modelcheck.errors import ModelcheckError
from modelcheck.rules.document import parse_yaml
from modelcheck.rules.nodes import Node

TABLES = ("data", "baseline")


def as_keys(given: Mapping[str, Sequence[str]], prefix: str = "--") -> dict[str, Node]:
    """`given` has every value that was typed for each key."""
    nodes = {}
    for key, texts in given.items():
        option = prefix + key
        refuse_repeats(option, texts)
        for text in texts:
            node = table_node(text, option) if key in TABLES else Node(text, option)
            nodes[key] = Node({"data": node}, option) if key == "baseline" else node
    return nodes


def refuse_repeats(option: str, values: Sequence[object]) -> None:
    """Were the last value to win, the others would be dropped in silence."""
    if len(set(values)) > 1:
        is_table = option.endswith(TABLES)
        remedy = "For a table in several files, give a folder or a glob." if is_table else ""
        raise ModelcheckError(f"{option} is given more than once. Keep one. {remedy}".strip())


def table_node(text: str, option: str) -> Node:
    """A path, or a source's long form, such as `{path: book.xlsx, sheet: Scores}`."""
    is_long = text.startswith("{") and text.endswith("}")
    if is_long and not os.path.exists(text):  # noqa: PTH110, never raises
        return parse_yaml(os.fsencode(text), Path(option))
    return Node(text, option)
