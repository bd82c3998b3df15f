"""The task, and the column for each role, guessed from names and contents."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from modelcheck.errors import ModelcheckError, did_you_mean, some
from modelcheck.starter.columns import Column, class_of
from modelcheck.tables.cells.text import as_text
from modelcheck.tables.header import find_column

Task = Literal["two classes", "several classes", "regression", "ranking"]

MOST_NUMBERED_CLASSES = 20  # whole numbers with more values than this are taken for a quantity

# The words that give a role away, the surer ones first.
_WORDS = {
    "target": [
        "true truth target actual actuals observed obs gold relevance",
        "label labels outcome measured experimental exp result response class rel y",
    ],
    "prediction": ["pred preds predicted prediction predictions yhat hat", "forecast estimate"],
    "score": ["proba prob probs probability score scores", "logit risk confidence p"],
    "query": ["query qid topic"],
    "item": ["item doc docid document"],
    "weight": ["weight weights"],
}
_OF_A_MODEL = {
    word for tier in (*_WORDS["prediction"], _WORDS["score"][0]) for word in tier.split()
}
_LOOSE = set(_WORDS["prediction"][1].split())
_USUAL = {"target": "y_true", "prediction": "y_pred", "score": "y_score"}


@dataclass
class Guesses:
    columns: Sequence[Column]
    roles: dict[str, Column] = field(default_factory=dict)
    class_scores: dict[str, Column] = field(default_factory=dict)  # by label
    positive: str | None = None
    why: dict[str, str] = field(default_factory=dict)  # for each role, or "positive", if guessed

    @property
    def target(self) -> Column:
        return self.roles["target"]

    @property
    def unused(self) -> list[Column]:
        used = [*self.roles.values(), *self.class_scores.values()]
        return [column for column in self.columns if column not in used and column.distinct]

    @property
    def task(self) -> Task:
        target, prediction = self.target, self.roles.get("prediction")
        if "query" in self.roles and "score" in self.roles:
            return "ranking"
        classes = target.classes | (prediction.classes if prediction else set())
        if target.is_number and (
            not target.labels
            or (prediction and not prediction.labels)
            or (len(classes) > MOST_NUMBERED_CLASSES and not self.class_scores)
            or (len(classes) > 2 and 2 * len(classes) > len(target.present))
        ):
            return "regression"
        return "two classes" if len(classes) <= 2 else "several classes"

    def take(self, role: str, candidates: Sequence[Column], why: str) -> None:
        """Settle a role that is still open, if there is exactly one candidate."""
        if role not in self.roles and len(candidates) == 1:
            self.roles[role], self.why[role] = candidates[0], why


def guess(columns: Sequence[Column], given: Mapping[str, str], positive: str | None) -> Guesses:
    """`given` holds the roles that the user named."""
    found = Guesses(columns, positive=positive)
    pattern = given["score"] if "{label}" in given.get("score", "") else None
    found.roles = {role: _column(name, columns) for role, name in given.items() if name != pattern}
    _find_target(found)
    for label in sorted(found.target.labels) if pattern else ():
        found.class_scores[label] = _column(given["score"].replace("{label}", label), columns)
    _find_model(found)
    if found.task == "two classes":
        _find_positive(found)
    return found


def named(columns: Sequence[Column], role: str) -> list[Column]:
    """The columns whose names suggest the role most strongly."""
    if usual := [column for column in columns if column.name.lower() == _USUAL.get(role)]:
        return usual
    for tier in _WORDS[role]:
        words = set(tier.split())
        if fitting := [column for column in columns if _has(column, words)]:
            return [column for column in fitting if set(column.words) <= words] or fitting
    return []


def _column(name: str, columns: Sequence[Column]) -> Column:
    by_name = {column.name: column for column in columns}
    if (match := find_column(name, list(by_name), "the table")) is None:
        raise ModelcheckError(
            f"--column: the table has no column {some([name])}.{did_you_mean(name, by_name)} "
            f"Its columns are {some(by_name, 30)}."
        )
    return by_name[match]


def _has(column: Column, words: set[str]) -> bool:
    return not words.isdisjoint(column.words)


def _find_target(found: Guesses) -> None:
    possible = [c for c in found.unused if c.is_number or c.labels]
    possible = [c for c in possible if not _has(c, _OF_A_MODEL) or _has(c, {"true", "actual"})]
    by_name = named(possible, "target") or [c for c in possible if "target" in c.name.lower()]
    found.take("target", by_name, "from its name")
    empty = named([column for column in found.columns if not column.distinct], "target")
    if empty and not by_name and "target" not in found.roles:
        raise ModelcheckError(
            f"{some([empty[0].name])} holds no values. Start from a table whose targets are known."
        )
    candidates = by_name or possible
    rest = [column for column in found.unused if column not in by_name]
    predictions = [found.roles[r] for r in found.roles if r == "prediction"]
    for model in (predictions or named(rest, "prediction"))[:1]:
        alike = [column for column in candidates if _predicts(model, column)]
        found.take("target", alike, f"its values are like those of {some([model.name])}")
        if model.is_number and not by_name:
            numbers = [c for c in candidates if c.is_number and not _has(c, {"id", "weight"})]
            found.take("target", numbers, f"the only other numbers beside {some([model.name])}")
    if "score" in found.roles or named(rest, "score"):
        two = [column for column in candidates if column.is_zero_one and column.distinct == 2]
        found.take("target", two, "the only column of 0 and 1 beside a score")
    if "target" not in found.roles:
        raise _cannot_tell("the target", candidates or found.columns, "--column target=NAME")


def _find_model(found: Guesses) -> None:
    target = found.target
    if len(target.labels) > 1 and "score" not in found.roles:
        found.class_scores = found.class_scores or _class_scores(found)
    _find_prediction(found)
    if target.is_binary and not found.class_scores:
        _find_score(found)
        if target.is_number and "score" not in found.roles:  # a quantity that has only two values
            numbers = [column for column in found.unused if column.is_number]
            found.take("prediction", named(numbers, "prediction"), "from its name")
    if target.is_number and "prediction" not in found.roles:
        _find_ranking(found)
    if "prediction" in found.roles or found.class_scores:
        return
    if "score" not in found.roles:
        alike = [column for column in found.unused if _predicts(column, target)]
        raise _cannot_tell(
            f"the model's output for the target {some([target.name])}",
            (alike + _possible_scores(found) if target.is_binary else alike) or found.unused,
            "--column prediction=NAME" + (" or --column score=NAME" if target.is_binary else ""),
        )
    if found.task not in ("two classes", "ranking"):
        raise ModelcheckError(
            f"a single score needs two classes, and {some([target.name])} holds "
            f"{target.distinct:,} values. To judge it as a number, use --column prediction=NAME."
        )


def _find_prediction(found: Guesses) -> None:
    target = found.target
    fitting = [column for column in found.unused if _could_predict(column, target)]
    alike = [column for column in fitting if _predicts(column, target)]
    by_name = named(fitting, "prediction")
    # Among many forecasts, one that has the word in its name is no likelier than the others.
    if len(alike) < 3 or any(_has(c, _OF_A_MODEL - _LOOSE) or len(c.words) == 1 for c in by_name):
        found.take("prediction", by_name, "from its name")
    if len(found.columns) == 2 or not target.is_number:
        found.take("prediction", alike, f"its values are like those of {some([target.name])}")


def _find_score(found: Guesses) -> None:
    numbers = _possible_scores(found)
    chances = [column for column in numbers if column.is_probability]
    is_quantity = found.target.is_number and not found.target.is_zero_one  # or so it may be
    by_name = named(numbers, "score") or named(chances if is_quantity else numbers, "prediction")
    by_name = by_name or [c for c in chances if c.name.casefold() in found.target.classes]
    found.take("score", [c for c in by_name if c in chances] or by_name, "from its name")
    if "prediction" not in found.roles:
        found.take("score", chances, "the only column of fractions from 0 to 1")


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


def _could_predict(column: Column, target: Column) -> bool:
    if target.is_binary or not target.is_number:
        return not column.classes.isdisjoint(target.classes) and (
            not column.is_number or column.distinct <= max(target.distinct, 2) + 1
        )
    return column.is_number


def _predicts(column: Column, target: Column) -> bool:
    """Whether it holds the same labels, or numbers that are nearer than the target's mean."""
    if column is target or not _could_predict(column, target):
        return False
    if column.classes and column.classes <= target.classes:
        return True
    if not (column.is_number and target.is_number):
        return False
    misses = (column.values - target.values).drop_nans().abs().mean()
    spread = (target.present - target.present.mean()).abs().mean()
    return isinstance(misses, float) and isinstance(spread, float) and misses < spread


