"""The kinds of input that a metric can declare, and how each is read from a part."""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any, Literal, NamedTuple

import numpy as np
import polars as pl

from modelcheck.arrays import Array
from modelcheck.errors import ModelcheckError
from modelcheck.rows.confusion import LabelSets
from modelcheck.rows.labels import MISSING, Labels
from modelcheck.rows.part import Part, fingerprints, paired
from modelcheck.tables.cells.lists import as_answers
from modelcheck.tables.cells.text import is_empty, is_missing, is_text
from modelcheck.tables.table import Need, found_in

InputKind = Literal[
    "number",  # Float64
    "time",  # Float64, in microseconds since 1970
    "weight",  # Float64, never negative
    "score",  # Float64, with a column for each label if the metric reads labels
    "relevance",  # Float64, with NaN where the item was not judged
    "rank score",  # Float64, with NaN where the item was not retrieved
    "label",  # codes; a prediction may be made from scores by a cutoff
    "label set",  # LabelSets
    "condition",  # booleans
    "presence",  # booleans: whether the row has a value
    "key",  # a polars Series of the values as they are
    "fingerprint",  # 64 bits that stand for the value, or for those of several columns
    "text",  # a polars Series of the cells as text
    "texts",  # a polars Series of lists of texts; a plain cell is a list of one
    # The survey makes each of these one of the above, by what the column holds.
    "label or number",
    "number or time",
    "number or text",
    "number or category",
]


class Input(NamedTuple):
    """One array of a batch."""

    need: Need
    kind: InputKind = "number"
    optional: bool = False  # a row without it is still used
    cutoff: float | None = None  # a label is positive where this score is at least the cutoff
    position: int | None = None  # in a matrix
    missing_words: frozenset[str] = frozenset()  # texts that stand for no value
    as_float32: bool = False  # the data or the reference stores it so, and both are rounded to that
    # For a fingerprint, its further columns. For a label or a set of them, each label's score.
    # For a contract's presence, the condition that marks the rows that break `missing`.
    others: tuple["Input", ...] = ()
    target: Need | None = None  # the label that loses a tie for the top score


class InputValues(NamedTuple):
    """An input in one part. The masks are None where no row is at fault."""

    values: Any
    missing: Array | None = None
    infinite: Array | None = None
    words: Mapping[str, Array] = {}  # the rows that hold each word for a missing value


def read(part: Part, labels: Labels | None, input: Input) -> InputValues:
    """The values of one input, for every row of a part."""
    column = _READERS[input.kind](part, labels, input)
    if input.optional:
        column = column._replace(missing=None)
    # An empty cell may mean "not retrieved", but a baseline must not look bad for a lost row.
    if input.need.of_baseline and (has_row := part.flag(found_in("baseline"))) is not None:
        return column._replace(missing=_either(column.missing, ~has_row))
    return column


def _numbers(part: Part, labels: Labels | None, input: Input) -> InputValues:
    stored = _stored_numbers(part, input)
    with np.errstate(over="ignore"):
        numbers = stored.values.astype(np.float32) if input.as_float32 else stored.values
    return stored._replace(values=numbers.astype(float, copy=False))


def _stored_numbers(part: Part, input: Input) -> InputValues:
    numbers = part.numbers(input.need, input.position)
    if part.once(("finite", input.need, input.position), lambda: np.isfinite(numbers).all()):
        return InputValues(numbers)
    return InputValues(numbers, np.isnan(numbers), np.isinf(numbers))


def _weights(part: Part, labels: Labels | None, input: Input) -> InputValues:
    weights = _numbers(part, labels, input)
    if (negative := weights.values[weights.values < 0]).size:
        raise ModelcheckError(
            f"column {input.need.name!r} holds a negative weight, {negative[0]:g}."
        )
    return weights


def _relevance(part: Part, labels: Labels | None, input: Input) -> InputValues:
    return _numbers(part, labels, input)._replace(missing=None)


def _rank_scores(part: Part, labels: Labels | None, input: Input) -> InputValues:
    """An empty cell was not retrieved. A NaN is a calculation that failed, so it is missing."""
    scores = _numbers(part, labels, input)
    if scores.missing is None:
        return scores
    return scores._replace(missing=scores.missing & part[input.need].is_not_null().to_numpy())


def _labels(part: Part, labels: Labels | None, input: Input) -> InputValues:
    assert labels
    if input.others:
        return _top_labels(part, labels, input)
    if input.cutoff is None:
        codes = labels.of(part, input.need)
        return InputValues(codes, codes == MISSING if codes.min(initial=0) == MISSING else None)
    above = _reaching(part, input, input.cutoff)
    return above._replace(values=(above.values if labels.positive else ~above.values).view(np.int8))


