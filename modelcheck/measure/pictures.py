"""Pictures of the columns that the rules read. Two more passes over the table serve them all."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from operator import add
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from modelcheck.measure.batch import Batch, Input, Sample
from modelcheck.measure.drift import Comparison, bin_counts
from modelcheck.measure.influence import Question
from modelcheck.measure.labels import Labels
from modelcheck.measure.passes import Passes
from modelcheck.measure.study import Study
from modelcheck.measure.subjects import Errors, Scores, Shift
from modelcheck.pictures import Categories, Drift, Picture
from modelcheck.rules.suite import Rule

MOST_LABELS = 4  # that get curves
MOST_CUTOFFS = 3
MOST_CATEGORIES = 12
Subject = Scores | Errors | Shift


class Use(NamedTuple):
    """What one rule reads of one model."""

    rule: Rule
    model: str
    study: Study
    sample: Sample


def pictures(
    asked: Iterable[tuple[Rule, Question]], passes: Passes, labels: Labels | None
) -> list[Picture]:
    """A picture has the rows of the widest rule that reads its columns."""
    uses = [
        Use(rule, model, measure.study, passes.samples[measure.study.sample])
        for rule, question in asked
        for model, measure in zip(("model", "baseline"), question.measures, strict=False)
        if model == "model" or rule.check.anchor == "baseline"
    ]
    uses.sort(key=lambda use: -passes.censuses[use.study.sample].rows.sum())
    subjects: list[tuple[Sample, Subject]] = [*_scores(uses, labels), *_errors(uses)]
    drawn: list[Picture | None] = []
    for use in uses:
        if use.model == "model" and (reference := passes.references.get(use.study)):
            column = dict(use.study.inputs)["column"]
            if isinstance(reference.values, pl.Series):
                drawn.append(_categories(use.rule, column, passes.comparisons[use.study]))
            else:
                shift = Shift(use.rule, column, reference.values, reference.of_times)
                subjects.append((use.sample, shift))
    return [picture for picture in [*_draw(subjects, passes), *drawn] if picture]


def _draw(subjects: Sequence[tuple[Sample, Subject]], passes: Passes) -> list[Picture | None]:
    samples = {
        number: Sample(
            like.scope,
            tuple(dict.fromkeys(filter(None, [*subject.inputs, like.weight]))),
            weight=like.weight,
            row_by_row=True,
        )
        for number, (like, subject) in enumerate(subjects)
    }

    def visit(jobs: Sequence[Callable[[Batch], Iterable[tuple[Hashable, Any]]]]) -> list[Any]:
        def look(item: tuple[int, Batch]) -> list[tuple[tuple[int, Hashable], Any]]:
            with np.errstate(all="ignore"):
                return [((item[0], key), value) for key, value in jobs[item[0]](item[1])]

        found: list[dict[Hashable, Any]] = [{} for _ in jobs]
        for (number, key), value in (passes.cut(samples).total(look, add) if jobs else {}).items():
            found[number][key] = value
        return found

    each = [subject for _, subject in subjects]
    sketches = visit([subject.sketch for subject in each])
    edges = [subject.edges(own) for subject, own in zip(each, sketches, strict=True)]
    counts = visit([partial(subject.count, own) for subject, own in zip(each, edges, strict=True)])
    with np.errstate(all="ignore"):
        return [subject.draw(*own) for subject, *own in zip(each, edges, counts, strict=True)]


def _scores(uses: Sequence[Use], labels: Labels | None) -> Iterator[tuple[Sample, Scores]]:
    """Curves for the positive label, or with more classes, first for those that rules name."""
    if not labels:
        return
    found: dict[int, list[tuple[Use, Input]]] = {}
    for use in uses:
        prediction = dict(use.study.inputs).get("prediction")
        if prediction and prediction.cutoff is not None and labels.positive is not None:
            found.setdefault(labels.positive, []).append((use, prediction))
        for label, score in enumerate(use.study.scores[: len(labels.names)]):
            if score and (len(labels.names) > 2 or labels.positive in (None, label)):
                found.setdefault(label, []).append((use, score))
    named = {use.study.labels[0] for use in uses if len(use.study.labels) == 1}
    for label in sorted(found, key=lambda label: label not in named)[:MOST_LABELS]:
        widest, _ = found[label][0]
        models: dict[str, Input] = {}
        cutoffs: dict[str, list[Input]] = {}
        for use, one in found[label]:
            models.setdefault(use.model, Input(one.need))
            marked = cutoffs.setdefault(use.model, [])
            if one.cutoff is not None and one not in marked and len(marked) < MOST_CUTOFFS:
                marked.append(one)
        if (target := widest.sample.target) and "model" in models:
            name = labels.names[label]
            yield widest.sample, Scores(widest.rule, target, label, name, models, cutoffs)


def _errors(uses: Sequence[Use]) -> Iterator[tuple[Sample, Errors]]:
    found = [
        (use, inputs["target"], inputs["prediction"])
        for use in uses
        if {"target", "prediction"} <= (inputs := dict(use.study.inputs)).keys()
        and inputs["target"].reading == "number"
    ]
    models: dict[str, Input] = {}
    for use, _, prediction in found:
        models.setdefault(use.model, prediction)
    for use, target, _ in found[:1]:
        yield use.sample, Errors(use.rule, target, models)


def _categories(rule: Rule, column: Input, comparison: Comparison) -> Drift:
    """The values of a text column that moved most, from the counts that the rule has made."""
    reference = comparison.reference
    tables = {
        "current": comparison.current,
        "reference": bin_counts(reference.slices, reference.values, reference.cuts),
    }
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
