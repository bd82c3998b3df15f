"""With no `allow_` option, spoiling a target, prediction or score never opens a closed gate."""

import os
from random import Random

import polars as pl
import pytest
from catalogue import KINDS
from scenarios import MODEL_COLUMNS, scenario

SEEDS = int(os.environ.get("LAW_SEEDS", "4"))
WORDS = ["NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL", "None", "<NA>", "\\N", "-"]
# In a ranking, an empty cell means that the item was not retrieved or not judged.
OF_MODELS = [
    kind
    for kind in KINDS
    if "item" not in kind.columns and kind.table().select(MODEL_COLUMNS).width
]


def barely_missed(case):
    """Rules whose worst slice lies exactly on a strict limit, so the least gain would pass."""
    rules = []
    for metric, report in zip(case.metrics, case.run(case.plain_rules()), strict=True):
        judged = [result for result in report.results if result.status != "skipped"]
        margins = [
            result.value - (result.compared_to or 0)
            for result in judged
            if result.value is not None
        ]
        if not margins:
            continue
        operator, number = ("<", max(margins)) if case.is_loss(metric) else (">", min(margins))
        if "ape" in metric and abs(number) > 1:  # it would be refused as a slip for a percentage
            continue
        limit = f"{case.anchor} {number:+.17f}" if case.anchor else f"{number:.17f}"
        rules.append(case.rule(metric, f"{operator} {limit}"))
    return rules


def spoiled(case, random):
    """The case with some cells of one column of one table spoiled, and what was done."""
    role = random.choice(list(case.tables))
    table = case.tables[role]
    column = table[random.choice(table.select(MODEL_COLUMNS).columns)]
    rows = random.choice(
        [
            pl.col("id") == random.randrange(len(table)),
            pl.col("id") % 40 == random.randrange(40),
            pl.col("group") == "west",
            pl.col("at").dt.week() == random.choice(table["at"].dt.week()),
            pl.col(column.name) == pl.col(column.name).get(random.randrange(len(table))),
        ]
    )
    # In a text answer, a word is an answer like any other.
    takes_words = case.kind.name != "text" and column.dtype != pl.List
    word = random.choice(WORDS) if takes_words and random.random() < 0.6 else None
    if column.dtype.is_float() and random.random() < 0.2:
        word = "inf"
    cells = column.cast(pl.String) if word else column
    table = table.with_columns(pl.when(rows).then(pl.lit(word)).otherwise(cells).alias(column.name))
    return case.with_tables(**{role: table}), f"{word} in {role}'s {column.name} where {rows}"


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("kind", OF_MODELS, ids=lambda kind: kind.name)
def test_spoiling_never_opens_a_closed_gate(kind, seed, tmp_path):
    case, random = scenario(kind, seed, tmp_path), Random(seed)
    rules = barely_missed(case) or case.plain_rules()
    before = case.run(rules)
    assert before
    assert not any(report.error for report in before)
    for _ in range(3):
        worse, how = spoiled(case, random)
        for rule, was, now in zip(rules, before, worse.run(rules), strict=False):
            assert was.passed or not now.passed, f"{rule}, {case.format}: {how}"
