"""Which of a rule's columns hold labels, and whether each row has one or a set."""

from collections.abc import Iterator
from dataclasses import dataclass

from modelcheck.cache import Cache
from modelcheck.errors import ModelcheckError, at
from modelcheck.plan import LABEL, ColumnUse, RulePlan
from modelcheck.read import LoadedTable, RuleTables
from modelcheck.rows import EVERY_SIDE, Labels, Scope
from modelcheck.survey.labels import LabelSettings, settle
from modelcheck.survey.probes import Answers, Asked, RuledOutCodings, Spellings
from modelcheck.survey.scores import score_columns
from modelcheck.tables.table import Need


def coding_probes(tables: RuleTables) -> list[Asked]:
    """What tells whether a user's function reads labels, if the rule file does not."""
    plan, data = tables.plan, tables.data
    if plan.reads_labels is not None:
        return []
    natural = [use.read_as("natural") for use in _label_uses(plan)]
    return [(data, RuledOutCodings(need)) for need in natural if data.kind(need) == "number"]


def label_columns(tables: RuleTables, answered: Answers) -> "LabelColumns | None":
    """A function reads labels if its target is text, if each label has a score, or if all its
    values are 0 and 1, or -1 and 1.
    """
    plan = tables.plan
    if plan.reads_labels is False:
        return None
    uses = _label_uses(plan)
    if plan.reads_labels is None and tables.data.kind(uses[0].read_as("natural")) == "number":
        ruled_out = set().union(*(answered[asked] for asked in coding_probes(tables)))
        is_binary = ruled_out != {0, -1}
        if not is_binary and not _scores_each_label(tables):
            return None
    return LabelColumns(tables, tuple(uses))


def _scores_each_label(tables: RuleTables) -> bool:
    plan, model = tables.plan, tables.plan.models[0]
    is_named = isinstance(model.score, str) and LABEL not in model.score
    is_single = is_named and model.score_needs[0] not in tables.data.table.widths
    return plan.reads_scores(model) and not is_single


def _label_uses(plan: RulePlan) -> list[ColumnUse]:
    uses = dict.fromkeys(use for model in plan.models for use in plan.uses(model))
    of_labels = (use for use in uses if use.kind in ("label", "label or number"))
    return sorted(of_labels, key=lambda use: use.name != "target")


@dataclass(frozen=True)
class LabelColumns:
    """A rule's labels are settled on its own columns, so no other rule can change them."""

    tables: RuleTables
    uses: tuple[ColumnUse, ...]

    @property
    def are_sets(self) -> bool:
        """Whether each row has a set of labels."""
        return any(self._holds_lists(self.tables.data, use) for use in self.uses)

    def probes(self) -> list[Asked]:
        """What must be asked of the tables before `labels` can be called."""
        return [asked for _, _, asked in self._columns() if asked]

    def labels(self, answered: Answers, cache: Cache) -> Labels:
        """The rule's labels, from the answers to its probes."""
        plan, data = self.tables.plan, self.tables.data
        seen: dict[LoadedTable, dict[Need, frozenset[str]]] = {}
        for table, need, asked in self._columns():
            seen.setdefault(table, {})[need] = (
                answered[asked] if asked else self._of_matrix(table, need)
            )
        target = Need(plan.columns.target, "list" if self.are_sets else "key")
        of_model = {use.read_as(target.kind) for use in plan.uses(plan.models[0])}
        baseline = next((n for n in seen.get(data, ()) if n not in {*of_model, target}), None)
        suite = plan.suite
        settings = LabelSettings(
            target, baseline, suite.labels, suite.positive, suite.missing, self.are_sets
        )

        def settled(*more: str) -> Labels:
            key = settings, more, *(tuple(columns.items()) for columns in seen.values())
            with at(", ".join(table.name for table in seen)):
                new = cache.one(data, key, lambda: settle(settings, list(seen.values()), more))
            # Rules that come to equal labels share one object, and so what is measured with it.
            equal = new.names, frozenset(new.codes.items()), new.positive, new.listed, new.known
            return cache.one(data, equal, lambda: new)

        labels = settled()
        choosing = [
            model
            for model in plan.models
            if (plan.cuts(model) and model.cutoff == "top")
            or (self.are_sets and plan.reads_scores(model))
        ]
        with at(plan.rule.place):
            more = [name for m in choosing for name in score_columns(plan, m, labels, data).extra]
        return settled(*more) if more else labels

    def _columns(self) -> Iterator[tuple[LoadedTable, Need, Asked | None]]:
        """Each table's columns of labels, with the probe of each, unless it is a matrix."""
        plan, are_sets = self.tables.plan, self.are_sets
        scope = Scope(plan.file_conditions, sides=EVERY_SIDE)
        target = ColumnUse("target", "label", (plan.target,))
        reference = self.tables.reference if plan.uses_reference else None
        for table in filter(None, [self.tables.data, reference]):
            is_data = table is self.tables.data
            uses = [use for use in self.uses if is_data or use in plan.uses(plan.models[0])]
            if is_data and plan.rule.check.estimated:
                uses = [use for use in uses if use.name != "target"]
            # A target that the metric does not read still tells which labels there are.
            if all(use.name != "target" for use in uses) and table.has(target.columns[0]):
                uses = uses if are_sets else [target, *uses]
            for use in uses:
                need = self._need(table, use, are_sets)
                is_matrix = need in table.table.widths
                yield table, need, None if is_matrix else (table, Spellings(need, scope))

    def _need(self, table: LoadedTable, use: ColumnUse, are_sets: bool) -> Need:
        if are_sets and not self._holds_lists(table, use):
            table.kind(use.read_as("list"))
            raise ModelcheckError(
                f"{table.name}: the column {use.columns[0].name!r} has one label a row, and the "
                "rule's other column has lists or is a matrix. If that holds a score for each "
                'label, give it as `score`, with `cutoff: top`; or else write each cell like ["a"].'
            )
        need = use.read_as("list" if are_sets else "key")
        table.kind(need)
        return need

    def _holds_lists(self, table: LoadedTable, use: ColumnUse) -> bool:
        kind = table.table.kinds.get(use.read_as("list"))
        if kind == "text":
            raise ModelcheckError(
                f"{table.name}: the column {use.columns[0].name!r} mixes lists and single labels. "
                'Write every cell as a list, like ["a"], and one without labels as [].'
            )
        return kind == "list"

    def _of_matrix(self, table: LoadedTable, need: Need) -> frozenset[str]:
        width, listed = table.table.widths[need], self.tables.plan.suite.labels
        if listed and len(listed) != width:
            raise ModelcheckError(
                f"{table.name}: the matrix {need.name!r} has {width:,} columns, but `labels` "
                f"lists {len(listed):,}. List one label for each column, in their order."
            )
        for other in (use.read_as("list") for use in self.uses):
            if (theirs := table.table.widths.get(other, width)) != width:
                raise ModelcheckError(
                    f"{table.name}: the matrix {need.name!r} has {width:,} columns, but "
                    f"{other.name!r} has {theirs:,}. Give both a column for each label."
                )
        return frozenset() if listed else frozenset(map(str, range(width)))
