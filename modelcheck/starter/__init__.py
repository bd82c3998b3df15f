"""`modelcheck init`: a first rule file, which passes today and owns up to each of its guesses.

`roles` finds the task from `names` and checks it against `evidence`, with `targets` and `scores`.
`limits` and `contract` try their proposals with the gate itself, and `writing` makes the text.
"""

from pathlib import Path
from typing import Any

from modelcheck.rules.keys import KEYS
from modelcheck.rules.load import Overrides
from modelcheck.rules.nodes import Node
from modelcheck.rules.options import table_node
from modelcheck.rules.shapes import record
from modelcheck.starter import writing
from modelcheck.starter.columns import read_columns
from modelcheck.starter.contract import propose_contract
from modelcheck.starter.limits import doubts_about, propose
from modelcheck.starter.roles import guess


def starter_file(table: str, options: Overrides, output: Path | None = None) -> str:
    """The text of a rule file for a table. Its `data` is relative to `output`, if that is given."""
    node = table_node(table, "TABLE")
    given = record(KEYS).read(Node({**options, "data": node}, "modelcheck"))
    source = _plain(node) if node.entries else table
    roles = given.get("columns", {})
    columns = read_columns(given["data"], roles.values())
    found = guess(columns, roles, given.get("positive"))
    lines: list[str] = []
    if found.roles:
        keys = {"data": source, "columns": found.names, "positive": found.positive}
        keys |= {"derive": found.derive or None, "labels": found.labels}
        proposals, allow_missing = propose(found, keys)
        found.doubts += doubts_about(proposals)
        lines += writing.model_lines(found, proposals, allow_missing)
    lines += writing.contract_lines(found, propose_contract(columns, source))
    return "\n".join([*writing.heading(found, source, output), *lines, ""])


def _plain(node: Node) -> Any:
    if node.entries is not None:
        return {key: _plain(value) for key, value in node.entries.items()}
    return node.text if node.items is None else list(map(_plain, node.items))
