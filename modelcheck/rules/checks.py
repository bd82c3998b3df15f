"""The grammar of a check: `precision >= 0.7`, `0.9 <= gap(fbeta(2)) <= baseline * 1.1`."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast

from modelcheck.errors import ModelcheckError, some
from modelcheck.metrics.declaration import Metric
from modelcheck.rules.arguments import parse_arguments
from modelcheck.rules.limits import is_limit, parse_limit, refuse_empty_range
from modelcheck.rules.suite import Check, Operator

MAX_LENGTH = 1000
COMPARISON = re.compile(r"([!<>=≤≥≠]+)")

_SPELLINGS = {"<": "<", "<=": "<=", "≤": "<=", "==": "==", ">=": ">=", "≥": ">=", ">": ">"}
_SLIPS = {"=": "==", "=>": ">=", "=<": "<="}
_MIRRORED: dict[Operator, Operator] = {"<": ">", "<=": ">=", "==": "==", ">=": "<=", ">": "<"}
_EXAMPLES = "Write it like `precision >= 0.7` or `0.9 <= calibration_ratio <= 1.1`."


def parse_check(text: str, find: Callable[[str], Metric]) -> Check:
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
    name = term.removesuffix("()").strip()
    spread: Any = name.casefold() if name.casefold() in ("gap", "ratio") else None
    if spread:
        term, inside = _brackets(inside.strip())
        name = term.removesuffix("()").strip()
        if not name.isidentifier() or name.casefold() in ("gap", "ratio"):
            raise ModelcheckError(f"{spread} takes one metric, as in `{spread}(recall)`.")
    metric = find(name)
    arguments, label, average = parse_arguments(inside if term.endswith("()") else "", metric)
    return Check(text, metric, (), arguments, label, average, spread)
