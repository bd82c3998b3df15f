"""`@evaluator`: a plain function as a metric. Its signature says what it is given."""

import re
from collections.abc import Callable, Sequence
from inspect import Parameter, signature
from math import inf
from typing import Any, get_args

from modelcheck.errors import ModelcheckError, did_you_mean
from modelcheck.metrics.declaration import Column, Param
from modelcheck.metrics.registry import Better, F, metric, plugin_file
from modelcheck.rows import InputKind
from modelcheck.tallies import PerRowFunction, PlainFunction

_ROLES: dict[str, InputKind] = {
    "target": "label or number",
    "prediction": "label or number",
    "score": "score",
}
_GIVEN = (*_ROLES, "weight", "labels")


def evaluator(
    *misplaced: object,
    better: Better = None,
    name: str | None = None,
    bounds: tuple[float, float] = (-inf, inf),
    aliases: Sequence[str] = (),
    per_row: bool = False,
) -> Callable[[F], F]:
    """Declare a plain function of a slice's rows, or with `per_row`, of one row.

    It names what it wants of `target`, `prediction`, `score`, `weight` and `labels`. A role that
    is annotated `str` gets its cells as they are. Keyword-only parameters are the check's, and one
    that is annotated `Column` gets the column that the check names. It returns one number. Of a
    `per_row` function, the metric is the mean.

    >>> import modelcheck
    >>> @modelcheck.evaluator(better="higher", per_row=True)
    ... def same_start(target: str, prediction: str):
    ...     return target[0] == prediction[0]
    >>> data = {"y_true": ["Paris", "Rome"], "y_pred": ["Parma", "Oslo"]}
    >>> modelcheck.evaluate("same_start >= 0.5", data).results[0].value
    0.5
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
        for parameter in given:
            _refuse_unknown(called, parameter, per_row)
        roles: dict[str, InputKind] = {
            role.name: "text" if role.annotation in (str, "str") else _ROLES[role.name]
            for role in given
            if role.name in _ROLES
        }
        params = [_param(parameter) for parameter in given if parameter.name not in _GIVEN]
        if not roles and all(param.kind != "column" for param in params):
            raise ModelcheckError(
                f"evaluator {called!r} reads no column. Give it a parameter `target`, "
                "`prediction` or `score`, or one that is annotated modelcheck.Column."
            )

        def of_all_rows(value: Any) -> Any:
            return value

        def of_each_row(total: Any, weight: Any) -> Any:
            return total / weight

        formula = of_each_row if per_row else of_all_rows
        formula.__doc__ = function.__doc__
        metric(
            (PerRowFunction if per_row else PlainFunction)(function, called, roles, bounds),
            better=better,
            name=called,
            bounds=bounds,
            aliases=aliases,
            params=params,
            plugin=plugin_file(function),
        )(formula)
        return function

    return declare


def _refuse_unknown(name: str, given: Parameter, per_row: bool) -> None:
    if per_row and given.name == "weight":
        raise ModelcheckError(
            f"evaluator {name!r} takes 'weight', but its mean is weighted for it."
        )
    may_be_positional = given.kind is given.POSITIONAL_OR_KEYWORD
    is_known = given.name in _GIVEN or given.default is not given.empty
    if not (given.kind is given.KEYWORD_ONLY or (may_be_positional and is_known)):
        raise ModelcheckError(
            f"evaluator {name!r} takes {str(given)!r}, which is not a role. Roles are "
            f"{', '.join(_GIVEN)}; the check's parameters go after a `*`."
            + did_you_mean(given.name, _GIVEN)
        )


def _param(given: Parameter) -> Param:
    required = given.default is given.empty
    default = None if required else given.default
    if _is_column(given.annotation):
        required = default is None
        return Param(
            given.name,
            "column",
            required=required,
            default=default,
            reads="number or text",
            shared=True,
        )
    return Param(given.name, "any", required=required, default=default)


def _is_column(annotation: Any) -> bool:
    if isinstance(annotation, str):  # as under `from __future__ import annotations`
        return re.search(r"\bColumn\b", annotation) is not None
    return annotation is Column or Column in get_args(annotation)