def _class_scores(found: Guesses) -> dict[str, Column]:
    """A column for each label, named alike but for the label: `cat` and `dog`, `p_0` and `p_1`."""
    numbers = {c.name.casefold(): c for c in found.unused if c.is_probability}
    first = next(iter(found.target.labels)).casefold()
    for name in numbers:
        before, label, after = name.rpartition(first)
        names = {one: f"{before}{one.casefold()}{after}" for one in found.target.labels}
        if label and set(names.values()) <= numbers.keys():
            found.why["score"] = "named after the labels"
            return {one: numbers[names[one]] for one in sorted(names)}
    return {}


def _find_positive(found: Guesses) -> None:
    target, score = found.target, found.roles.get("score")
    if found.positive is None and not target.is_zero_one:
        found.positive, found.why["positive"] = list(target.labels)[-1], "it is the rarer label"
        if score:
            rows = pl.DataFrame({"label": as_text(target.values), "score": score.values})
            means = rows.drop_nans().drop_nulls().group_by("label").mean().sort("score", "label")
            if len(means) == 2:
                found.positive = means["label"][-1]
                found.why["positive"] = f"{some([score.name])} is higher for it"
    # With two classes, the positive one's column says it all.
    for label, column in found.class_scores.items():
        if class_of(label) == class_of(found.positive or "1"):
            found.roles["score"] = column
            found.why["score"] = "named after the positive label; change the two together"


def _cannot_tell(what: str, candidates: Sequence[Column], option: str) -> ModelcheckError:
    names = some((column.name for column in candidates), 30) or "none"
    return ModelcheckError(
        f"cannot tell which column holds {what}. Candidates: {names}. Name it with {option}."
    )
