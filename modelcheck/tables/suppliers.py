"""Which table, and which of its columns, meets each need."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

from modelcheck.errors import ModelcheckError, did_you_mean, some
from modelcheck.tables.header import find_column, fitting, folded
from modelcheck.tables.raw import Raw
from modelcheck.tables.table import Kind, Need, Request, Side


@dataclass(frozen=True)
class Plan:
    columns: Mapping[Side, Mapping[Need, str]]  # what each table reads, and from which column
    suppliers: Mapping[Need, tuple[Side, ...]]  # the first that has a row gives its value
    id: Need | None = None
    target: Need | None = None  # every table that has it must agree on it


def plan_columns(
    raws: Mapping[Side, Raw],
    request: Request,
    id: str | None,
    target: str | None,
    outputs: frozenset[str],
) -> Plan:
    of_baseline = {need.name for need in request.needs | request.patterns if need.of_baseline}
    fitted = dict(_fitted(raws, request))
    own = set(map(folded, outputs | of_baseline))

    def may_supply(need: Need) -> list[Side]:
        if need in fitted:
            return [fitted[need]]
        if need.of_baseline:
            return ["baseline" if "baseline" in raws else "data"]
        if "targets" in raws and not need.of_data and folded(need.name) == folded(target or ""):
            return ["targets"]
        return ["data"] if folded(need.name) in own else list(raws)

    asked = [*sorted(request.needs, key=lambda need: need.column), *fitted]
    needs = dict.fromkeys([*_everything(raws), *asked] if request.everything else asked)
    needs |= dict.fromkeys(request.optional)
    columns: dict[Side, dict[Need, str]] = {side: {} for side in raws}

    def read(need: Need, sides: list[Side]) -> tuple[Side, ...]:
        for side in sides:
            if (found := find_column(need.name, raws[side].header, raws[side].name)) is not None:
                columns[side][need] = found
        return tuple(side for side in sides if need in columns[side])

    suppliers = {need: read(need, may_supply(need)) for need in needs}
    for need, sides in suppliers.items():
        if not sides and need in asked:
            raise _absent(need, [raws[side] for side in may_supply(need)])
        if need.kind == "natural" and len(sides) > 1:  # in case the tables differ on what it is
            read(replace(need, kind="key"), list(sides))
    suppliers = {need: sides for need, sides in suppliers.items() if sides}
    if id is None:
        return Plan(columns, suppliers)

    key = Need(id, "key")
    for side, raw in raws.items():
        if not read(key, [side]):
            raise _absent(key, [raw])
    used = [need for need in asked if folded(need.name) == folded(target or "")]
    truth = used[0] if used else None
    if truth:
        truth = Need(truth.name, "number" if any(n.kind == "number" for n in used) else "key")
        is_also_an_output = "targets" in raws and folded(truth.name) in own
        read(truth, ["targets"] if is_also_an_output else list(raws))
    return Plan(columns, suppliers, key, truth)


def _fitted(raws: Mapping[Side, Raw], request: Request) -> list[tuple[Need, Side]]:
    found: list[tuple[Need, Side]] = []
    for pattern in sorted(request.patterns, key=lambda need: need.column):
        side: Side = "baseline" if pattern.of_baseline and "baseline" in raws else "data"
        found += [(need, side) for need in fitting(pattern, raws[side].header)]
    return found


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


def _absent(need: Need, raws: list[Raw]) -> ModelcheckError:
    header = list(dict.fromkeys(column for raw in raws for column in raw.header))
    quotes = " In `where`, text goes in 'single quotes'." if need.quoted else ""
    return ModelcheckError(
        f"{' and '.join(raw.name for raw in raws)}: there is no column {need.name!r}."
        f"{did_you_mean(need.name, header)}{quotes} The columns are {some(header, 40) or 'none'}."
    )
