"""Which column holds the score of which label."""

from collections.abc import Collection, Mapping
from dataclasses import astuple
from typing import NamedTuple

from modelcheck.errors import ModelcheckError, some
from modelcheck.plan import LABEL, Model, RulePlan
from modelcheck.read import LoadedTable
from modelcheck.rows import Input, Labels
from modelcheck.tables.header import folded
from modelcheck.tables.table import Need


class LabelScores(NamedTuple):
    """One model's scores. A label that no row has still competes, so it gets a further code."""

    by_code: Mapping[int, Input]
    extra: tuple[str, ...] = ()  # the names of those further labels
    unclaimed: tuple[str, ...] = ()  # columns of numbers that may or may not be such scores

    def require(self, wanted: Collection[int], model: Model, labels: Labels) -> None:
        """Raise unless each of these labels has a score."""
        for label in (labels.names[code] for code in sorted(wanted) if code not in self.by_code):
            if isinstance(model.score, str):
                remedy = f"Add the column {model.score.replace(LABEL, label)!r}."
            else:
                remedy = f"`score` names {some(model.score)}; add this one."
            raise ModelcheckError(f"the label {label!r} has no score column. {remedy}")


def score_columns(plan: RulePlan, model: Model, labels: Labels, table: LoadedTable) -> LabelScores:
    """The scores that a mapping, a pattern, a matrix or a single column gives."""
    need, unclaimed = model.score_needs[0], list[str]()
    if not isinstance(model.score, str):
        named = dict(zip(model.score, model.score_needs, strict=True))
    elif LABEL in model.score:
        named, unclaimed = _by_pattern(plan, model, labels, table)
    elif need in table.table.widths:
        return _of_matrix(need, table.table.widths[need], labels)
    else:
        remedy = 'Give each its score column: `columns: {score: "p_{label}"}`, or a mapping.'
        return LabelScores({labels.the_positive(remedy): Input(need)})
    columns: dict[int, Input] = {}
    extra: list[str] = []
    for label, need in named.items():
        if (code := labels.find(label)) is None:
            code = len(labels.names) + len(extra)
            extra.append(label)
        elif code in columns:
            names = some([columns[code].need.name, need.name])
            raise ModelcheckError(f"the label {label!r} has two score columns: {names}.")
        columns[code] = Input(need)
    return LabelScores(columns, tuple(extra), tuple(unclaimed))


def _of_matrix(need: Need, width: int, labels: Labels) -> LabelScores:
    are_positions = labels.names == tuple(map(str, range(width)))
    order = labels.listed or (range(width) if are_positions else None)
    if order is None or len(order) != width:
        source = "`labels` lists" if labels.listed else "the table has the labels"
        raise ModelcheckError(
            f"the matrix {need.name!r} has {width:,} columns, and {source} {some(labels.names)}. "
            "List the label of each column in `labels`, in their order, as `model.classes_` does."
        )
    return LabelScores({code: Input(need, position=n) for n, code in enumerate(order)})


def _by_pattern(
    plan: RulePlan, model: Model, labels: Labels, table: LoadedTable
) -> tuple[dict[str, Need], list[str]]:
    """Each label's column, and the other columns of numbers that a bare `{label}` fits."""
    suite, kinds = plan.suite, table.table.kinds
    roles = [*astuple(plan.columns), *suite.columns.ids, *plan.rule.by]
    taken = {folded(name) for name in roles if isinstance(name, str)}
    scores = [plan.columns.score, suite.baseline and suite.baseline.score]
    others = [score for score in scores if isinstance(score, str) and score != model.score]
    named, unclaimed = {}, []
    for need in [*kinds, *table.table.faults]:
        label = _label_in(need.name, str(model.score))
        is_of_model = need.kind == "natural" and need.of_baseline == model.apart
        if not label or not is_of_model or folded(need.name) in taken:
            continue
        # A column of no known label is a score too, unless it is the other model's.
        of_other = any(labels.find(_label_in(need.name, other)) is not None for other in others)
        may_be_score = kinds.get(need) != "key" and kinds.get(need) != "time"
        is_extra = may_be_score and not labels.listed and not of_other
        if labels.find(label) is not None or (is_extra and model.score != LABEL):
            named[label] = need
        elif is_extra:
            unclaimed.append(need.name)
    return named, unclaimed


def _label_in(column: str, pattern: str) -> str:
    """What stands in the column's name where the pattern has the label, if it fits."""
    (before, _, after), name = pattern.partition(LABEL), column.strip()
    fits = folded(name).startswith(before.casefold()) and folded(name).endswith(after.casefold())
    return name[len(before) : len(name) - len(after)] if fits else ""
