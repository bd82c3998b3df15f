"""What has been settled about a table so far, why, and what is in doubt."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from modelcheck.errors import ModelcheckError, some
from modelcheck.starter.columns import Column, class_of

Task = Literal[
    "two classes",
    "several classes",
    "several labels a row",
    "regression",
    "ranking",
    "text answers",
    "agreement",
]

MOST_NUMBERED_CLASSES = 20  # whole numbers with more values than this are taken for a quantity


@dataclass
class Guesses:
    """The column for each role. A table without a model to judge has no roles."""

    columns: Sequence[Column]
    roles: dict[str, Column] = field(default_factory=dict)
    class_scores: dict[str, Column] = field(default_factory=dict)  # by label
    positive: str | None = None
    derive: dict[str, str] = field(default_factory=dict)
    settled_task: Task | None = None  # one that the kinds of the columns do not show
    # For each role, derived column or "positive", if it was guessed.
    why: dict[str, str] = field(default_factory=dict)
    doubts: list[str] = field(default_factory=list)

    @property
    def target(self) -> Column:
        return self.roles["target"]

    @property
    def unused(self) -> list[Column]:
        """The columns that hold values, and have no role."""
        used = [*self.roles.values(), *self.class_scores.values()]
        return [column for column in self.columns if column not in used and column.distinct]

    @property
    def names(self) -> dict[str, Any]:
        """The rule file's `columns`."""
        by_label = {label: column.name for label, column in self.class_scores.items()}
        names = {role: column.name for role, column in self.roles.items()}
        first = {role: names[role] for role in ("target", "prediction") if role in names}
        return first | names | ({"score": by_label} if by_label and "score" not in names else {})

    @property
    def labels(self) -> list[str] | None:
        """The rule file's `labels`, which a target that holds a word such as NA calls for."""
        has_labels = self.task in ("two classes", "several classes", "agreement")
        if not (has_labels and self.target.missing_words) or self.target.is_number:
            return None
        prediction = self.roles.get("prediction", self.target)
        spelt = {class_of(label): label for label in (*prediction.labels, *self.target.labels)}
        return sorted(spelt.values())

    @property
    def task(self) -> Task:
        if self.settled_task:
            return self.settled_task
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

    def take(self, role: str, candidates: Sequence[Column], why: str) -> bool:
        """Settle a role that is still open, if there is exactly one candidate."""
        if role in self.roles or len(candidates) != 1:
            return False
        self.roles[role], self.why[role] = candidates[0], why
        return True


def cannot_tell(what: str, candidates: Sequence[Column], option: str) -> ModelcheckError:
    """The question that `init` asks."""
    names = some((column.name for column in candidates), 30) or "none"
    return ModelcheckError(
        f"cannot tell which column holds {what}. Candidates: {names}. Name it with {option}."
    )
