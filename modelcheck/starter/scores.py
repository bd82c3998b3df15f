"""Which label a score belongs to, and the `derive` that mends one that belongs to another."""

from collections.abc import Sequence

import polars as pl

from modelcheck.errors import ModelcheckError, some
from modelcheck.starter.columns import Column, class_of
from modelcheck.starter.evidence import BEYOND_CHANCE, above_cutoff, is_confidence, lean
from modelcheck.starter.guesses import Guesses
from modelcheck.tables.expressions import parse_condition, quoted


def class_scores(labels: Column, columns: Sequence[Column]) -> dict[str, Column]:
    """A column for each label, named alike but for the label: `cat` and `dog`, `p_0` and `p_1`."""
    numbers = {column.name.casefold(): column for column in columns if column.is_probability}
    first = next(iter(labels.labels)).casefold()
    for name in numbers:
        before, held, after = name.rpartition(first)
        names = {label: f"{before}{label.casefold()}{after}" for label in labels.labels}
        if held and set(names.values()) <= numbers.keys():
            return {label: numbers[names[label]] for label in sorted(names)}
    return {}


def settle_two_classes(found: Guesses) -> None:
    """Choose the positive label, and make sure that the score is that label's."""
    score, prediction = found.roles.get("score"), found.roles.get("prediction")
    is_guessed = "score" in found.why and found.positive is None
    of_predicted = bool(score and prediction and _is_of_predicted_label(score, prediction, found))
    if found.positive is None and not found.target.is_zero_one:
        _find_positive(found, None if of_predicted else score)
    positive = class_of(found.positive or "1")
    for label, column in found.class_scores.items():
        if class_of(label) == positive:  # With two classes, the positive one's column says it all.
            found.roles["score"] = column
            found.why["score"] = "named after the positive label; change the two together"
    if score is None:
        return
    if prediction and of_predicted:
        _turn_round(found, score, prediction, positive)
    elif prediction and above_cutoff(score.values, prediction) not in (None, positive):
        flip = 1 if score.is_probability else 0
        why = f"{score.shown} is low where {prediction.shown} is positive"
        _derive(found, f"{flip} - {_in_sql(score)}", flip - score.values, why)
    elif is_guessed and lean(score.values, found.target, positive) < -BEYOND_CHANCE:
        raise ModelcheckError(
            f"{score.shown} is lower where {found.target.shown} is {some([positive])}. If it is "
            "the other label's score, name that label with --positive. To take it as it is, "
            "give --column score=NAME."
        )
    elif prediction and prediction.distinct == 2 and not above_cutoff(score.values, prediction):
        found.doubts.append(
            f"No cutoff on {score.shown} gives {prediction.shown}. Make sure that it is the "
            "model's score for the positive label."
        )
    elif not prediction and len(score.present) >= 30 and is_confidence(score):
        found.doubts.append(
            f"{score.shown} is never below 0.5. If it is the score of whichever label was "
            "predicted, name that label's column with --column prediction=NAME."
        )


def _find_positive(found: Guesses, score: Column | None) -> None:
    labels = list(found.target.labels)
    found.positive, found.why["positive"] = labels[-1], "it is the rarer label"
    if score and len(labels) == 2:
        # The model's own labels say what its score means, however bad the model is.
        prediction = found.roles.get("prediction")
        witness = prediction if prediction and len(prediction.classes) == 2 else found.target
        found.positive = max(labels, key=lambda label: lean(score.values, witness, label))
        found.why["positive"] = f"{score.shown} is higher for it"


def _turned(score: Column, prediction: Column, positive: str) -> pl.Series:
    return score.values.zip_with(prediction.row_classes == positive, 1 - score.values)


def _is_of_predicted_label(score: Column, prediction: Column, found: Guesses) -> bool:
    """No cutoff on such a score gives the predictions, until it is turned round."""
    if not score.is_probability or above_cutoff(score.values, prediction) is not None:
        return False
    if len(prediction.classes) == 1:
        return is_confidence(score) and class_of(found.positive or "1") not in prediction.classes
    label = min(prediction.classes)
    return (
        is_confidence(score) or above_cutoff(_turned(score, prediction, label), prediction) == label
    )


def _turn_round(found: Guesses, score: Column, prediction: Column, positive: str) -> None:
    spelt = {class_of(label): label for label in (*found.target.labels, *prediction.labels)}
    if positive not in spelt or len(spelt) != 2:
        raise ModelcheckError(
            f"{score.shown} is the score of the predicted label, so the positive one must be "
            f"one of two. The labels are {some(spelt.values())}. Name it with --positive."
        )
    (negative,) = spelt.keys() - {positive}

    def is_label(label: str) -> str:
        text = spelt[label].replace("'", "''")
        return f"{_in_sql(prediction)} = " + (label if prediction.is_number else f"'{text}'")

    # With no ELSE, a row that has no prediction has no score.
    text = (
        f"CASE WHEN {is_label(positive)} THEN {_in_sql(score)} "
        f"WHEN {is_label(negative)} THEN 1 - {_in_sql(score)} END"
    )
    why = f"{score.shown} is the score of whichever label was predicted"
    _derive(found, text, _turned(score, prediction, positive), why)


def _derive(found: Guesses, text: str, values: pl.Series, why: str) -> None:
    name = "positive_score"
    while any(column.name.casefold() == name for column in found.columns):
        name += "_"
    found.derive[name], found.why[name] = text, why
    found.roles["score"] = Column(name, "number", values, values)
    found.why["score"] = "derived above"


def _in_sql(column: Column) -> str:
    """The column's name, in quotes unless SQL reads it rightly without."""
    try:
        needs = parse_condition(f"1 - {column.name} = 0 AND {column.name} = 1").needs
    except ModelcheckError:
        return quoted(column.name)
    is_plain = column.name.isidentifier() and {need.name for need in needs} == {column.name}
    return column.name if is_plain else quoted(column.name)
