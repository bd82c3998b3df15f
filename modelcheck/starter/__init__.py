"""`modelcheck init`: a first rule file, which passes today and owns up to each of its guesses."""

import os
from collections.abc import Iterator, Sequence
from math import inf
from pathlib import Path
from typing import Any

import yaml

from modelcheck.errors import counted, some
from modelcheck.rules.keys import KEYS
from modelcheck.rules.load import Overrides
from modelcheck.rules.nodes import Node
from modelcheck.rules.options import table_node
from modelcheck.rules.shapes import record
from modelcheck.starter.columns import Column, read_columns
from modelcheck.starter.guesses import Guesses, guess, named
from modelcheck.starter.limits import Proposal, propose

MOST_SLICES = 50  # a column with more values is not suggested for `by`


def starter_file(table: str, options: Overrides, output: Path | None = None) -> str:
    node = table_node(table, "TABLE")
    given = record(KEYS).read(Node({**options, "data": node}, "modelcheck"))
    source = {key: str(value.text) for key, value in (node.entries or {}).items()} or table
    found = guess(read_columns(given["data"]), given.get("columns", {}), given.get("positive"))
    keys = {"data": source, "columns": _columns(found), "positive": found.positive}
    proposals, allow_missing = propose(found, keys)
    rows = len(found.target.values)
    lines = [
        f"# A first rule file, for {found.task}, from {counted(rows, 'row')}.",
        "# Look over each guess, then put the limits that you need in place of today's.",
        f"data: {_source(source, output)}",
        *_column_lines(found),
        *_positive_lines(found),
    ]
    if allow_missing:
        lacking = rows - min(proposal.rows for proposal in proposals)
        lines.append(
            f"allow_missing: {allow_missing}  # a value is missing in {counted(lacking, 'row')}"
        )
    return "\n".join(
        [*lines, "rules:", *_rule_lines(proposals), *_suggestions(found, proposals), ""]
    )


def _columns(found: Guesses) -> dict[str, Any]:
    by_label = {label: column.name for label, column in found.class_scores.items()}
    names = {role: column.name for role, column in found.roles.items()}
    return names | ({"score": by_label} if by_label and "score" not in names else {})


def _column_lines(found: Guesses) -> Iterator[str]:
    yield "columns:"
    for role, name in _columns(found).items():
        remark = f"  # a guess: {found.why[role]}" if role in found.why else ""
        if isinstance(name, str):
            yield f"  {role}: {_scalar(name)}{remark}"
        else:
            yield f"  {role}:{remark}"
            yield from (f"    {_scalar(label)}: {_scalar(one)}" for label, one in name.items())
    weights = [column for column in named(found.unused, "weight") if column.is_number]
    if weights and "weight" not in found.roles:
        yield f"  # weight: {_scalar(weights[0].name)}  # if these are sampling weights"
    if (time := _time(found)) and "time" not in found.roles:
        yield f"  # time: {_scalar(time.name)}  # for `every` and `last`"


def _positive_lines(found: Guesses) -> Iterator[str]:
    if found.positive is not None:
        line = f"positive: {_scalar(found.positive)}"
        if why := found.why.get("positive"):
            yield f"# Make sure of the positive label, one of {some(found.target.labels)}:"
            yield "# with the other one, precision and recall measure something else."
            line += f"  # a guess: {why}"
        yield line
    elif found.task == "two classes":
        yield "# The positive label is 1 (also written true or yes)."
    if found.task == "two classes" and "prediction" not in found.roles:
        yield "# cutoff: 0.5  # with your own cutoff here, precision and recall can be checked too"


def _rule_lines(proposals: Sequence[Proposal]) -> Iterator[str]:
    width = max(len(proposal.check) for proposal in proposals)
    for proposal in proposals:
        remark = f"today {proposal.today:.4g}"
        if proposal.constant:
            remark += f"; weak: a constant prediction ({proposal.constant}) meets this too"
        yield f"  - {proposal.check:{width}}  # {remark}"


def _suggestions(found: Guesses, proposals: Sequence[Proposal]) -> Iterator[str]:
    check = min(proposals, key=lambda proposal: bool(proposal.constant)).check
    groups = [
        column
        for column in found.unused
        if column.labels and 2 <= column.distinct <= min(MOST_SLICES, len(column.values) / 2)
    ]
    groups.sort(key=lambda column: column.is_number)  # named groups first
    options = [f"by: {_scalar(column.name)}" for column in groups[:3]]
    options += ["every: month"] if _time(found) else []
    if options:
        yield "  # A model can pass as a whole and fail one group. Slices to try:"
    for option in options:
        yield from (f"  # - check: {check}", f"  #   {option}", "  #   skip_below: 30")


def _time(found: Guesses) -> Column | None:
    times = (column for column in found.unused if column.kind == "time")
    return found.roles.get("time") or next(times, None)


def _source(source: str | dict[str, str], output: Path | None) -> str:
    if isinstance(source, str):
        return _scalar(_seen_from(output, source))
    if "path" in source:
        source = source | {"path": _seen_from(output, source["path"])}
    dumped: str = yaml.safe_dump(
        source, default_flow_style=True, sort_keys=False, allow_unicode=True, width=inf
    )
    return dumped.strip()


def _seen_from(output: Path | None, table: str) -> str:
    if output is None or table == "-" or "://" in table or table.startswith(("${", "~")):
        return table
    folder, name = os.path.split(table)
    relative = os.path.relpath(os.path.realpath(folder), output.parent.resolve())
    return Path(relative, name).as_posix()


def _scalar(text: str) -> str:
    """The text as YAML on one line, quoted if any reader could take it for something else."""
    style = None if text.isprintable() else '"'
    dumped: str = yaml.safe_dump(text, default_style=style, allow_unicode=True, width=inf)
    return dumped.removesuffix("...\n").strip()
