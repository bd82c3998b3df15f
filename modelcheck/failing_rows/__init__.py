"""The rows that break a rule on the data: the first five for a report, and all on request."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import or_

import numpy as np
import polars as pl

from modelcheck.cache import Cache
from modelcheck.errors import ModelcheckError
from modelcheck.failing_rows.search import ROW, Search, search, searches
from modelcheck.measure import BoundRule
from modelcheck.read import LoadedTable, read
from modelcheck.results import RowSample, RuleReport
from modelcheck.rows import Part
from modelcheck.stages import survey_and_bind
from modelcheck.tables.cells.text import as_text, is_plain, is_text
from modelcheck.tables.header import folded
from modelcheck.tables.table import Need

SAMPLE_ROWS = 5
RULES_COLUMN = "modelcheck_rules"
Judged = tuple[RuleReport, Sequence[BoundRule]]  # with each of its plans that has no error


def with_samples(rules: Sequence[Judged]) -> list[RuleReport]:
    """The reports, each with its first rows at fault. They show the cells that the rule tested."""
    reports = [report for report, _ in rules]
    by_table: dict[LoadedTable, dict[int, list[Search]]] = {}
    for number, (report, plans) in enumerate(rules):
        for wanted in searches(report, plans)[:SAMPLE_ROWS]:
            by_table.setdefault(wanted.bound.survey.data.table, {}).setdefault(number, []).append(
                wanted
            )
    for table, by_rule in by_table.items():
        for number, sample in _samples(table, by_rule).items():
            reports[number] = replace(reports[number], failing_rows=sample)
    return reports


def _samples(table: LoadedTable, by_rule: dict[int, list[Search]]) -> dict[int, RowSample]:
    shown = {
        number: [n for s in by_rule[number] for n in s.bound.plan.shown_needs if table.has(n)]
        for number in by_rule
    }
    every = {need.column: need for needs in shown.values() for need in needs}
    rows: dict[int, list[tuple[str | None, ...]]] = {number: [] for number in by_rule}
    # A row's number means something only if the rows are those of the table, in its order.
    numbered = table.parts.local and not table.request.spans and len(table.table.origins) == 1
    names = {n: [ROW] * numbered + list(dict.fromkeys(x.column for x in shown[n])) for n in shown}
    for frame, masks in search(table, list(by_rule.values()), list(every), most=SAMPLE_ROWS):
        for number, mask in zip(by_rule, masks, strict=True):
            first = frame[np.flatnonzero(mask)[: SAMPLE_ROWS - len(rows[number])]]
            rows[number] += zip(*(_texts(first[name]) for name in names[number]), strict=True)
        if all(len(sample) >= SAMPLE_ROWS for sample in rows.values()):
            break
    return {
        number: RowSample(
            tuple(every[c].name if c in every else c for c in names[number]), tuple(sample)
        )
        for number, sample in rows.items()
        if sample
    }


def all_rows(rules: Sequence[Judged]) -> Iterator[pl.DataFrame]:
    """Each row at fault once, with every column. The table is read again, a part at a time."""
    listing = [
        (report, bound) for report, plans in rules for bound in plans if bound.plan.lists_rows
    ]
    if not listing:
        return
    missed = [pair for pair in listing if searches(pair[0], pair[1:])] or listing[:1]
    first = missed[0][1].survey
    header = [name for name in first.data.table.table.header if name.strip()]
    names = [name for name in header if header.count(name) == 1 and folded(name) != RULES_COLUMN]
    needs = [Need(name, "stored") for name in (*names, *dict(first.plan.suite.derive))]
    cache, plans = Cache(), [bound.plan for _, bound in missed]

    by_name: dict[str, list[Search]] = {}
    for (report, _), again in zip(
        missed, survey_and_bind(read(plans, cache, stored=needs), cache), strict=True
    ):
        if isinstance(again, ModelcheckError):
            raise again
        name = report.rule.name or report.rule.check.text
        name += f" ({again.plan.column})" if report.rule.for_each else ""
        by_name.setdefault(name, []).extend(searches(report, [again]))
        table = again.survey.data.table
    columns = {need.column: need.name for need in needs if table.has(need)}
    schema = _schema(table, list(columns))
    yield pl.DataFrame(schema={**{columns[c]: schema[c] for c in columns}, RULES_COLUMN: pl.String})
    for frame, masks in search(table, list(by_name.values()), list(columns)):
        broken = [
            pl.when(pl.Series(mask)).then(pl.lit(name))
            for name, mask in zip(by_name, masks, strict=True)
        ]
        cells = (
            frame[c]
            if frame[c].dtype == schema[c]
            else pl.Series(_texts(frame[c]), dtype=schema[c])
            for c in columns
        )
        named = pl.DataFrame(dict(zip(columns.values(), cells, strict=True)))
        rules_column = pl.concat_str(broken, separator="; ", ignore_nulls=True).alias(RULES_COLUMN)
        yield named.with_columns(rules_column).filter(np.logical_or.reduce(masks))


def _schema(table: LoadedTable, columns: list[str]) -> dict[str, pl.DataType]:
    """A column that the files store in different types becomes text."""

    def types(part: Part) -> Iterator[tuple[str, set[pl.DataType]]]:
        for name in columns:  # A large file's text may have been read as a categorical.
            dtype = part.frame.schema[name]
            yield name, {pl.String() if dtype == pl.Categorical else dtype} - {pl.Null()}

    by_column = table.parts.total(types, or_)
    return {
        name: next(iter(dtypes)) if len(dtypes) == 1 else pl.String()
        for name, dtypes in by_column.items()
    }


def _texts(cells: pl.Series) -> list[str | None]:
    if is_plain(cells.dtype):
        return (cells if is_text(cells.dtype) else as_text(cells)).to_list()
    return [None if cell is None else str(cell) for cell in cells.to_list()]
