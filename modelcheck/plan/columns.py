"""The columns behind a metric's inputs, and how a table must read each kind of input."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from modelcheck.rows import InputKind
from modelcheck.rules.suite import Cutoff
from modelcheck.tables.header import folded
from modelcheck.tables.table import Kind, Need

LABEL = "{label}"

# For each kind of input, the ways in which its column is read. The first gives the values. The rest
# show what the column holds, and give the values if it holds lists or numbers.
READ_AS: Mapping[InputKind, tuple[Kind, ...]] = {
    "number": ("number",),
    "time": ("time",),
    "weight": ("number",),
    "relevance": ("number",),
    "label": ("key", "list"),
    "condition": ("condition",),
    "presence": ("stored", "natural"),
    "key": ("key", "natural"),
    "fingerprint": ("key", "natural"),
    "text": ("text",),
    "texts": ("stored", "list", "text"),
    "label or number": ("key", "natural"),
    "number or time": ("natural",),
    "number or text": ("natural",),
    "number or category": ("natural",),
}


class ColumnUse(NamedTuple):
    """One input of a metric, and the column that it is read from. A key may have several."""

    name: str
    kind: InputKind
    columns: tuple[Need, ...]
    is_identifier: bool = False  # its cells are taken as they are, whatever else it holds
    # A contract matches missing words exactly, so it need not know whether the column has numbers.
    is_of_contract: bool = False

    def read_as(self, kind: Kind) -> Need:
        """The first column, read in another way."""
        return replace(self.columns[0], kind=kind)

    @property
    def missing(self) -> Need:
        """The rows that break the contract's `missing`, found with its other breaches."""
        return replace(self.columns[0], kind="breach", key="missing")

    @property
    def needs(self) -> list[Need]:
        """Every way in which its columns must be read."""
        if self.is_of_contract:
            return [*self.columns, self.missing] if self.kind == "presence" else [*self.columns]
        others = () if self.is_identifier else READ_AS[self.kind][1:]
        return [*self.columns, *(replace(c, kind=kind) for c in self.columns for kind in others)]


@dataclass(frozen=True)
class Model:
    """Where one model's outputs are."""

    prediction: str
    score: str | Mapping[str, str]
    cutoff: Cutoff | None
    apart: bool = False  # they are in the baseline's own table
    target: str = ""  # the target's name, if that is in a table of its own

    def need(self, name: str, kind: Kind) -> Need:
        """One of the model's columns, in the table that has its outputs."""
        return Need(name, kind, self.apart, not self.apart and folded(name) == folded(self.target))

    @property
    def score_needs(self) -> list[Need]:
        """A name that holds `{label}` stands for every column that fits it."""
        if not isinstance(self.score, str):
            return [self.need(name, "number") for name in self.score.values()]
        return [self.need(self.score, "natural" if LABEL in self.score else "number")]
