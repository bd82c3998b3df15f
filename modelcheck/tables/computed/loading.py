"""A table with its conditions, derived columns and breaches.

What is computed rests on stored columns. Those are read by `tables.load` with the rest, and each
part then gains its computed columns as it passes.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from modelcheck.errors import ModelcheckError
from modelcheck.tables import load as stored
from modelcheck.tables.computed.ids import WithDerivedId
from modelcheck.tables.computed.recipes import Recipes
from modelcheck.tables.computed.steps import Roles, Steps
from modelcheck.tables.header import fitting, folded
from modelcheck.tables.sources import Source
from modelcheck.tables.table import Kind, Need, Request, Table


def load_computed(
    data: Source,
    request: Request,
    *,
    targets: Source | None = None,
    baseline: Source | None = None,
    id: str | Sequence[str] | None = None,
    target: str | None = None,
    outputs: Collection[str] = (),
    role: str = "data",
    strict: bool = True,
) -> Table:
    """Read the stored columns that the request rests on, and add the computed ones."""
    request = replace(request, now=request.now or datetime.now(UTC))
    ids = {folded(name) for name in ([id] if isinstance(id, str) else id or ())}
    joined_on = [
        name for name, _ in request.derive if (targets or baseline) and folded(name) in ids
    ]
    for name in joined_on:
        data = WithDerivedId(data, name, request)
        targets = targets and WithDerivedId(targets, name, request)
        baseline = baseline and WithDerivedId(baseline, name, request)
        request = replace(request, derive=tuple(pair for pair in request.derive if pair[0] != name))

    derived = [name for name, _ in request.derive]
    request = replace(request, roles=_derived_roles(request, derived))
    recipes = Recipes(request)
    fitted = {need for pattern in request.patterns for need in fitting(pattern, derived)}
    required = request.needs | fitted
    kinds: tuple[Kind, ...] = ("natural", "key") if request.everything else ()
    spare = {Need(name, kind) for name in derived for kind in kinds} - required - request.optional
    computed = recipes.with_inputs(required | request.optional | spare)
    table = stored.load(
        data,
        _stored_request(request, recipes, required, computed) if computed else request,
        targets=targets,
        baseline=baseline,
        id=id,
        target=recipes.stored_names(target) if target and computed else target,
        outputs=outputs,
        role=role,
        strict=strict and not computed,
    )
    if joined_on:
        table = replace(table, header=tuple(name for name in table.header if name not in joined_on))
    if not computed:
        return table

    steps = Steps(table, Roles(folded(target or ""), frozenset(map(folded, outputs))))
    for need in computed:
        recipes.meet(need, steps)
    helpers = recipes.rest_on(computed) | set(computed) | recipes.namesakes(computed)
    helpers -= required | request.optional | {need for need in helpers if _is_extra(need, request)}
    table = steps.finished(helpers, unreported=helpers | spare, origins=recipes.origins)
    if strict:
        _raise_first(table.side_faults.values(), table.faults)
    return table


def _derived_roles(request: Request, derived: list[str]) -> frozenset[str]:
    """The folded names of the derived targets and outputs, and of those that they rest on."""
    roles = [Need(name, "natural") for name in request.roles]
    roles += [need for role in roles if "{label}" in role.name for need in fitting(role, derived)]
    return frozenset(folded(need.name) for need in Recipes(request).with_inputs(roles))


def _stored_request(
    request: Request, recipes: Recipes, required: frozenset[Need], computed: list[Need]
) -> Request:
    needs = {*required, *recipes.rest_on(recipes.with_inputs(required))}.difference(computed)
    optional = {*request.optional, *recipes.rest_on(computed)}.difference(computed, needs)
    return replace(
        request,
        needs=frozenset(needs),
        optional=frozenset(optional | recipes.namesakes(computed)),
        # A row's time is not known as it is read, if it is derived.
        spans=None if request.spans and request.spans[0] in computed else request.spans,
    )


def _is_extra(need: Need, request: Request) -> bool:
    """Whether `everything` asks for it."""
    return request.everything and need in (Need(need.name, "natural"), Need(need.name, "key"))


def _raise_first(of_tables: Iterable[str], of_needs: Mapping[Need, str]) -> None:
    for fault in (*of_tables, *(of_needs[need] for need in sorted(of_needs, key=str))):
        raise ModelcheckError(fault)
