"""From the columns that a rule uses to the inputs of its batches, by what the survey found."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from modelcheck.errors import ModelcheckError
from modelcheck.plan import LABEL, ColumnUse, Model
from modelcheck.read import LoadedTable
from modelcheck.rows import Input, InputKind
from modelcheck.survey import LabelScores, Survey, score_columns
from modelcheck.tables.table import Need


@dataclass(frozen=True)
class InputBuilder:
    """It makes one rule's inputs in one table."""

    survey: Survey
    table: LoadedTable
    has_target: bool = True  # false for the rows of an estimate

    def of(self, model: Model) -> dict[str, Input]:
        """Those of one model, under the names by which terms ask for them, but for its scores."""
        plan = self.survey.plan
        inputs = {use.name: self._input(use) for use in plan.uses(model)}
        if plan.cuts(model):
            inputs["prediction"] = self._from_scores(model)
        return inputs

    def scores(self, model: Model, wanted: Collection[int] | None) -> tuple[Input | None, ...]:
        """By label. With `wanted`, only those labels' scores are needed."""
        metric, labels = self.survey.plan.metric, self.survey.labels
        if labels is None:
            if not isinstance(model.score, str) or LABEL in model.score:
                raise ModelcheckError(f"{metric.name} takes one `score` column.")
            return (self._number(Input(model.score_needs[0], metric.tally.traits.roles["score"])),)
        columns, classes = self.label_scores(model), len(labels.names)
        is_binary = classes == 2 and not self.survey.has_label_sets
        if is_binary and len(columns.by_code) == 1 and min(columns.by_code) < 2:
            wanted = set(columns.by_code)  # the other label's score follows from it
        elif wanted is None:
            wanted = {*range(classes), *columns.by_code}
        columns.require(wanted, model, labels)
        codes = range(max(classes, max(wanted) + 1))
        return tuple(
            self._number(columns.by_code[code]) if code in wanted else None for code in codes
        )

    def label_scores(self, model: Model) -> LabelScores:
        """Which of the model's columns holds the score of which label."""
        assert self.survey.labels
        return score_columns(self.survey.plan, model, self.survey.labels, self.table)

    def _from_scores(self, model: Model) -> Input:
        labels = self.survey.labels
        assert labels
        if self.survey.has_label_sets and model.cutoff == "top":
            raise ModelcheckError(
                "`cutoff: top` predicts one label a row, and the targets are lists. Give a number "
                "as `cutoff`, and every label whose score reaches it is predicted."
            )
        if self.survey.has_label_sets and model.cutoff != "top":
            scores = tuple(filter(None, self.scores(model, None)))
            return scores[0]._replace(kind="label set", cutoff=model.cutoff, others=scores)
        if model.cutoff != "top":
            positive = labels.the_positive("A `cutoff` needs two; `cutoff: none` turns it off.")
            (columns := self.label_scores(model)).require([positive], model, labels)
            return self._number(columns.by_code[positive])._replace(
                kind="label", cutoff=model.cutoff
            )
        scores = tuple(filter(None, self.scores(model, None)))
        if len(scores) < 2:
            raise ModelcheckError("`cutoff: top` needs a score for each label. For one, write 0.5.")
        is_read = self.has_target and "target" in self.survey.plan.metric.roles
        target = self.survey.plan.target if is_read else None
        return Input(scores[0].need, "label", others=scores, target=target)

    def _input(self, use: ColumnUse) -> Input:
        need, kind, table, survey = use.columns[0], use.kind, self.table, self.survey
        if kind in ("label", "label or number") and survey.has_label_sets:
            lists = use.read_as("list")
            return Input(lists, "label set", position=0 if lists in table.table.widths else None)
        if kind in ("label", "label or number"):
            return (
                Input(need, "label")
                if survey.labels
                else self._number(Input(use.read_as("natural")))
            )
        if kind == "texts":  # This refuses cells that are neither text nor lists of it.
            table.kind(use.read_as("list"))
        if kind in ("presence", "key", "fingerprint") and not use.is_identifier:
            return self._identifying(use)
        if kind.startswith("number or"):
            return self._as_it_turns_out(need, kind)
        return self._number(Input(need, kind)) if need.kind == "number" else Input(need, kind)

    def _identifying(self, use: ColumnUse) -> Input:
        """In an id, a word such as NA is text. It is missing only among numbers, or if asked."""
        is_contract = self.survey.plan.rule.clause is not None
        table, among_text = self.table, use.kind == "presence"
        first, *others = (
            Input(
                self._as_instants(need),
                use.kind,
                is_contract,
                missing_words=table.request.missing_in(need.name)
                if is_contract
                else table.missing_words(need, among_text),
            )
            for need in use.columns
        )
        if is_contract and use.kind == "presence":
            others = [Input(use.missing, "condition")]
        return first._replace(others=tuple(others))

    def _as_instants(self, need: Need) -> Need:
        """Times match however they are written, if they read as times in both tables."""
        natural, views = replace(need, kind="natural"), (self.survey.data, self.survey.reference)
        are_times = all(view.table.table.kinds.get(natural) == "time" for view in views if view)
        return (
            natural
            if are_times and need.kind == "key" and not self.survey.plan.rule.clause
            else need
        )

    def _as_it_turns_out(self, need: Need, kind: InputKind) -> Input:
        """A column is read as its reference's is, so the two must agree on what it holds."""
        survey = self.survey
        tables = [view.table for view in (survey.reference, survey.data) if view]
        tables = tables if survey.plan.metric.needs_reference else [self.table]
        wanted = tables[0].kind(need)
        wanted = "number" if wanted == "key" and kind == "number or time" else wanted
        for table in tables if wanted != "key" else ():
            table.require(need, wanted)
        # Drift has a bin for the rows with no value.
        optional = kind == "number or category"
        if kind != "number or time" and any(table.kind(need) == "key" for table in tables):
            words = self.table.missing_words(need, among_text=True) if optional else frozenset()
            return Input(need, "key", optional, missing_words=words)
        if self.table.kind(need) == "key":
            raise ModelcheckError(f"the column {need.name!r} holds codes, not amounts. Use psi.")
        return Input(
            need, "time" if wanted == "time" else "number", optional, as_float32=survey.as_float32
        )

    def _number(self, input: Input) -> Input:
        """The input, once it is sure to be one number in each row."""
        need, table = input.need, self.table
        table.require(need, "number")
        if table.kind(need) != "number":
            raise ModelcheckError(f"the column {need.name!r} holds codes such as 007, not amounts.")
        if input.position is None and (width := table.table.widths.get(need)):
            raise ModelcheckError(
                f"{need.name!r} is a matrix of {width:,} columns, and "
                f"{self.survey.plan.metric.name} takes one number a row. Give each output its own "
                "column, and each rule its own `columns`; or, for scores by class, give it as the "
                "score."
            )
        return input
