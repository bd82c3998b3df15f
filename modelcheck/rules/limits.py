"""The limit of a check, and the slips in one that would make a gate pass or fail for ever."""

import re
from math import inf
from typing import Any, get_args

from modelcheck.errors import ModelcheckError, did_you_mean, some
from modelcheck.metrics.declaration import Unit
from modelcheck.rules import scalars
from modelcheck.rules.suite import Anchor, Check, Limit, Opaque, Operator

_ANCHOR = rf"(?P<anchor>(?ai:{'|'.join(get_args(Anchor))}))"
_ANCHOR_FIRST = re.compile(rf"{_ANCHOR}(?:\s*(?P<sign>[-+*])\s*(?P<amount>\S.*))?")
_ANCHOR_LAST = re.compile(rf"(?P<amount>.*?\S)\s*(?P<sign>[+*])\s*{_ANCHOR}")
_WRONG_WAYS = [("higher", "<"), ("lower", ">")]
_MINUS = "\N{MINUS SIGN}"


def is_limit(term: str) -> bool:
    return bool(re.match(rf"[-+.0-9{_MINUS}]|{_ANCHOR}\b", term))


def parse_limit(operator: Operator, text: str, check: Check) -> Limit:
    text = text.replace(_MINUS, "-")
    match = _ANCHOR_FIRST.fullmatch(text) or _ANCHOR_LAST.fullmatch(text)
    if match is None:
        return Limit(operator, plain_limit(text, check))
    anchor: Any = match["anchor"].casefold()
    if match["sign"] is None:
        return Limit(operator, 0.0, anchor)
    if match["sign"] == "*":
        return Limit(operator, 0.0, anchor, _factor(match["amount"], check))
    return Limit(operator, _margin(anchor, match["sign"], match["amount"], check), anchor)


def refuse_empty_range(check: Check) -> None:
    if len(check.limits) < 2:
        return
    upper, lower = sorted(check.limits, key=lambda limit: limit.operator[0])
    if upper.anchor != lower.anchor:
        if upper.anchor and lower.anchor:
            raise ModelcheckError(
                f"one check cannot use both {lower.anchor} and {upper.anchor}. Write two rules."
            )
        return
    # Unless the metric can be negative, a larger factor gives a larger limit.
    no_smaller = lower.factor == upper.factor or (
        lower.factor > upper.factor and scale(check)[2] >= 0
    )
    is_point = (lower.number, lower.factor) == (upper.number, upper.factor)
    is_closed = (lower.operator, upper.operator) == (">=", "<=")
    if no_smaller and lower.number >= upper.number and not (is_point and is_closed):
        raise ModelcheckError(
            f"no value can meet {some([check.text])}. Write a range as `low <= metric <= high`."
        )


def refuse_wrong_way(check: Check, term: str) -> None:
    """Refuse one limit that a worse model meets more easily. `term` is what the check measures."""
    limit, *others = check.limits
    by_aggregate = {"gap": "lower", "ratio": "higher"}
    better = by_aggregate.get(check.aggregate or "", check.metric.better)
    if others or not limit.anchor or (better, limit.operator[0]) not in _WRONG_WAYS:
        return
    turned = f"{limit.operator.translate(str.maketrans('<>', '><'))} {limit.anchor}"
    if limit.factor != 1:
        turned += f" * {2 - limit.factor if limit.factor < 2 else 1 / limit.factor:.6g}"
    elif limit.number:
        turned += f" {'+' if limit.number < 0 else '-'} {abs(limit.number):.12g}"
    raise ModelcheckError(
        f"a {better} {scale(check)[0]} is better, so the worst model would meet this limit. "
        f"Did you mean `{term} {turned}`? A guard against too good a value is written as a range."
    )


def scale(check: Check) -> tuple[str, Unit, float, float]:
    """The name, unit and bounds of what the check measures."""
    metric = check.metric
    low, high = metric.bounds
    if check.aggregate == "ratio":
        return f"ratio({metric.name})", "share", 0, 1
    if check.aggregate == "gap":
        return f"gap({metric.name})", metric.unit, 0, high - low
    return metric.name, metric.unit, low, high


def _amount(text: str, check: Check) -> float:
    may_be_time = scale(check)[1] == "seconds" or isinstance(check.metric, Opaque)
    if may_be_time and text[-1].isalpha():
        return scalars.duration(text).total_seconds()
    return scalars.number(text)


def plain_limit(text: str, check: Check) -> float:
    """A limit that is a number, in the units and the range of what the check measures."""
    if text[0].isalpha() or re.search(_ANCHOR, text):
        remedy = did_you_mean(text.split()[0], get_args(Anchor))
        raise ModelcheckError(
            f"{some([text])} is not a limit. A limit is a finite number, or baseline, reference, "
            f"overall or usual, alone or with one +, - or * and a number.{remedy}"
        )
    name, unit, low, high = scale(check)
    value = _amount(text, check)
    if text.endswith("%") and unit in ("units", "seconds"):
        raise ModelcheckError(f"{name} is not a share, so write its limit without %.")
    if not text.endswith("%") and unit == "relative" and value > 1:
        raise ModelcheckError(
            f"{name} is a fraction, so {text} would mean {value * 100:g}%. Did you mean {text}%?"
        )
    if not low <= value <= high:
        remedy = scalars.as_percent(text, low, high) if unit == "share" else ""
        if check.aggregate == "ratio" and value < 2:
            remedy = " It is the smallest over the largest, so one lower limit covers both ways."
        raise ModelcheckError(
            f"the limit {text} is outside the range of {name}, {in_words(low, high)}.{remedy}"
        )
    return value


def _margin(anchor: str, sign: str, text: str, check: Check) -> float:
    name, unit, low, high = scale(check)
    amount = _amount(text, check)
    margin = -amount if sign == "-" else amount
    if text.endswith("%"):
        scaled = f"`{anchor} * {1 + margin:.12g}` for a share of the {anchor}'s value"
        points = amount if unit in ("share", "relative", "any") else amount * 100
        raise ModelcheckError(
            f"`{anchor} {sign} {text}` could mean points or percent. "
            f"Write `{anchor} {sign} {points:.12g}` for a difference, or {scaled}."
        )
    if abs(margin) >= high - low or (unit == "relative" and abs(margin) >= 1):
        raise ModelcheckError(
            f"a margin of {text} is too wide for {name}. "
            f"Did you mean `{anchor} {sign} {amount / 100:.12g}`?"
        )
    return margin


def _factor(text: str, check: Check) -> float:
    factor = scalars.number(text)
    if factor == 0 or (factor < 0 <= scale(check)[2]):
        raise ModelcheckError(f"the factor {text} must be above 0, such as 1.02.")
    return factor


def in_words(low: float, high: float) -> str:
    if (low, high) == (-inf, inf):
        return "any number"
    if high == inf:
        return f"{low:g} or more"
    return f"{high:g} or less" if low == -inf else f"{low:g} to {high:g}"
