"""Pictures of the columns that the rules read. Two more passes over a table serve them all."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from operator import add
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from modelcheck.drawing.subjects import Errors, Scores, Shift
from modelcheck.measure import MeasuredRule
from modelcheck.pictures import Categories, Drift, Picture
from modelcheck.read import LoadedTable
from modelcheck.rows import Batch, Input, Subset, batches_of
from modelcheck.rules.suite import Rule
from modelcheck.tallies import Binding, Histograms

MOST_LABELS = 4  # that get curves
MOST_CUTOFFS = 3
MOST_CATEGORIES = 12
Subject = Scores | Errors | Shift


class Use(NamedTuple):
    """What one rule reads of one model."""

    rule: Rule
    model: str
    table: LoadedTable
    binding: Binding
    rows: float


def pictures(rules: Sequence[MeasuredRule]) -> list[Picture]:
    """A picture has the rows of the widest rule that reads its columns."""
    uses = sorted((use for bound in rules for use in _uses(bound)), key=lambda use: -use.rows)
    subjects: list[tuple[Use, Subject]] = [*_scores(uses), *_errors(uses)]
    drawn: list[Picture | None] = []
    for measured in rules:
        bound, use = measured.bound, next(_uses(measured), None)
        if not (use and bound.fits and bound.fits[0].by_slice):
            continue
        reference, column = bound.fits[0].by_slice, dict(use.binding.inputs)["column"]
        details = measured.measurements[bound.own[None]].totals[0].details
        if not isinstance(reference.values, pl.Series):
            subjects.append((use, Shift(use.rule, column, reference.values, reference.of_times)))
        elif isinstance(details, Histograms):
            drawn.append(_categories(use.rule, column, details))
    for table in dict.fromkeys(use.table for use, _ in subjects):
        drawn[:0] = _draw(table, [(use, s) for use, s in subjects if use.table is table])
    return [picture for picture in drawn if picture]


def _uses(measured: MeasuredRule) -> Iterator[Use]:
    survey = measured.survey
    rule = survey.plan.written
    for comparison in () if rule.check.estimated else measured.bound.own.values():
        rows = measured.measurements[comparison].counts.rows.sum()
        models = ("model", "baseline")[: 1 + (rule.check.anchor == "baseline")]
        for model, statistic in zip(models, comparison.statistics, strict=False):
            yield Use(rule, model, survey.data.table, statistic.aggregation.binding, rows)


def _draw(table: LoadedTable, subjects: Sequence[tuple[Use, Subject]]) -> list[Picture | None]:
    subsets = {}
    for number, (use, subject) in enumerate(subjects):
        like = use.binding.subset
        inputs = tuple(dict.fromkeys(filter(None, [*subject.inputs, like.weight])))
        subsets[number] = Subset(
            like.slices, inputs, like.labels, weight=like.weight, row_by_row=True
        )

    def visit(jobs: Sequence[Callable[[Batch], Iterable[tuple[Hashable, Any]]]]) -> list[Any]:
        def look(item: tuple[int, Batch]) -> list[tuple[tuple[int, Hashable], Any]]:
            with np.errstate(all="ignore"):
                return [((item[0], key), value) for key, value in jobs[item[0]](item[1])]

        totals: list[dict[Hashable, Any]] = [{} for _ in jobs]
        for (number, key), value in batches_of(table.parts, subsets).total(look, add).items():
            totals[number][key] = value
        return totals

    sketches = visit([subject.sketch for _, subject in subjects])
    binned = [(s, s.edges(sketch)) for (_, s), sketch in zip(subjects, sketches, strict=True)]
    counts = visit([partial(subject.count, edges) for subject, edges in binned])
    with np.errstate(all="ignore"):
        return [s.draw(edges, sums) for (s, edges), sums in zip(binned, counts, strict=True)]


def _alike(uses: Sequence[Use]) -> list[Use]:
    """Those that have the table, the target and the labels of the first."""

    def of(use: Use) -> object:
        return use.table, use.binding.subset.target, use.binding.subset.labels

    return [use for use in uses if of(use) == of(uses[0])]


def _scores(uses: Sequence[Use]) -> Iterator[tuple[Use, Scores]]:
    """Curves for the positive label, or with more classes, first for those that rules name."""
    by_label: dict[int, list[tuple[Use, Input]]] = {}
    uses = _alike([use for use in uses if any(_scored_labels(use))])
    for use in uses:
        for label, score in _scored_labels(use):
            by_label.setdefault(label, []).append((use, score))
    named = {use.binding.labels[0] for use in uses if len(use.binding.labels) == 1}
    for label in sorted(by_label, key=lambda label: label not in named)[:MOST_LABELS]:
        widest, _ = by_label[label][0]
        models: dict[str, Input] = {}
        cutoffs: dict[str, list[Input]] = {}
        for use, score in by_label[label]:
            plain = models.setdefault(use.model, Input(score.need, position=score.position))
            marked = cutoffs.setdefault(use.model, [])
            is_new = score.cutoff is not None and score not in marked and score.need == plain.need
            if is_new and len(marked) < MOST_CUTOFFS:
                marked.append(score)
        subset = widest.binding.subset
        if subset.target and subset.labels and "model" in models:
            name = subset.labels.names[label]
            yield widest, Scores(widest.rule, subset.target, label, name, models, cutoffs)


def _scored_labels(use: Use) -> Iterator[tuple[int, Input]]:
    """Each label whose score the use reads, with that score or the prediction made from it."""
    binding, prediction = use.binding, dict(use.binding.inputs).get("prediction")
    target, labels = binding.subset.target, binding.subset.labels
    if not (labels and target and target.kind == "label"):
        return
    if prediction and prediction.cutoff is not None and labels.positive is not None:
        yield labels.positive, prediction
    scores = binding.scores or (prediction.others if prediction else ())
    for label, score in enumerate(scores[: len(labels.names)]):
        if score and (len(labels.names) > 2 or labels.positive in (None, label)):
            yield label, score


def _errors(uses: Sequence[Use]) -> Iterator[tuple[Use, Errors]]:
    subsets = ((use, use.binding.subset) for use in uses)
    uses = _alike(
        [use for use, s in subsets if s.predictions and s.predictions[0].kind == "number"]
    )
    models: dict[str, Input] = {}
    for use in uses:
        models.setdefault(use.model, dict(use.binding.inputs)["prediction"])
    for use in uses[:1]:
        yield use, Errors(use.rule, dict(use.binding.inputs)["target"], models)


def _categories(rule: Rule, column: Input, histograms: Histograms) -> Drift:
    """The values of a text column that moved most, from the counts that the rule has made."""
    tables = {"current": histograms.current, "reference": histograms.reference}
    current, theirs = (
        counts.group_by(pl.col("bin").cast(pl.String))
        .agg(pl.col("rows").sum().alias(name))
        .with_columns(pl.col(name) / pl.col(name).sum())
        for name, counts in tables.items()
    )
    both = current.join(theirs, "bin", "full", nulls_equal=True, coalesce=True).fill_null(0)
    missing = {name: float(both.filter(pl.col("bin").is_null())[name].sum()) for name in tables}
    moved = (pl.col("current") - pl.col("reference")).abs()
    most = both.drop_nulls().sort(-moved, "bin").head(MOST_CATEGORIES)
    shares = {name: most[name].to_list() for name in tables}
    return Drift(rule, column.need.name, Categories(most["bin"].to_list(), shares), missing)
