"""Which column holds the truth. A wrong one gives a gate that checks nothing, so none is forced."""

from collections.abc import Sequence

from modelcheck.starter.columns import Column
from modelcheck.starter.evidence import (
    BEYOND_CHANCE,
    agree,
    is_confidence,
    is_cut_from,
    is_top_of,
    lean,
    predicts,
)
from modelcheck.starter.guesses import MOST_NUMBERED_CLASSES, Guesses, cannot_tell
from modelcheck.starter.names import (
    ABOUT_ANOTHER,
    OF_A_MODEL,
    OUTCOMES,
    SURE_PREDICTION,
    SURE_TARGET,
    named,
)
from modelcheck.starter.scores import class_scores


def find_answers(found: Guesses) -> None:
    """Settle a target and a prediction that are free text, or lists of labels."""
    words = [column for column in found.unused if column.kind in ("key", "list")]
    outputs = named([c for c in words if not c.has(SURE_TARGET)], "model's answer")
    prediction = found.roles.get("prediction") or (outputs[0] if len(outputs) == 1 else None)
    if prediction is None or prediction.kind not in ("key", "list"):
        return
    others = [c for c in found.unused if c is not prediction and not c.has(OF_A_MODEL)]
    targets = named([c for c in others if not c.has_fractions], "right answer")
    if prediction.kind == "list":
        targets = [c for c in targets if c.kind == "list"] or [
            c for c in others if c.kind == "list"
        ]
    target = found.roles.get("target") or (targets[0] if len(targets) == 1 else None)
    if target is None or (prediction.kind == "list" and target.kind != "list"):
        return
    if prediction.kind == "list":
        found.settled_task = "several labels a row"
    elif target.kind == "list" or _are_free_text(target, prediction):
        found.settled_task = "text answers"
    elif not predicts(prediction, target):
        return
    found.take("target", [target], "from its name")
    found.take("prediction", [prediction], "from its name")


def _are_free_text(target: Column, prediction: Column) -> bool:
    if target.is_number:  # Beside y_true, a word among the numbers of y_pred is a bad cell.
        return not prediction.has(SURE_PREDICTION) and not predicts(prediction, target)
    few_repeat = target.distinct > 2 and 2 * target.distinct > len(target.present)
    own_words = prediction.distinct > max(2 * target.distinct, MOST_NUMBERED_CLASSES)
    return target.kind == "key" and (few_repeat or own_words or not target.labels)


def find_target(found: Guesses) -> None:
    """Settle the target, ask, or leave a table that has none without one."""
    if "target" in found.roles:
        return
    _find_label_of_the_model(found)
    possible = [c for c in found.unused if (c.is_number or c.labels) and not c.has(ABOUT_ANOTHER)]
    possible = [c for c in possible if not c.has(OF_A_MODEL) or c.has({"true", "actual"})]
    by_name = named(possible, "target") or [c for c in possible if "target" in c.name.lower()]
    if found.take("target", by_name, "from its name"):
        return
    if not by_name and (empty := named([c for c in found.columns if not c.distinct], "target")):
        found.doubts.append(f"{empty[0].shown} holds no values, so no model can be judged yet.")
        return
    rest = [column for column in found.unused if column not in by_name]
    outputs = [found.roles[role] for role in ("prediction", "score") if role in found.roles]
    outputs += named(rest, "prediction") + named([c for c in rest if c.is_number], "score")
    candidates = [c for c in by_name or possible if any(_fits(c, output) for output in outputs)]
    namesakes = [c for c in candidates if any(set(c.words) < set(it.words) for it in outputs)]
    if found.take("target", namesakes, "the model's output is named after it"):
        return
    likely = candidates if by_name else _likely(candidates, outputs, found)
    if likely and found.take("target", likely, f"its values go with {outputs[0].shown}"):
        if not by_name:
            found.doubts.append(
                f"No name says that {likely[0].shown} is the truth. If it is one of the model's "
                "inputs, these rules check nothing."
            )
    elif outputs and (by_name or likely or found.roles.keys() - found.why.keys()):
        raise cannot_tell("the target", likely or by_name or possible, "--column target=NAME")
    elif not _find_pair(found) and outputs:
        example = f", such as {candidates[0].shown}" if candidates else ""
        found.doubts.append(
            f"{outputs[0].shown} looks like a model's output, but no column looks like its "
            f"target. If there is one{example}, run init again with --column target=NAME."
        )


