"""Which table, and which of its columns, meets each need."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from modelcheck.errors import ModelcheckError, did_you_mean, some
from modelcheck.tables.header import find_column, fitting, folded
from modelcheck.tables.matrices import misnamed_matrices
from modelcheck.tables.raw import Raw
from modelcheck.tables.table import Kind, Need, Request, Side

_COMPARED_AS: tuple[Kind, ...] = ("list", "number", "key")


class SideFault(Exception):
    """Why a table cannot be joined. If it is `data`, no other table can be joined to it."""

    def __init__(self, side: Side, message: str) -> None:
        self.side, self.message = side, message


@dataclass(frozen=True)
class Roles:
    """The columns that have a meaning in a join."""

    ids: tuple[str, ...] = ()
    targets: frozenset[str] = frozenset()  # The target, or those that it is derived from, folded.
    outputs: frozenset[str] = frozenset()  # The model's own, which no other table may stand in for.


@dataclass(frozen=True)
class Plan:
    """What to read from each table."""

    columns: Mapping[Side, Mapping[Need, str]]  # What each table reads, and from which column.
    suppliers: Mapping[Need, tuple[Side, ...]]  # The first that has a row gives its value.
    faults: Mapping[Need, str]  # Why no table supplies a need.
    unasked: frozenset[Need]  # Read only because the request is for `everything`.
    ids: tuple[Need, ...] = ()
    targets: frozenset[str] = frozenset()
    truths: tuple[Need, ...] = ()  # The ways to read the target, on which all tables must agree.


def plan_columns(
    raws: Mapping[Side, Raw], left_out: Mapping[Side, str], request: Request, roles: Roles
) -> Plan:
    """Find each need in the headers. No table stands in for one that is `left_out`."""
    every_side: list[Side] = [*raws, *left_out]
    of_baseline = {need.name for need in request.needs | request.patterns if need.of_baseline}
    own = set(map(folded, roles.outputs | of_baseline))
    columns: dict[Side, dict[Need, str]] = {side: {} for side in raws}
    suppliers: dict[Need, tuple[Side, ...]] = {}
    faults: dict[Need, str] = {}

    targets = roles.targets
    if len(targets) > 1:  # Some of its inputs may be features, or the model's own columns.
        targets -= own.union(map(folded, roles.ids))
        if "targets" in raws:
            targets &= set(map(folded, raws["targets"].header))

    def is_target(need: Need) -> bool:
        return folded(need.name) in targets

    def may_supply(need: Need) -> list[Side]:
        if need.of_baseline:
            return ["baseline" if "baseline" in every_side else "data"]
        if need in fitted:
            return ["data"]
        if "targets" in every_side and not need.of_data and is_target(need):
            return ["targets"]
        return ["data"] if folded(need.name) in own else every_side

    def read(need: Need, sides: Iterable[Side]) -> tuple[Side, ...]:
        found = {
            side: column
            for side in sides
            if side in raws
            and (column := find_column(need.name, raws[side].header, raws[side].name)) is not None
        }
        for side, column in found.items():
            columns[side][need] = column
        return tuple(found)

    fitted: list[Need] = []
    for pattern in sorted(request.patterns, key=lambda need: need.column):
        side: Side = "baseline" if pattern.of_baseline and "baseline" in every_side else "data"
        if side in left_out:
            faults[pattern] = left_out[side]
        else:
            fitted += fitting(pattern, raws[side].header)
    asked = dict.fromkeys([*sorted(request.needs, key=lambda need: need.column), *fitted])
    unasked = _everything(raws) if request.everything else []
    for need in dict.fromkeys([*unasked, *asked, *request.optional]):
        try:
            sides = read(need, may_supply(need))
        except ModelcheckError as error:  # The header has the name twice.
            faults[need] = str(error)
            continue
        if sides:
            suppliers[need] = sides
        elif need in asked:
            faults[need] = _unmet(need, may_supply(need), raws, left_out)
        if need.kind == "natural" and len(sides) > 1:  # The tables may differ on what it is.
            read(replace(need, kind="key"), sides)
    if any(raw.matrices for raw in raws.values()):
        for need, fault in misnamed_matrices(raws, columns, request.labels):
            faults[need] = fault
            suppliers.pop(need, None)
    plan = Plan(columns, suppliers, faults, frozenset(unasked) - asked.keys())
    if len(raws) == 1:
        return plan

    ids = tuple(Need(name, "key") for name in roles.ids)
    used = [need for need in asked if is_target(need) and need.kind != "stored"]
    spelt = {folded(need.name): need.name for need in reversed(used)}
    ways = {(folded(need.name), need.kind if need.kind in _COMPARED_AS else "key") for need in used}
    truths = tuple(
        Need(spelt[name], kind) for name in spelt for kind in _COMPARED_AS if (name, kind) in ways
    )
    is_also_an_output = "targets" in raws and not own.isdisjoint(targets)
    for side in raws:
        try:
            if absent := [need for need in ids if not read(need, [side])]:
                raise SideFault(side, _unmet(absent[0], [side], raws, {}))
            for truth in truths:
                if truth not in faults and (side == "targets" or not is_also_an_output):
                    read(truth, [side])
        except ModelcheckError as error:
            raise SideFault(side, str(error)) from None
    return replace(plan, ids=ids, targets=targets, truths=truths)


def _everything(raws: Mapping[Side, Raw]) -> list[Need]:
    """Each column that has a name of its own, in the order of the tables."""
    names: dict[str, None] = {}
    for raw in raws.values():
        earlier = set(map(folded, names))
        counts = Counter(column.strip() for column in raw.header)
        names |= {
            name: None
            for name, n in counts.items()
            if name and n == 1 and folded(name) not in earlier
        }
    kinds: tuple[Kind, ...] = ("natural", "key")
    return [Need(name, kind) for name in names for kind in kinds]


def _unmet(
    need: Need, sides: list[Side], raws: Mapping[Side, Raw], left_out: Mapping[Side, str]
) -> str:
    """Why none of these tables supplies the need."""
    searched = [raws[side] for side in sides if side in raws]
    reasons = list(dict.fromkeys(left_out[side] for side in sides if side in left_out))
    if nested := [raw.absent[need.name] for raw in searched if need.name in raw.absent]:
        reasons.insert(0, nested[0])
    elif searched:
        header = list(dict.fromkeys(column for raw in searched for column in raw.header))
        quotes = " In `where`, text goes in 'single quotes'." if need.quoted else ""
        reasons.insert(
            0,
            f"{' and '.join(raw.name for raw in searched)}: there is no column {need.name!r}."
            f"{did_you_mean(need.name, header)}{quotes} "
            f"The columns are {some(header, 40) or 'none'}.",
        )
    return " ".join(reasons)