def _reaching(part: Part, score: Input, cutoff: float) -> InputValues:
    """The cutoff is compared in the stored type, so that a Float32 0.7 meets 0.7."""
    scores = _stored_numbers(part, score)
    with np.errstate(over="ignore"):
        return scores._replace(values=scores.values >= scores.values.dtype.type(cutoff))


def _top_labels(part: Part, labels: Labels, input: Input) -> InputValues:
    """Of labels that tie for the top score, the target never wins."""
    scores = np.stack([part.numbers(score.need, score.position) for score in input.others])
    # A top score gets 2 points and the target loses 1, so the target wins only if it is alone.
    points = (scores == scores.max(axis=0)).astype(np.int8) * 2
    if input.target:
        target = labels.of(part, input.target)
        points[target, np.arange(len(target))] -= 1
    codes = points.argmax(axis=0).astype(np.min_scalar_type(-len(scores) - 1))
    return InputValues(codes, np.isnan(scores).any(axis=0), np.isinf(scores).any(axis=0))


def _label_sets(part: Part, labels: Labels | None, input: Input) -> InputValues:
    assert labels
    if input.cutoff is not None:
        above, is_nan, infinite, _ = zip(
            *(_reaching(part, score, input.cutoff) for score in input.others), strict=True
        )
        sets = LabelSets.of_matrix(np.stack(above, axis=1))
        return InputValues(sets, reduce(_either, is_nan), reduce(_either, infinite))
    lists, codes = part[input.need], labels.of(part, input.need)
    if input.position is not None and labels.listed:  # a matrix, whose items are its positions
        places, texts = part.factor(input.need)
        codes = np.array(labels.listed).take(texts.cast(pl.Int64).to_numpy()).take(places)
    sizes = lists.list.len().fill_null(0).to_numpy().astype(np.intp)
    missing = lists.is_null().to_numpy().copy()
    if codes.min(initial=0) == MISSING:
        missing[np.arange(len(sizes)).repeat(sizes)[codes == MISSING]] = True
    return InputValues(LabelSets(sizes, codes), missing if missing.any() else None)


def _conditions(part: Part, labels: Labels | None, input: Input) -> InputValues:
    answers = part[input.need]
    filled = answers.fill_null(False) if answers.has_nulls() else answers
    return InputValues(filled.to_numpy(), _nulls(answers))


def _keys(part: Part, labels: Labels | None, input: Input) -> InputValues:
    column = part[input.need]
    missing = is_missing(column, input.missing_words) if input.missing_words else is_empty(column)
    if not missing.any():
        return InputValues(column)
    if not (input.missing_words and is_text(column.dtype)):
        return InputValues(column, missing.to_numpy())
    text = column.cast(pl.String).str.strip_chars()
    held = filter(None, text.filter(missing).unique().to_list())
    words = {word: text.eq_missing(word).to_numpy() for word in held}
    return InputValues(text.set(missing, None), missing.to_numpy(), words=words)


def _presence(part: Part, labels: Labels | None, input: Input) -> InputValues:
    if input.others and not part[input.others[0].need].any():  # a contract has looked already
        return InputValues(np.ones(len(part[input.need]), bool))
    column, missing, _, words = _keys(part, labels, input)
    return InputValues(np.ones(len(column), bool) if missing is None else ~missing, words=words)


def _fingerprints(part: Part, labels: Labels | None, input: Input) -> InputValues:
    keys = _keys(part, labels, input)
    bits, missing = fingerprints(keys.values), keys.missing
    for other in input.others:
        more = _fingerprints(part, labels, other)
        bits = paired(bits, more.values)
        missing = _either(missing, more.missing)
    return keys._replace(values=bits, missing=missing)


def _texts(part: Part, labels: Labels | None, input: Input) -> InputValues:
    column = part[input.need]
    if input.kind == "texts":  # an empty list offers no answer to compare with
        column = as_answers(column)
        return InputValues(column, (column.list.len().fill_null(0) == 0).to_numpy())
    return InputValues(column, _nulls(column))


def _nulls(column: pl.Series) -> Array | None:
    return column.is_null().to_numpy() if column.has_nulls() else None


def _either(first: Array | None, second: Array | None) -> Array | None:
    return second if first is None else first if second is None else first | second


_READERS: Mapping[InputKind, Callable[[Part, Labels | None, Input], InputValues]] = {
    "number": _numbers,
    "time": _numbers,
    "weight": _weights,
    "score": _numbers,
    "relevance": _relevance,
    "rank score": _rank_scores,
    "label": _labels,
    "label set": _label_sets,
    "condition": _conditions,
    "presence": _presence,
    "key": _keys,
    "fingerprint": _fingerprints,
    "text": _texts,
    "texts": _texts,
}
