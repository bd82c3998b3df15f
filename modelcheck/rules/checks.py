"""The grammar of a check: `precision >= 0.7`, `0.9 <= gap(fbeta(2)) <= baseline * 1.1`."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast, get_args

from modelcheck.errors import ModelcheckError, some
from modelcheck.metrics.declaration import Metric
from modelcheck.rules.arguments import parse_arguments
from modelcheck.rules.limits import is_limit, parse_limit, refuse_empty_range, refuse_wrong_way
from modelcheck.rules.suite import Aggregate, Check, Operator

MAX_LENGTH = 1000
COMPARISON = re.compile(r"([!<>=≤≥≠]+)")

_SPELLINGS = {"<": "<", "<=": "<=", "≤": "<=", "==": "==", ">=": ">=", "≥": ">=", ">": ">"}
_AGGREGATES = get_args(Aggregate)
_SLIPS = {"=": "==", "=>": ">=", "=<": "<="}
_MIRRORED: dict[Operator, Operator] = {"<": ">", "<=": ">=", "==": "==", ">=": "<=", ">": "<"}
_EXAMPLES = "Write it like `precision >= 0.7` or `0.9 <= calibration_ratio <= 1.1`."


def parse_check(text: str, find: Callable[[str], Metric]) -> Check:
    """Read a check. `find` gives the metric that has a name."""
    if len(text) > MAX_LENGTH:
        raise ModelcheckError(f"a check may have at most {MAX_LENGTH:,} characters.")
    outside, inside = _brackets(text)
    pieces = [piece.strip() for piece in COMPARISON.split(outside)]
    terms, operators = pieces[::2], [_operator(piece) for piece in pieces[1::2]]
    if len(operators) not in (1, 2) or not all(terms):
        raise ModelcheckError(f"{some([text])} does not compare a metric with a limit. {_EXAMPLES}")
    if len(operators) == 2:
        if {operator[0] for operator in operators} not in ({"<"}, {">"}) or not is_limit(terms[0]):
            raise ModelcheckError(
                f"{some([text])} is not a range. Give each check a rule of its own. {_EXAMPLES}"
            )
        name, sides = terms[1], [(_MIRRORED[operators[0]], terms[0]), (operators[1], terms[2])]
    elif is_limit(terms[0]) and not is_limit(terms[1]):
        name, sides = terms[1], [(_MIRRORED[operators[0]], terms[0])]
    else:
        name, sides = terms[0], [(operators[0], terms[1])]
    check = _measured(text, name, inside, find)
    check = replace(check, limits=tuple(parse_limit(*side, check) for side in sides))
    refuse_empty_range(check)
    _refuse_unfit_comparison(check)
    if check.estimated:
        _refuse_unfit_estimate(check)
    refuse_wrong_way(check, name.replace("()", f"({inside})"))
    return check


def _brackets(text: str) -> tuple[str, str]:
    """The text with its brackets emptied, and what they held, which may look like anything."""
    start, end = text.find("("), text.rfind(")")
    if start == end == -1:
        return text, ""
    if not 0 <= start < end:
        raise ModelcheckError(
            f"the brackets of {some([text])} do not pair up. Inside YAML's [...] or {{...}}, "
            "put quotes around a check that holds a comma."
        )
    return f"{text[: start + 1]}{text[end:]}", text[start + 1 : end]


def _operator(text: str) -> Operator:
    if text not in _SPELLINGS:
        remedy = f"Did you mean {_SLIPS[text]!r}?" if text in _SLIPS else "Use <, <=, ==, >= or >."
        raise ModelcheckError(f"{some([text])} is not a comparison. {remedy}")
    return cast(Operator, _SPELLINGS[text])


def _measured(text: str, term: str, inside: str, find: Callable[[str], Metric]) -> Check:
    """The check without its limits."""
    wrappers: list[Any] = []
    while (name := term.removesuffix("()").strip()).casefold() in (*_AGGREGATES, "estimated"):
        wrapper = name.casefold()
        if wrappers == ["estimated"] and wrapper in _AGGREGATES:
            raise ModelcheckError(
                f"each slice is estimated first: write {wrapper}(estimated(...))."
            )
        term, inside = _brackets(inside.strip())
        is_nested = wrapper in wrappers or (wrappers and wrapper in _AGGREGATES)
        if is_nested or not term.removesuffix("()").strip().isidentifier():
            outer = wrappers[0] if is_nested else wrapper
            raise ModelcheckError(f"{outer} takes one metric, as in `{outer}(recall)`.")
        wrappers.append(wrapper)
    metric = find(name)
    arguments, label, average = parse_arguments(inside if term.endswith("()") else "", metric)
    aggregate = next((wrapper for wrapper in wrappers if wrapper in _AGGREGATES), None)
    return Check(text, metric, (), arguments, label, average, aggregate, "estimated" in wrappers)


def _refuse_unfit_comparison(check: Check) -> None:
    metric, anchor = check.metric, check.anchor
    if check.aggregate and anchor == "overall":
        raise ModelcheckError(
            f"{check.aggregate} is one value for all slices, so it has no `overall`. "
            "Compare it with a number, baseline or reference."
        )
    if anchor == "baseline" and metric.compares_with_baseline:
        raise ModelcheckError(
            f"{metric.name} compares with the baseline already. Give a number as its limit."
        )
    if anchor == "usual" and metric.watches_slices and metric.unit == "seconds":
        raise ModelcheckError(
            f"{metric.name} looks at the whole table, not at a span, so it has no `usual`. "
            "Give a duration as its limit, such as 24h."
        )


def _refuse_unfit_estimate(check: Check) -> None:
    if not check.metric.estimable:
        raise ModelcheckError(
            f"{check.metric.name} cannot be estimated. A metric of labels, roc_auc and "
            "average_precision can."
        )
    if check.average == "samples":
        raise ModelcheckError(
            "an estimate is for one label a row, and average=samples is for several. "
            "Write average=macro, weighted or micro."
        )
    if check.anchor in ("baseline", "usual"):
        raise ModelcheckError(
            f"an estimate cannot be compared with `{check.anchor}`. "
            "Compare it with a number, reference or overall."
        )