def _find_label_of_the_model(found: Guesses) -> None:
    """A column named `label` is as often the model's as the truth. Its scores tell which."""
    labelled = [column for column in found.unused if column.labels]
    if "prediction" in found.roles or named(labelled, "prediction"):
        return
    numbers = [column for column in found.unused if column.has_fractions]
    by_name = named(numbers, "score") or named(numbers, "prediction")
    scores = [found.roles["score"]] if "score" in found.roles else by_name
    for column in named([c for c in labelled if not c.has(SURE_TARGET)], "target"):
        both_common = len(column.labels) == 2 and min(column.labels.values()) >= 10
        if cut := [score for score in scores if is_cut_from(column, score)]:
            why = f"a cutoff on {cut[0].shown} gives it exactly"
        elif is_top_of(column, class_scores(column, found.unused)):
            why = "it is always the label that scores highest"
        elif both_common and (sure := list(filter(is_confidence, scores))):
            why = f"{sure[0].shown} is never below 0.5, as is the score of a predicted label"
        else:
            continue
        if found.take("prediction", [column], why):
            found.doubts.append(f"{column.shown} is taken for the model's own label, since {why}.")


def _fits(column: Column, output: Column) -> bool:
    is_score = output.has_fractions or (output.is_number and output.distinct > 2)
    if is_score and column.is_binary:
        return column.is_zero_one and column.distinct == 2
    return column.distinct > 1 and predicts(output, column)


def _likely(
    candidates: Sequence[Column], outputs: Sequence[Column], found: Guesses
) -> list[Column]:
    """A model's inputs go with its output too, so a column of 0 and 1 needs more in its favour."""
    if outcomes := [c for c in candidates if any(word.startswith(OUTCOMES) for word in c.words)]:
        return outcomes
    if unmistakable := [column for column in candidates if not column.is_zero_one]:
        return [
            c for c in unmistakable if not c.labels or _goes_with(c, outputs) or not c.is_number
        ]
    inputs = [c for c in found.unused if c.is_number and c not in outputs and not named([c], "id")]
    # PyCaret and its like put their outputs straight after the target.
    before = found.columns[max(min(map(found.columns.index, outputs), default=0) - 1, 0)]
    has_labels = any(output.is_zero_one for output in outputs)
    return [
        column
        for column in candidates
        if not column.has({"is", "has", "flag"})
        and (len(inputs) == 1 or (has_labels and column is before))
        and (len(found.columns) == 2 or _goes_with(column, outputs))
    ]


def _goes_with(column: Column, outputs: Sequence[Column]) -> bool:
    return any(
        agree(column, output)
        if output.classes and output.classes <= column.classes
        else not column.is_binary
        or (output.is_number and lean(output.values, column, "1") > BEYOND_CHANCE)
        for output in outputs
    )


def _find_pair(found: Guesses) -> bool:
    """Two lone columns of the same labels can be held to agree, whichever is the truth."""
    pair = [column for column in found.unused if not named([column], "id")]
    if len(pair) != 2 or any(column.is_number or not column.labels for column in pair):
        return False
    if pair[0].classes != pair[1].classes or not agree(*pair):
        return False
    found.settled_task = "agreement"
    for role, column in zip(("target", "prediction"), pair, strict=True):
        found.take(role, [column], "from their order")
    found.doubts.append(
        f"Nothing says whether {pair[0].shown} or {pair[1].shown} is the truth. These rules are "
        "the same either way. For precision and recall, run init again with --column target=NAME."
    )
    return True
