"""Which needs of a request are computed, from what, and in which order."""

from collections.abc import Iterable
from dataclasses import replace

import polars as pl

from modelcheck.errors import ModelcheckError, at
from modelcheck.tables.computed import breaches
from modelcheck.tables.computed.steps import Steps
from modelcheck.tables.formula import Formula, InputFault
from modelcheck.tables.header import folded
from modelcheck.tables.load import load
from modelcheck.tables.sources import Source
from modelcheck.tables.table import Need, Origin, Request


class Recipes:
    """The conditions, derived columns and breaches of one request."""

    def __init__(self, request: Request) -> None:
        self.origins: list[Origin] = []  # the other tables that a contract's `in` has read
        self._request = request
        self._derived = {folded(name): text for name, text in request.derive}
        self._inputs: dict[Need, frozenset[Need]] = {}
        self._refusals: dict[Need, str] = {}
        self._values: list[tuple[Source, str, pl.Series]] = []

    def is_derived(self, name: str) -> bool:
        """Whether `derive` has a column of that name."""
        return folded(name) in self._derived

    def with_inputs(self, needs: Iterable[Need]) -> list[Need]:
        """The computed needs among these and beneath them, each after those that it rests on."""
        found: set[Need] = set()
        waiting = list(needs)
        while waiting:
            need = waiting.pop()
            if need not in found and (self._is_last(need) or self.is_derived(need.name)):
                found.add(need)
                waiting += self._inputs_of(need)
        places = {name: place for place, name in enumerate(self._derived)}

        def order(need: Need) -> tuple[int, str]:
            return len(places) if self._is_last(need) else places[folded(need.name)], need.column

        return sorted(found, key=order)

    def rest_on(self, computed: Iterable[Need]) -> set[Need]:
        """The inputs of computed needs. A baseline's may have to come from the model's tables."""
        inputs = {used for need in computed for used in self._inputs_of(need)}
        shared = (used for used in inputs if used.of_baseline and not self.is_derived(used.name))
        return inputs | {replace(used, of_baseline=False) for used in shared}

    def namesakes(self, computed: Iterable[Need]) -> set[Need]:
        """Needs that are met only if a table already has a derived column's name."""
        return {_namesake(need) for need in computed if not self._is_last(need)}

    def stored_names(self, name: str) -> list[str]:
        """The stored columns that a derived one is computed from, or else the name itself."""
        inputs = self.rest_on(self.with_inputs([Need(name, "key")]))
        names = {folded(used.name): used.name for used in inputs if not self.is_derived(used.name)}
        return sorted(names.values()) or [name]

    def meet(self, need: Need, steps: Steps) -> None:
        """Add the need's column to the steps, or else its fault."""
        try:
            if need in self._refusals:
                raise ModelcheckError(self._refusals[need])
            for used in self._inputs_of(need):
                if not self.is_derived(used.name):
                    steps.lend_to_baseline(used)
            with at(self._place(need)):
                steps.add(need, self._formula(need, steps))
        except InputFault as error:
            is_own = error.fault and not self._is_last(need) and "`derive: " not in error.fault
            steps.refuse(need, f"{self._place(need)}: {error.fault}" if is_own else error.fault)
        except ModelcheckError as error:
            steps.refuse(need, str(error))

    @staticmethod
    def _is_last(need: Need) -> bool:
        """Nothing rests on a condition or a breach."""
        return need.kind in ("condition", "breach")

    def _place(self, need: Need) -> str:
        if need.kind == "breach":
            return f"`{need.name}: {need.key}`"
        if need.kind == "condition":
            return f"`{need.name[:200]}`"
        lines = (
            line for name, line in self._request.derived_at if folded(name) == folded(need.name)
        )
        return "".join(f"{line}: " for line in lines) + f"`derive: {need.name}`"

    def _text(self, need: Need) -> str:
        return need.name if need.kind == "condition" else self._derived[folded(need.name)]

    def _inputs_of(self, need: Need) -> frozenset[Need]:
        if need not in self._inputs:
            try:
                with at(self._place(need)):
                    self._inputs[need] = self._found_inputs(need)
            except ModelcheckError as error:
                self._inputs[need], self._refusals[need] = frozenset(), str(error)
        return self._inputs[need]

    def _found_inputs(self, need: Need) -> frozenset[Need]:
        if need.kind == "breach":
            return breaches.inputs(need, self._request)
        from modelcheck.tables.expressions.formulas import inputs  # The parser is slow to import.

        found = inputs(need, self._text(need), self._request)
        if need.kind != "condition":
            names = list(self._derived)
            if {folded(used.name) for used in found} & {*names[names.index(folded(need.name)) :]}:
                raise ModelcheckError("it may use only the derived columns above it.")
        return found

    def _formula(self, need: Need, steps: Steps) -> Formula:
        if need.kind == "breach":
            return breaches.formula(need, self._request, steps.table, self._values_in)
        from modelcheck.tables.expressions.formulas import formula

        if need.kind != "condition" and _namesake(need) in steps.stored.kinds:
            raise ModelcheckError(
                f"the table already has a column {need.name!r}. Give the derived one another name."
            )
        return formula(need, self._text(need), self._request, steps.table)

    def _values_in(self, source: Source, column: str) -> pl.Series:
        for other, name, values in self._values:
            if other is source and name == column:
                return values
        need = Need(column, "key")
        table = load(source, Request(frozenset([need])), role="contract")
        pieces = table.parts.total(
            lambda part: [(0, [part.get_column(need.column).unique()])], list.__add__
        )
        values = pl.concat(pieces[0]).unique().drop_nulls()
        self._values.append((source, column, values))
        self.origins += [origin for origin in table.origins if origin not in self.origins]
        return values


def _namesake(need: Need) -> Need:
    return Need(need.name, "stored", need.of_baseline)
