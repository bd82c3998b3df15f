"""What stands in a metric's brackets: `(2)`, `("Unit price")`, `(beta=2, average=macro)`."""

import re
from math import inf
from typing import Any, get_args

from modelcheck.errors import ModelcheckError, did_you_mean, some
from modelcheck.metrics.declaration import Argument, Metric, Param
from modelcheck.rules import scalars
from modelcheck.rules.suite import Average

_ARGUMENT = re.compile(
    r"""\s*+(?:(\w++)\s*+=\s*+)?+("[^"]*+"|'[^']*+'|(?!["'])[^,()]*+)\s*+(?:,|\Z)"""
)


def parse_arguments(
    text: str, metric: Metric
) -> tuple[tuple[tuple[str, Argument], ...], str | None, Average | None]:
    """Every parameter with its value, then `label=` and `average=`."""
    given = _by_name(text, metric)
    arguments = []
    for param in metric.params:
        if param.name in given:
            arguments.append((param.name, _value(given.pop(param.name), param, metric)))
        elif param.required:
            raise ModelcheckError(f"{metric.name} needs {param.name!r}: {signature(metric)}.")
        else:
            arguments.append((param.name, param.default))
    if len(given) == 2:
        raise ModelcheckError(
            "give either label= or average=, since an average is over all labels."
        )
    label = _unquoted(given["label"]) if "label" in given else None
    return tuple(arguments), label, _average(given["average"]) if "average" in given else None


def signature(metric: Metric) -> str:
    """How a metric is called, such as `pinball(q=NUMBER, [column=COLUMN])`."""

    def spelt(param: Param) -> str:
        if param.default is not None:
            return f"{param.name}={param.default}"
        kind = {"column": "COLUMN", "any": "VALUE"}.get(param.kind, "NUMBER")
        return f"{param.name}={kind}" if param.required else f"[{param.name}={kind}]"

    return f"{metric.name}({', '.join(map(spelt, metric.params))})".removesuffix("()")


def _by_name(text: str, metric: Metric) -> dict[str, str]:
    own = [param.name for param in metric.params]
    names = own + (["label", "average"] if metric.per_label else [])
    given: dict[str, str] = {}
    position, text = 0, text.strip()
    while position < len(text):
        match = _ARGUMENT.match(text, position)
        if match is None or not _unquoted(match[2]):
            raise ModelcheckError(
                f"cannot read {some([text])} as parameters of {metric.name}. Write them like "
                'name=value, with "quotes" around a value that holds a comma or a bracket.'
            )
        if match[1] is None and (position or not own):
            remedy = f"It takes {some(names)}, as name=value." if names else "It takes none."
            raise ModelcheckError(
                f"{metric.name} has no parameter for {some([match[2]])}. {remedy}"
            )
        name = _known(match[1] or own[0], names, metric)
        if name in given:
            raise ModelcheckError(f"{metric.name} is given {name!r} twice. Keep one.")
        given[name], position = match[2].strip(), match.end()
    return given


def _known(typed: str, names: list[str], metric: Metric) -> str:
    for name in (typed, typed.casefold()):
        if name in names:
            return name
    remedy = did_you_mean(typed, names) or f" It takes {some(names) or 'none'}."
    raise ModelcheckError(f"{metric.name} has no parameter {some([typed])}.{remedy}")


def _unquoted(text: str) -> str:
    return (text[1:-1] if text.startswith(('"', "'")) else text).strip()


def _average(text: str) -> Any:
    average = _unquoted(text).casefold()
    if average not in get_args(Average):
        remedy = did_you_mean(average, get_args(Average))
        raise ModelcheckError(f"average is macro, weighted or micro, not {some([text])}.{remedy}")
    return average


def _value(text: str, param: Param, metric: Metric) -> Argument:
    if param.kind == "column":
        return _unquoted(text)
    if param.kind == "any":
        return _as_it_looks(text)
    what = f"{param.name!r} of {metric.name}"
    try:
        value = scalars.whole(text) if param.kind == "whole" else scalars.number(text)
    except ModelcheckError as error:
        raise ModelcheckError(f"for {what}, {error}") from None
    low, high = param.bounds
    is_share = low >= 0 and high <= 1
    if text.endswith("%") and not is_share:
        raise ModelcheckError(f"{what} is not a share, so write it without %.")
    if not (low < value < high if param.exclusive else low <= value <= high):
        remedy = scalars.as_percent(text, low, high) if is_share and value > 1 else ""
        raise ModelcheckError(f"{what} must be {allowed(param)}, and is {value:g}.{remedy}")
    return value


def allowed(param: Param) -> str:
    """A parameter's bounds in words, or nothing if it has none."""
    words = ("above", "below") if param.exclusive else ("at least", "at most")
    ends = zip(words, param.bounds, strict=True)
    return " and ".join(f"{word} {end:g}" for word, end in ends if abs(end) != inf)


def _as_it_looks(text: str) -> Argument:
    if re.fullmatch(r"[+-]?(0|[1-9][0-9]*)", text):
        return int(text)
    if re.fullmatch(rf"(?!0[0-9]){scalars.NUMBER} *%?", text):
        return scalars.number(text)
    return {"true": True, "false": False}.get(text.casefold(), _unquoted(text))
