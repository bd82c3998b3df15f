"""What stands in a metric's brackets: `(2)`, `("Unit price", 0.9)`, `(beta=2)`, `(price > 0)`."""

import re
from collections.abc import Iterator, Sequence
from math import inf
from typing import Any, get_args

from modelcheck.errors import ModelcheckError, did_you_mean, some
from modelcheck.metrics.declaration import Argument, Metric, Param
from modelcheck.rules import scalars
from modelcheck.rules.shapes import distinct
from modelcheck.rules.suite import Average, Opaque
from modelcheck.tables.expressions import parse_condition

_ARGUMENT = re.compile(
    r"""\s*+(?:(\w++)\s*+=\s*+)?+("[^"]*+"|'[^']*+'|(?!["'])[^,()]*+)\s*+(?:,|\Z)"""
)

Arguments = tuple[tuple[str, Argument], ...]


def parse_arguments(text: str, metric: Metric) -> tuple[Arguments, str | None, Average | None]:
    """Every parameter with its value, then `label=` and `average=`."""
    if isinstance(metric, Opaque):
        return _as_written(text, metric)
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
    label = _unquoted(given["label"][0]) if "label" in given else None
    average = _average(given["average"][0], metric) if "average" in given else None
    return tuple(arguments), label, average


def signature(metric: Metric) -> str:
    """How a metric is called, such as `pinball(q=NUMBER, [column=COLUMN])`."""

    def spelt(param: Param) -> str:
        if param.kind in ("condition", "columns"):
            return "CONDITION" if param.kind == "condition" else "COLUMN, ..."
        if param.default is not None:
            default = str(param.default)
            return f"{param.name}={default.lower() if param.kind == 'flag' else default}"
        kinds = {"column": "COLUMN", "any": "VALUE", "choice": "|".join(param.choices)}
        kind = (kinds | {"flag": "true|false"}).get(param.kind, "NUMBER")
        return f"{param.name}={kind}" if param.required else f"[{param.name}={kind}]"

    return f"{metric.name}({', '.join(map(spelt, metric.params))})".removesuffix("()")


def _pieces(text: str, metric: Metric) -> Iterator[tuple[str | None, str]]:
    """Each argument's name, if it is given one, and its text."""
    position, text = 0, text.strip()
    while position < len(text):
        match = _ARGUMENT.match(text, position)
        if match is None or not _unquoted(match[2]):
            raise ModelcheckError(
                f"cannot read {some([text])} as parameters of {metric.name}. Write them like "
                'name=value, with "quotes" around a value that holds a comma or a bracket.'
            )
        yield match[1], match[2].strip()
        position = match.end()


def _by_name(text: str, metric: Metric) -> dict[str, list[str]]:
    """The texts that each parameter is given. Only a list of columns has more than one."""
    if text.strip() and metric.params and metric.params[0].kind == "condition":
        return {metric.params[0].name: [text.strip()]}
    names = [param.name for param in metric.params] + ["label", "average"] * metric.per_label
    unfilled = list(metric.params)  # those that can still be given by position
    given: dict[str, list[str]] = {}
    for typed, value in _pieces(text, metric):
        if typed is not None:
            name, unfilled = _known(typed, names, metric), []
            if name in given:
                raise ModelcheckError(f"{metric.name} is given {name!r} twice. Keep one.")
        elif unfilled:
            name = (unfilled[0] if unfilled[0].kind == "columns" else unfilled.pop(0)).name
        else:
            remedy = f"It takes {some(names)}, as name=value." if names else "It takes none."
            raise ModelcheckError(f"{metric.name} has no parameter for {some([value])}. {remedy}")
        given.setdefault(name, []).append(value)
    return given


def _as_written(text: str, metric: Opaque) -> tuple[Arguments, str | None, None]:
    """Arguments whose meaning is not known. One without a name is named by its position."""
    pieces = enumerate(_pieces(text, metric))
    arguments = sorted((name or str(position), value) for position, (name, value) in pieces)
    labels = (_unquoted(value) for name, value in arguments if name.casefold() == "label")
    return tuple(arguments), next(labels, None), None


def _known(typed: str, names: list[str], metric: Metric) -> str:
    for name in (typed, typed.casefold()):
        if name in names:
            return name
    remedy = did_you_mean(typed, names) or f" It takes {some(names) or 'none'}."
    raise ModelcheckError(f"{metric.name} has no parameter {some([typed])}.{remedy}")


def _unquoted(text: str) -> str:
    return (text[1:-1] if text.startswith(('"', "'")) else text).strip()


def _average(text: str, metric: Metric) -> Any:
    average = _chosen(text, "average", get_args(Average))
    if average == "samples" and "prediction" not in metric.roles:
        raise ModelcheckError(
            f"average=samples compares each row's set of labels, and {metric.name} reads scores. "
            "Write average=macro, weighted or micro."
        )
    return average


def _chosen(text: str, what: str, choices: Sequence[str]) -> str:
    word = _unquoted(text).casefold()
    if word not in choices:
        raise ModelcheckError(
            f"{what} is one of {', '.join(choices)}, not {some([text])}."
            + did_you_mean(word, choices)
        )
    return word


def _value(texts: list[str], param: Param, metric: Metric) -> Argument:
    text, what = texts[0], f"{param.name!r} of {metric.name}"
    match param.kind:
        case "column":
            return _unquoted(text)
        case "columns":
            return distinct(tuple(map(_unquoted, texts)))
        case "condition":
            return parse_condition(text, metric.name).text
        case "choice":
            return _chosen(text, what, param.choices)
        case "flag":
            return _chosen(text, what, ("true", "false")) == "true"
        case "any":
            return _as_it_looks(text)
    return _number(text, param, what)


def _number(text: str, param: Param, what: str) -> float:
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
