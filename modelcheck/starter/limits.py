"""Checks that the table meets today with a little to spare, measured by the gate itself."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from typing import Any

import polars as pl

from modelcheck.api import evaluate
from modelcheck.errors import ModelcheckError, some
from modelcheck.metrics.declaration import Metric
from modelcheck.results import RuleReport
from modelcheck.starter.columns import class_of
from modelcheck.starter.guesses import Guesses

_ALLOWANCES = ("none", "1%", "2%", "5%", "10%", "20%", "50%", "100%")
FEWEST_TO_DOUBT = 20  # On fewer rows, a real model may well be perfect.
_PERFECT = {"accuracy": 1, "roc_auc": 1, "exact_match": 1, "map": 1, "mae": 0}
_USELESS = {"roc_auc": 0.55, "r2": 0, "kappa": 0.1, "token_f1": 0.01, "accuracy": 0}


@dataclass(frozen=True)
class Proposal:
    """One check, and how the table does on it."""

    check: str
    today: float
    rows: int
    constant: str | None = None  # a constant prediction that would meet it


def propose(found: Guesses, keys: dict[str, Any]) -> tuple[list[Proposal], str | None]:
    """The checks, and the `allow_missing` that they need. `keys` are those of the rule file."""
    names = list(_metrics(found))
    probes = _measure([f"{name} >= 0" for name in names], keys)
    today = {
        f"{name} {_limit(probe.rule.check.metric, result.value)}": result
        for name, probe in zip(names, probes, strict=True)
        if (result := probe.results[0]).value is not None
    }
    if not today:
        raise ModelcheckError(f"no metric has a value on this table: {probes[0].results[0].reason}")
    checks = list(today)
    is_whole = all(result.rows == len(found.target.values) for result in today.values())
    enough = (share for share in _ALLOWANCES if evaluate(checks, **keys, allow_missing=share))
    allowance = None if is_whole else next(enough, "100%")
    met = {} if found.settled_task else _met_by_constants(checks, found, keys)
    proposals = [
        Proposal(check, result.value or 0.0, result.rows, met.get(check))
        for check, result in today.items()
    ]
    return proposals, None if allowance == "none" else allowance


def doubts_about(proposals: Sequence[Proposal]) -> Iterator[str]:
    """Values that say more often that a column is the wrong one than how good a model is."""
    for proposal in proposals:
        name, today = proposal.check.split()[0], proposal.today
        metric = name.partition("(")[0]
        if proposal.rows >= FEWEST_TO_DOUBT and today == _PERFECT.get(metric):
            yield f"{name} is perfect today. Make sure that the target is not the model's own."
            return
        if metric in _USELESS and today <= _USELESS[metric]:
            yield (
                f"{name} is {today:.3g} today, about what no model would get, or worse. "
                "Make sure that these are the right columns."
            )
            return
    if all(proposal.constant for proposal in proposals):
        yield "A constant prediction meets every limit. Make sure that these are the right columns."


def _metrics(found: Guesses) -> Iterator[str]:
    task, score = found.task, found.roles.get("score")
    if task == "ranking":
        yield from ("ndcg(10)", "map", "mrr")
    elif task == "text answers":
        yield from ("exact_match", "token_f1")
    elif task == "several labels a row":
        yield from ("f1(average=micro)", "f1(average=macro)", "accuracy", "hamming_loss")
    elif task == "agreement":
        yield from ("accuracy", "kappa")
    elif task == "regression":
        yield from ("mae", "rmse", "r2")
    elif task == "two classes":
        yield from ("accuracy", "precision", "recall", "f1") if "prediction" in found.roles else ()
        yield from ("roc_auc", "average_precision") if score else ()
        yield from ("brier",) if score and score.is_probability else ()
    else:
        labelled = ("accuracy", "balanced_accuracy", "f1(average=macro)")
        yield from labelled if "prediction" in found.roles else ()
        yield from ("roc_auc(average=macro)", "log_loss") if found.class_scores else ()


def _measure(checks: Sequence[str], keys: dict[str, Any]) -> Sequence[RuleReport]:
    return evaluate(checks, **keys, allow_missing="100%").suites[0].rules


def _limit(metric: Metric, value: float) -> str:
    """About 3% short of a value that should be high, 5% above one that should be low."""
    if metric.better == "higher":
        bound = Context(2, ROUND_FLOOR).create_decimal(value - 0.03 * abs(value))
        return f">= {float(bound):.12g}"
    bound = Context(2, ROUND_CEILING).create_decimal(value * 1.05)
    return f"<= {min(float(bound), metric.bounds[1]):.12g}"


def _met_by_constants(checks: list[str], found: Guesses, keys: dict[str, Any]) -> dict[str, str]:
    met: dict[str, str] = {}
    table = pl.DataFrame({column.name: column.values for column in found.roles.values()})
    shares = {class_of(label): rows / len(table) for label, rows in found.target.labels.items()}
    scores = {c.name: shares[class_of(label)] for label, c in found.class_scores.items()}
    if score := found.roles.get("score"):
        scores[score.name] = shares.get(class_of(found.positive or "1"), 0.0)
    for constant in _constants(found):
        prediction = found.roles.get("prediction")
        columns = scores | ({prediction.name: constant} if prediction else {})
        data = table.with_columns(pl.lit(value).alias(name) for name, value in columns.items())
        if score:  # in a ranking, a row without a score was not retrieved
            data = data.with_columns((score.values * 0 + scores[score.name]).alias(score.name))
        for rule in _measure(checks, keys | {"data": data, "derive": None}):
            if rule.passed:
                shown = f"{constant:.4g}" if isinstance(constant, float) else some([constant])
                what = shown if "prediction" in rule.rule.check.metric.roles else "one score"
                met.setdefault(rule.rule.check.text, what)
    return met


def _constants(found: Guesses) -> list[Any]:
    target = found.target
    if found.task in ("regression", "ranking"):
        return [target.present.mean(), target.present.median()]
    return list(target.labels)[: 2 if found.task == "two classes" else 1]
