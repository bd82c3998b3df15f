"""A first rule file as text, with a comment on each guess."""

import os
from collections.abc import Iterator, Mapping, Sequence
from math import inf
from pathlib import Path
from textwrap import wrap
from typing import Any

import yaml

from modelcheck.errors import counted, some
from modelcheck.starter.columns import Column
from modelcheck.starter.contract import Terms
from modelcheck.starter.guesses import Guesses
from modelcheck.starter.limits import Proposal
from modelcheck.starter.names import named

MOST_SLICES = 50  # a column with more values is not suggested for `by`


def heading(found: Guesses, source: str | dict[str, Any], output: Path | None) -> Iterator[str]:
    """What the file is for, what is in doubt, and its `data`."""
    task = found.task if found.roles else "a table with no model to judge"
    rows = counted(len(found.columns[0].values), "row")
    yield f"# A first rule file, for {task}, from {rows}."
    yield "# Look over each guess, then put the limits that you need in place of today's."
    for doubt in found.doubts:
        yield from wrap(
            doubt,
            100,
            initial_indent="# In doubt: ",
            subsequent_indent="#   ",
            break_on_hyphens=False,
        )
    yield f"data: {_source(source, output)}"


def model_lines(
    found: Guesses, proposals: Sequence[Proposal], allow_missing: str | None
) -> Iterator[str]:
    """The roles, and the rules on the model."""
    for name, text in found.derive.items():
        yield from ("derive:", f"  # A guess: {found.why[name]}.", f"  {name}: {_scalar(text)}")
    yield from _column_lines(found)
    if labels := found.labels:
        words = some(found.target.missing_words)
        yield f"labels: {_flow(labels)}  # a guess: {words} is a missing target, and no label"
    yield from _positive_lines(found)
    if allow_missing:
        lacking = len(found.target.values) - min(proposal.rows for proposal in proposals)
        yield f"allow_missing: {allow_missing}  # a value is missing in {counted(lacking, 'row')}"
    yield "rules:"
    yield from _rule_lines(proposals)
    yield from _suggestions(found, proposals)


def contract_lines(found: Guesses, contract: Mapping[str, Terms]) -> Iterator[str]:
    """The contract, and a rule to try where each row holds its own grade."""
    yield "contract:  # what these rows show; delete what need not hold for the next ones"
    for name, terms in contract.items():
        remark = f"  # {'; '.join(terms.remarks)}" if terms.remarks else ""
        yield f"  {_scalar(name)}: {_flow(terms.keys)}{remark}"
    yield "# extra_columns: warn  # to hear of a new column"
    grades = [c for c in named(found.columns, "grade") if c.is_zero_one or c.is_probability]
    if not found.roles and grades and grades[0].is_number and grades[0].name.isidentifier():
        mean = float(grades[0].present.sum()) / len(grades[0].present)
        yield f"# rules:  # if {grades[0].shown} grades a model's answers"
        yield f"#   - mean({grades[0].name}) >= {int(97 * mean) / 100:g}  # today {mean:.4g}"


def _column_lines(found: Guesses) -> Iterator[str]:
    yield "columns:"
    for role, name in found.names.items():
        remark = f"  # a guess: {found.why[role]}" if role in found.why else ""
        if isinstance(name, str):
            yield f"  {role}: {_scalar(name)}{remark}"
        else:
            yield f"  {role}:{remark}"
            yield from (
                f"    {_scalar(label)}: {_scalar(column)}" for label, column in name.items()
            )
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


def _source(source: str | dict[str, Any], output: Path | None) -> str:
    if isinstance(source, str):
        return _scalar(_seen_from(output, source))
    if "path" in source:
        source = source | {"path": _seen_from(output, source["path"])}
    return _flow(source)


def _flow(value: object) -> str:
    """A list or a mapping as YAML on one line."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    style = '"' if isinstance(value, str) and not value.isprintable() else None
    # Inside brackets a comma needs quotes too, so the item is written inside them.
    dumped: str = yaml.safe_dump(
        [value], default_style=style, default_flow_style=True, allow_unicode=True, width=inf
    )
    return dumped.strip()[1:-1]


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
