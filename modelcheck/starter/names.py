"""The words in a column's name that give its role away."""

from collections.abc import Sequence

from modelcheck.starter.columns import Column

# For each role, the surer words come first.
_WORDS = {
    "target": [
        "true truth groundtruth gt target targets actual actuals observed obs gold relevance",
        "label labels outcome measured experimental exp result response class rel y",
    ],
    "prediction": [
        "pred preds predict predicted prediction predictions yhat hat",
        "forecast estimate calc calculated",
    ],
    "score": ["proba prob probs probability score scores", "logit risk confidence p"],
    "query": ["query qid topic"],
    "item": ["item doc docid document"],
    "weight": ["weight weights"],
    "id": ["id uuid guid key"],
    "right answer": [
        "true truth groundtruth gt target targets gold reference references expected ideal",
        "answer answers label labels tags transcript",
    ],
    "model's answer": [
        "pred preds predicted prediction predictions",
        "output response completion generation generated hypothesis",
        "answer",
    ],
    "grade": ["reward correct passed pass solved resolved"],
}
_USUAL = {"target": "y_true", "prediction": "y_pred", "score": "y_score"}

SURE_TARGET = frozenset(_WORDS["target"][0].split())
SURE_PREDICTION = frozenset(_WORDS["prediction"][0].split())
SURE_SCORE = frozenset(_WORDS["score"][0].split())
OF_A_MODEL = SURE_PREDICTION | SURE_SCORE | frozenset(_WORDS["prediction"][1].split())
ABOUT_ANOTHER = frozenset(["error", "residual", "sem", "std", "stderr", "uncertainty"])
# What models commonly predict. Such a name counts only beside a model's output.
OUTCOMES = ("churn", "fraud", "default", "convert", "click", "spam", "surviv", "recid", "readmit")
MEDIANS = frozenset(["q0.5", "q0.50", "q50", "p50", "median"])


def named(columns: Sequence[Column], role: str) -> list[Column]:
    """The columns whose names suggest the role most strongly."""
    if usual := [column for column in columns if column.name.lower() == _USUAL.get(role)]:
        return usual
    for tier in _WORDS[role]:
        words = frozenset(tier.split())
        if fitting := [column for column in columns if column.has(words)]:
            return [column for column in fitting if set(column.words) <= words] or fitting
    return []
