"""Which column holds the score of which label."""

from collections.abc import Collection, Mapping
from dataclasses import astuple

from modelcheck.errors import ModelcheckError, some
from modelcheck.measure.labels import Labels
from modelcheck.plan.needs import LABEL, Model
from modelcheck.rules.suite import Suite
from modelcheck.tables.header import folded
from modelcheck.tables.table import Kind, Need


def score_columns(
    suite: Suite, model: Model, labels: Labels, kinds: Mapping[Need, Kind]
) -> dict[int, Need]:
    """By the label's code. A score for a label that no row has still competes, so it gets one."""
    if not isinstance(model.score, str):
        named = dict(zip(model.score, model.score_needs, strict=True))
    elif LABEL in model.score:
        named = _by_pattern(suite, model, labels, kinds)
    else:
        remedy = 'Give each its score column: `columns: {score: "p_{label}"}`, or a mapping.'
        return {labels.the_positive(remedy): model.score_needs[0]}
    columns: dict[int, Need] = {}
    for label, need in named.items():
        if (code := labels.find(label)) is None:
            code = max(len(labels.names) - 1, *columns, -1) + 1
        elif code in columns:
            names = some([columns[code].name, need.name])
            raise ModelcheckError(f"the label {label!r} has two score columns: {names}.")
        columns[code] = need
    return columns


def require(
    wanted: Collection[int], columns: Mapping[int, Need], model: Model, labels: Labels
) -> None:
    for label in (labels.names[code] for code in sorted(wanted) if code not in columns):
        if isinstance(model.score, str):
            remedy = f"Add the column {model.score.replace(LABEL, label)!r}."
        else:
            remedy = f"`score` names {some(model.score)}; add this one."
        raise ModelcheckError(f"the label {label!r} has no score column. {remedy}")


def _by_pattern(
    suite: Suite, model: Model, labels: Labels, kinds: Mapping[Need, Kind]
) -> dict[str, Need]:
    roles = {folded(name) for name in astuple(suite.columns) if isinstance(name, str)}
    scores = [suite.columns.score, suite.baseline and suite.baseline.score]
    others = [one for one in scores if isinstance(one, str) and one != model.score]
    named = {}
    for need, kind in kinds.items():
        label = _label_in(need.name, str(model.score))
        is_own = need.kind == "natural" and need.of_baseline == model.apart
        if not label or not is_own or folded(need.name) in roles:
            continue
        # A column of no known label is a score, unless it is the other model's or could be any.
        of_other = any(labels.find(_label_in(need.name, one)) is not None for one in others)
        is_extra = kind == "number" and model.score != LABEL and not labels.columns.listed
        if labels.find(label) is not None or (is_extra and not of_other):
            named[label] = need
    return named


def _label_in(column: str, pattern: str) -> str:
    """What stands in the column's name where the pattern has the label, if it fits."""
    (before, _, after), name = pattern.partition(LABEL), column.strip()
    fits = folded(name).startswith(before.casefold()) and folded(name).endswith(after.casefold())
    return name[len(before) : len(name) - len(after)] if fits else ""
