"""Terms: NumPy functions that name what they want, and are given just that."""

from collections.abc import Callable, Iterable, Mapping
from inspect import signature
from typing import Any

import numpy as np

from modelcheck.rows import InputKind

Term = Callable[..., Any]
ABSENT = object()  # an input that is not given, so that the function's own default holds
# The imaginary step of a complex-step derivative. Nothing is subtracted, so it can be tiny.
STEP = 1e-20

_NUMBERS: Mapping[str, InputKind] = {"target": "number", "prediction": "number"}
ROW_INPUTS: Mapping[str, Mapping[str, InputKind]] = {
    "target": {"target": "number"},
    "prediction": {"prediction": "number"},
    "error": _NUMBERS,
    "centred_target": {"target": "number"},
    "centred_error": _NUMBERS,
    "positive": {"target": "label"},
    "score": {"score": "score"},
    "scores": {"target": "label", "score": "score"},
    "true_score": {"target": "label", "score": "score"},
}
"""What a term over rows may name, with the role and the kind of each column that it is made of."""


def parameters(*functions: Term | None) -> tuple[str, ...]:
    """The names that some functions take."""
    names: list[str] = []
    for function in filter(None, functions):
        code = getattr(function, "__code__", None)
        if code is None or hasattr(function, "__wrapped__"):
            names += signature(function).parameters
        else:  # `signature` is slow, and this is asked for every batch
            names += code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return tuple(dict.fromkeys(names))


def roles_of(names: Iterable[str]) -> dict[str, InputKind]:
    """The columns behind some inputs. If the target is a label, so is the prediction."""
    pairs = [pair for name in names for pair in ROW_INPUTS.get(name, {}).items()]
    of_labels = ("target", "label") in pairs
    return {role: "label" if of_labels and role in _NUMBERS else kind for role, kind in pairs}


def call(function: Term, inputs: Callable[[str], Any]) -> Any:
    """Give a term or a formula what it names. What it cannot divide becomes NaN, in silence."""
    wanted = {}
    for name in parameters(function):
        if (value := inputs(name)) is not ABSENT:
            wanted[name] = value
    with np.errstate(all="ignore"):
        return function(**wanted)
