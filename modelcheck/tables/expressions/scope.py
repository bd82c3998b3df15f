"""What a name in an expression stands for, and a record of the columns that were asked for."""

from dataclasses import dataclass, field, replace
from typing import Literal, Protocol

import polars as pl

from modelcheck.errors import ModelcheckError
from modelcheck.tables.expressions.operands import column_name
from modelcheck.tables.expressions.syntax import Node, ValueKind
from modelcheck.tables.formula import require
from modelcheck.tables.header import folded
from modelcheck.tables.table import Kind, Need, Request, Table


@dataclass(frozen=True)
class Scope:
    """An expression is translated twice: to learn what to read, and again once that is read."""

    owner: Need  # the need that is being computed
    request: Request
    table: Table | None = None
    durations: frozenset[str] = frozenset()  # derived columns that hold a length of time
    needs: set[Need] = field(default_factory=set)
    texts: Literal["key", "text"] = "key"  # "text" keeps a cell's spaces and spelling
    words_are_null: bool = False  # whether a word such as NA counts as NULL here
    deriving: bool = False  # whether this is a derived column's value, outside of any test

    def column(self, node: Node, kind: Kind) -> pl.Expr:
        """The column, read as that kind. Its fault becomes the expression's."""
        need = self.need(node, kind)
        if self.table and require(self.table, need) in self.table.widths:
            raise ModelcheckError(f"{need.name!r} holds several numbers in each row, not one.")
        self.needs.add(need)
        return pl.col(need.column)

    def natural(self, node: Node) -> Kind | None:
        """What the column's cells turned out to be. None if that is not known, or not yet."""
        need = self.need(node, "natural")
        if self.table is None:
            self.needs.add(need)
        return self.table.kinds.get(need) if self.table else None

    def refuse_duration(self, node: Node) -> None:
        """Nobody can tell whether `delay > 3` means days or seconds."""
        if folded(name := column_name(node)) in self.durations:
            raise ModelcheckError(
                f"{name!r} is a length of time. Compare it with an INTERVAL, or divide it by one, "
                f"as in {name} / INTERVAL '1 day'."
            )

    def missing_words(self, node: Node) -> frozenset[str]:
        """The column's words for no value."""
        return self.request.missing_in(column_name(node))

    def testing(self) -> "Scope":
        """The scope of one test, which keeps its own record of needs."""
        return replace(self, needs=set(), texts="key", words_are_null=False, deriving=False)

    @property
    def is_role(self) -> bool:
        """Whether this is a target or a model's output, which an empty cell must not make up."""
        return self.owner.kind != "condition" and folded(self.owner.name) in self.request.roles

    @property
    def joined(self) -> bool:
        """Whether the table may have rows that the model left out."""
        return self.table is not None and len(self.table.origins) > 1

    def need(self, node: Node, kind: Kind) -> Need:
        """A reading of the column, in the table that the computed need is of."""
        return replace(
            self.owner,
            name=column_name(node),
            kind=kind,
            quoted=bool(node.this.args.get("quoted")),
            lenient=self.owner.lenient and kind in ("number", "time"),
        )


class Translate(Protocol):
    """`translate.value`, which is handed to the files that it calls, for their operands."""

    def __call__(
        self, node: Node, kind: ValueKind, scope: Scope, natural: bool = False
    ) -> pl.Expr: ...
