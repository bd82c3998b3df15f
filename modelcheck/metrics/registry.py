"""The catalogue, and the two decorators that add to it. Built-in metrics use the same door."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import wraps
from inspect import Parameter, cleandoc, signature
from math import inf
from typing import Any, Literal, TypeVar, get_args

from modelcheck.errors import ModelcheckError, did_you_mean
from modelcheck.metrics.declaration import Count, Family, Metric, Param, Unit
from modelcheck.metrics.tallies import ROLES, Function, Sums, Tally, Term, parameters

F = TypeVar("F", bound=Callable[..., Any])
Better = Literal["higher", "lower"] | None

CATALOGUE: dict[str, Metric] = {}  # under each name and alias, in lower case
_RESERVED = {"gap", "ratio", "baseline", "reference", "overall"}
_EVALUATOR_ROLES = ("target", "prediction", "score", "weight")


def register(new: Metric) -> None:
    """Add a metric. It replaces a plugin of the same name, as when a notebook's cell runs again."""
    if new.family == "Custom":
        import modelcheck.metrics.builtin  # noqa: F401  (first, so that a clash is seen)

    if fault := next(_faults(new), None):
        raise ModelcheckError(f"evaluator {new.name!r} {fault}")
    if new.family == "Custom":
        new = _answerable(new)
    CATALOGUE.update({name.casefold(): new for name in (new.name, *new.aliases)})


def metric(
    tally: Tally,
    *,
    better: Better,
    name: str | None = None,
    family: Family = "Custom",
    bounds: tuple[float, float] = (-inf, inf),
    unit: Unit | None = None,
    aliases: Sequence[str] = (),
    params: Sequence[Param] = (),
    per_label: bool | None = None,
    support: Count = "rows",
    trials: Count | None = None,
    undefined: str | None = None,
    interval: bool = True,
    **traits: Any,
) -> Callable[[F], F]:
    """Declare a formula over the sums of a tally. It then streams, and runs on Spark.

    The docstring's first paragraph is the meaning, and its second the definition. The formula
    gets arrays. Keep it to arithmetic, without `abs`: intervals differentiate it.
    """

    def declare(formula: F) -> F:
        meaning, _, definition = cleandoc(formula.__doc__ or "").partition("\n\n")
        of_one_label = isinstance(tally, Sums) and "positive" in tally.inputs
        register(
            Metric(
                name=name or getattr(formula, "__name__", ""),
                meaning=" ".join(meaning.split()),
                definition=" ".join(definition.split()),
                tally=tally,
                formula=formula,
                better=better,
                family=family,
                bounds=bounds,
                unit=unit or ("share" if bounds in [(0, 1), (-1, 1)] else "units"),
                aliases=tuple(aliases),
                params=tuple(params),
                per_label=of_one_label if per_label is None else per_label,
                support=support,
                trials=trials,
                undefined=undefined,
                interval=interval,
                **traits,
            )
        )
        return formula

    return declare


def mean(faults: dict[str, Term] | None = None, **declared: Any) -> Callable[[F], F]:
    """Declare a metric that is the mean of one term. It takes the keywords of `metric`."""

    def declare(term: F) -> F:
        def formula(total: Any, weight: Any) -> Any:
            return total / weight

        formula.__name__, formula.__doc__ = term.__name__, term.__doc__
        metric(Sums({"total": term}, faults=faults or {}), **declared)(formula)
        return term

    return declare


def evaluator(
    *misplaced: object,
    better: Better = None,
    name: str | None = None,
    bounds: tuple[float, float] = (-inf, inf),
    aliases: Sequence[str] = (),
) -> Callable[[F], F]:
    """Declare a plain function of a slice's rows.

    It names the roles that it wants (`target`, `prediction`, `score`, `weight`) and gets them as
    NumPy arrays. Its keyword-only parameters are the check's. It returns one number.
    """
    if misplaced or better is None:
        raise ModelcheckError(
            'an evaluator says which way is better: @evaluator(better="lower") or "higher"'
        )

    def declare(function: F) -> F:
        called = name or getattr(function, "__name__", "")
        if not callable(function):
            raise ModelcheckError(f"evaluator {called!r} must be a function")
        given = signature(function).parameters.values()
        roles = [one.name for one in given if one.name in _EVALUATOR_ROLES]
        for one in given:
            optional = one.kind is one.POSITIONAL_OR_KEYWORD and one.default is not one.empty
            by_name = one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)
            if not (one.kind is one.KEYWORD_ONLY or optional or (by_name and one.name in roles)):
                raise ModelcheckError(
                    f"evaluator {called!r} takes {str(one)!r}, which is not a role. Roles are "
                    f"{', '.join(_EVALUATOR_ROLES)}; the check's parameters go after a `*`."
                    + did_you_mean(one.name, _EVALUATOR_ROLES)
                )
        tally = Function(tuple(role for role in roles if role != "weight"), "weight" in roles)
        params = [_param(one) for one in given if one.name not in roles]
        return metric(
            tally, better=better, name=called, bounds=bounds, aliases=aliases, params=params
        )(function)

    return declare


def _answerable(new: Metric) -> Metric:
    """Whatever a user's code raises becomes an error that names the evaluator."""

    def guarded(function: Term) -> Term:
        @wraps(function)
        def run(**inputs: Any) -> Any:
            try:
                return function(**inputs)
            except (Exception, SystemExit) as error:
                cause = f"{type(error).__name__}: {error}"
                raise ModelcheckError(f"evaluator {name!r} raised {cause}") from error

        return run

    name, tally = new.name, new.tally
    if isinstance(tally, Sums):
        kinds = (tally.terms, tally.largest, tally.faults)
        terms, largest, faults = ({key: guarded(one[key]) for key in one} for one in kinds)
        tally = Sums(terms, largest, faults, tally.bins and guarded(tally.bins))
    return replace(new, tally=tally, formula=guarded(new.formula))


def _param(given: Parameter) -> Param:
    required = given.default is given.empty
    return Param(given.name, "any", required=required, default=None if required else given.default)


def _faults(new: Metric) -> Iterator[str]:
    for name in (new.name, *new.aliases):
        known = CATALOGUE.get(name.casefold())
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) or name.casefold() in _RESERVED:
            yield f"cannot be called {name!r} in a check. Give it another name."
        if known and known.family != "Custom":
            yield f"would replace the built-in metric {known.name!r}. Give it another name."
    if new.better not in ("higher", "lower", None):
        yield f"has better={new.better!r}. Write 'higher' or 'lower'."
    if not new.bounds[0] < new.bounds[1]:
        yield f"has the bounds {new.bounds}. Give the lower one first."
    if not isinstance(new.tally, get_args(Tally)):
        yield "needs a tally, such as modelcheck.Sums, before its keywords."
    named = {param.name for param in new.params}
    for name in named & {"label", "average"}:
        yield f"has a parameter {name!r}, which checks keep for choosing among labels. Rename it."
    if isinstance(new.tally, Function) and not new.tally.roles:
        yield "reads no column. Give it a parameter `target`, `prediction` or `score`."
    if isinstance(new.tally, Sums):
        sums = {*new.tally.terms, *new.tally.largest, "weight"}
        for name in new.tally.inputs - named - {*ROLES, "now"}:
            yield f"has a term that takes {name!r}. Terms take {', '.join(ROLES)} or a parameter."
        for name in set(parameters(new.formula)) - named - sums:
            yield f"has a formula that takes {name!r}. Its sums are {', '.join(sorted(sums))}."
