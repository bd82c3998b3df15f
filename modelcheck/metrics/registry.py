"""The catalogue, and the decorators that add to it. Built-in metrics use them too."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial, wraps
from inspect import cleandoc
from math import inf
from pathlib import Path
from typing import Any, Literal, TypeVar

from modelcheck.errors import ModelcheckError
from modelcheck.metrics.declaration import Family, Metric, Param, Unit
from modelcheck.rows import Count
from modelcheck.tallies import Sums, Tally, Term

F = TypeVar("F", bound=Callable[..., Any])
Better = Literal["higher", "lower"] | None

CATALOGUE: dict[str, Metric] = {}  # under each name and alias, in lower case
_RESERVED = {"gap", "ratio", "average", "estimated", "baseline", "reference", "overall", "usual"}


def register(new: Metric) -> None:
    """Add a metric. It replaces a plugin of the same name, as when a notebook's cell runs again."""
    if fault := next(_faults(new), None):
        raise ModelcheckError(f"evaluator {new.name!r} {fault}")
    if new.plugin:
        guarded = partial(_guarded, new.name)
        new = replace(new, tally=new.tally.with_terms(guarded), formula=guarded(new.formula))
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
    gets arrays, with an entry for each slice. `Sums` has an example.
    """

    def declare(formula: F) -> F:
        meaning, _, definition = cleandoc(formula.__doc__ or "").partition("\n\n")
        called = name or getattr(formula, "__name__", "")
        if not isinstance(tally, Tally):
            raise ModelcheckError(
                f"evaluator {called!r} needs a tally, such as modelcheck.Sums, before its keywords."
            )
        register(
            Metric(
                name=called,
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
                per_label=tally.traits.one_against_rest if per_label is None else per_label,
                support=support,
                trials=trials,
                undefined=undefined,
                interval=interval,
                **{"plugin": plugin_file(formula), **traits},
            )
        )
        return formula

    return declare


def mean(
    faults: dict[str, Term] | None = None, tally: Callable[..., Tally] = Sums, **declared: Any
) -> Callable[[F], F]:
    """Declare a metric that is the mean of one term. It takes the keywords of `metric`."""

    def declare(term: F) -> F:
        def formula(total: Any, weight: Any) -> Any:
            return total / weight

        formula.__name__, formula.__doc__ = term.__name__, term.__doc__
        metric(tally({"total": term}, faults=faults or {}), **declared)(formula)
        return term

    return declare


def plugin_file(function: Term) -> Path | None:
    """The file that defines a function, unless it is one of modelcheck's own."""
    if (getattr(function, "__module__", None) or "").startswith("modelcheck.metrics."):
        return None
    code = getattr(getattr(function, "__wrapped__", function), "__code__", None)
    return Path(code.co_filename if code else "").absolute()


def _guarded(name: str, function: Term) -> Term:
    """Whatever a user's code raises becomes an error that names the evaluator."""

    @wraps(function)
    def run(**inputs: Any) -> Any:
        try:
            return function(**inputs)
        except (Exception, SystemExit) as error:
            cause = f"{type(error).__name__}: {error}"
            raise ModelcheckError(f"evaluator {name!r} raised {cause}") from error

    return run


def _faults(new: Metric) -> Iterator[str]:
    for name in (new.name, *new.aliases):
        known = CATALOGUE.get(name.casefold())
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) or name.casefold() in _RESERVED:
            yield f"cannot be called {name!r} in a check. Give it another name."
        if known and not known.plugin:
            yield f"would replace the built-in metric {known.name!r}. Give it another name."
    if new.better not in ("higher", "lower", None):
        yield f"has better={new.better!r}. Write 'higher' or 'lower'."
    if not new.bounds[0] < new.bounds[1]:
        yield f"has the bounds {new.bounds}. Give the lower one first."
    named = {param.name for param in new.params}
    for name in named & {"label", "average"}:
        yield f"has a parameter {name!r}, which checks keep for choosing among labels. Rename it."
    if new.plugin:
        yield from new.tally.mistakes(named, new.formula)
