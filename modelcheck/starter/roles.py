"""The task, and the column for each role, guessed from names and checked against the rows."""

from collections.abc import Mapping, Sequence

from modelcheck.errors import ModelcheckError, did_you_mean, some
from modelcheck.starter.columns import Column
from modelcheck.starter.evidence import could_predict, predicts
from modelcheck.starter.guesses import Guesses, cannot_tell
from modelcheck.starter.names import (
    ABOUT_ANOTHER,
    MEDIANS,
    SURE_PREDICTION,
    SURE_SCORE,
    SURE_TARGET,
    named,
)
from modelcheck.starter.scores import class_scores, settle_two_classes
from modelcheck.starter.targets import find_answers, find_target
from modelcheck.tables.header import find_column


def guess(columns: Sequence[Column], given: Mapping[str, str], positive: str | None) -> Guesses:
    """`given` holds the roles that the user named."""
    found = Guesses(columns, positive=positive)
    pattern = given["score"] if "{label}" in given.get("score", "") else None
    found.roles = {role: _column(name, columns) for role, name in given.items() if name != pattern}
    find_answers(found)
    find_target(found)
    if "target" not in found.roles:
        return Guesses(columns, doubts=found.doubts)
    if found.settled_task:
        return found
    for label in sorted(found.target.labels) if pattern else ():
        found.class_scores[label] = _column(given["score"].replace("{label}", label), columns)
    _find_model(found)
    if not (found.roles.keys() & {"prediction", "score"} or found.class_scores):
        return _without_model(found)
    if "prediction" not in found.roles and not found.class_scores:
        _refuse_lone_score(found)
    if found.task == "two classes":
        settle_two_classes(found)
    return found


def _column(name: str, columns: Sequence[Column]) -> Column:
    by_name = {column.name: column for column in columns}
    if (match := find_column(name, list(by_name), "the table")) is None:
        raise ModelcheckError(
            f"--column: the table has no column {some([name])}.{did_you_mean(name, by_name)} "
            f"Its columns are {some(by_name, 30)}."
        )
    return by_name[match]


def _find_model(found: Guesses) -> None:
    target = found.target
    if len(target.labels) > 1 and "score" not in found.roles and not found.class_scores:
        found.class_scores = class_scores(target, found.unused)
        found.why |= {"score": "named after the labels"} if found.class_scores else {}
    _find_prediction(found)
    if target.is_binary and not found.class_scores:
        _find_score(found)
        if target.is_number and "score" not in found.roles:  # a quantity that has only two values
            numbers = [column for column in found.unused if column.is_number]
            found.take("prediction", named(numbers, "prediction"), "from its name")
    if target.is_number and "prediction" not in found.roles:
        _find_ranking(found)
    if target.is_probability and "score" not in found.roles:  # such as a win, a draw or a loss
        chances = [column for column in found.unused if column.is_probability]
        found.take("prediction", named(chances, "score"), "a probability, as the target is")


def _find_prediction(found: Guesses) -> None:
    target = found.target
    fitting = [c for c in found.unused if could_predict(c, target) and not c.has(ABOUT_ANOTHER)]
    alike = [column for column in fitting if predicts(column, target)]
    by_name = named(fitting, "prediction")
    # Among many forecasts, one that has the word in its name is no likelier than the others.
    if len(alike) < 3 or any(
        c.has(SURE_PREDICTION | SURE_SCORE) or len(c.words) == 1 for c in by_name
    ):
        found.take("prediction", by_name, "from its name")
    if target.is_number and not target.is_binary:
        found.take("prediction", [c for c in alike if c.name.lower() in MEDIANS], "the median")
    if target.has(SURE_TARGET):
        found.take("prediction", [c for c in alike if c.words == ["label"]], "the other label")
    if len(found.columns) == 2 or not target.is_number:
        why = f"its values are like those of {target.shown}"
        if (
            found.take("prediction", alike, why)
            and "target" in found.why
            and not target.has(SURE_TARGET)
        ):
            found.doubts.append(
                f"Some tools give the name {target.shown} to the prediction. If "
                f"{alike[0].shown} is the truth, run init again with --column target=NAME."
            )


def _find_score(found: Guesses) -> None:
    numbers = _possible_scores(found)
    chances = [column for column in numbers if column.is_probability]
    is_quantity = found.target.is_number and not found.target.is_zero_one  # or so it may be
    by_name = named(numbers, "score") or named(chances if is_quantity else numbers, "prediction")
    by_name = by_name or [c for c in chances if c.name.casefold() in found.target.classes]
    by_name = [column for column in by_name if column in chances] or by_name
    if found.take("score", by_name, "from its name"):
        is_plain = by_name[0].is_probability or named(by_name, "prediction") or len(numbers) == 1
    else:
        why = "the only column of fractions from 0 to 1"
        is_plain = "prediction" in found.roles or not found.take("score", chances, why)
    if not is_plain and not named(found.unused, "query"):
        found.doubts.append(
            f"{found.roles['score'].shown} may be one of the model's inputs, and not its score."
        )


def _possible_scores(found: Guesses) -> list[Column]:
    return [c for c in found.unused if c.has_fractions or (c.is_number and c.distinct > 2)]


def _find_ranking(found: Guesses) -> None:
    queries = [c for c in named(found.unused, "query") if c.distinct < len(c.values)]
    if queries or "query" in found.roles:
        found.take("score", named(_possible_scores(found), "score"), "from its name")
    if "score" in found.roles:
        found.take("query", queries, "from its name")
    if found.task == "ranking":
        found.take("item", named(found.unused, "item"), "from its name")


def _without_model(found: Guesses) -> Guesses:
    """Ask if some column could be the model's output. A training table has none."""
    target = found.target
    option = "--column prediction=NAME" + (" or --column score=NAME" if target.is_binary else "")
    scores = _possible_scores(found) if target.is_binary else []
    alike = [column for column in found.unused if predicts(column, target)]
    by_name = named(found.unused, "prediction") + named(scores, "score")
    spoilt = [column for column in found.unused if column.stray is not None]
    for column in named(spoilt, "prediction") + named(spoilt, "score"):
        raise ModelcheckError(
            f"{some([column.stray])} in the column {column.shown} is not a number. "
            "Correct it, or leave the cell empty."
        )
    is_sure = "target" not in found.why or target.has(SURE_TARGET)
    if not is_sure:
        option += ", and the truth with --column target=NAME"
    if "target" not in found.why or by_name or (is_sure and alike and not target.is_zero_one):
        what = f"the model's output for the target {target.shown}"
        raise cannot_tell(what, (alike + scores) or found.unused, option)
    doubt = (
        f"{target.shown} looks like a target, but no column looks like a model's output. "
        f"If there is one, name it with {option}."
    )
    return Guesses(found.columns, doubts=[doubt])


def _refuse_lone_score(found: Guesses) -> None:
    if found.task not in ("two classes", "ranking"):
        raise ModelcheckError(
            f"a single score needs two classes, and {found.target.shown} holds "
            f"{found.target.distinct:,} values. To judge it as a number, "
            "use --column prediction=NAME."
        )
