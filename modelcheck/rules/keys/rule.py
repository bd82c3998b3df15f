"""The options of one rule. Some may also stand at the top level, as every rule's default."""

from typing import Any, get_args

from modelcheck.errors import ModelcheckError, at, some
from modelcheck.metrics.plugins import catalogue
from modelcheck.rules import scalars
from modelcheck.rules.keys.columns import RULE_COLUMNS
from modelcheck.rules.nodes import Node
from modelcheck.rules.shapes import (
    BOOLEAN,
    SHARE,
    TEXT,
    Schema,
    Shape,
    choice,
    distinct,
    list_of,
    located,
    mapping_of,
    numeric,
    one_or_more,
    or_none,
    record,
    scalar,
    short_or_long,
)
from modelcheck.rules.suite import Cutoff, Period, Severity, Waiver
from modelcheck.tables.expressions import parse_condition


def _condition(node: Node) -> str:
    text = TEXT.read(node)
    with at(node.place):
        return parse_condition(text).text


def _cutoff(text: str) -> Cutoff:
    if text.casefold() == "top":
        return "top"
    if text[0].isalpha():
        raise ModelcheckError(f"{some([text])} is neither a finite number nor the word top.")
    return scalars.number(text)


def _slice_value(node: Node) -> str | None:
    is_null = node.value is None or (node.text in ("null", "~") and not node.quoted)
    return None if is_null else TEXT.read(node)


def _waiver(keys: dict[str, Any]) -> Waiver:
    start = keys.pop("from", None)
    if start and start > keys["until"]:
        raise ModelcheckError(f"`from` ({start}) is after `until` ({keys['until']}). Swap them.")
    return Waiver(**keys, start=start)


_DURATION: Schema = {"type": "string", "pattern": f"^{scalars.DURATION}$"}
CUTOFF = or_none(scalar(_cutoff, {"anyOf": [numeric(), {"const": "top"}]}))
SEVERITY = choice(get_args(Severity)).about("A `warn` rule does not close the gate.")
NAMES = {"name": TEXT.about("Shown in reports."), "description": TEXT.about("Shown in reports.")}

DEFAULTS = {
    "owner": or_none(TEXT).about("Who answers for a miss. Shown in reports and messages."),
    "where": or_none(Shape(_condition, TEXT.schema)).about(
        "A SQL condition on the table's columns. The top level's and a rule's own both apply."
    ),
    "last": or_none(scalar(scalars.span, _DURATION)).about("Keep only recent rows, such as 7d."),
    "delay": or_none(scalar(scalars.duration, _DURATION)).about(
        "End `last` this long before now, for labels that arrive late."
    ),
    "skip_below": or_none(scalar(scalars.count, {"type": "integer", "minimum": 0})).about(
        "Skip a slice with less support than this."
    ),
    "allow_missing": or_none(SHARE).about("The share of rows that may lack a needed value."),
    "cutoff": CUTOFF.about(
        "Label metrics take `score >= cutoff` as the prediction, or with top, the best label."
    ),
    "confidence": or_none(
        scalar(scalars.confidence, numeric(minimum=0.5, exclusiveMaximum=1))
    ).about("Judge by an interval at this level, such as 0.95."),
    "benefit_of_doubt": or_none(BOOLEAN).about(
        "An interval that lies across the limit only warns."
    ),
}

_NAME_LIST = one_or_more(TEXT).then(distinct)
_DAY = scalar(scalars.day, {"type": "string", "format": "date"})
_SLICE_VALUE = Shape(_slice_value, {"type": ["string", "number", "boolean", "null"]})
_SLICE = mapping_of(_SLICE_VALUE, "a mapping of column to value")
_WAIVER = record(
    {
        "from": _DAY.about("Its first day. Default: at once."),
        "until": _DAY.about("Its last day."),
        "reason": TEXT.about("Shown in reports."),
        "slice": _SLICE.about("The slice that is waived. Default: all of them."),
    },
    required=["until", "reason"],
).then(_waiver)
_SLICE_LIMIT = record(
    {
        "slice": _SLICE.about("The slice that has a limit of its own."),
        "limit": located(TEXT).about("The number that replaces the check's."),
    },
    required=["slice", "limit"],
)

_CHECK = located(Shape(TEXT.read, {"type": "string", "pattern": "[<>=≤≥]"}))
OPTIONS = {
    "check": _CHECK.about("What must be true, such as `precision >= 0.7`."),
    **NAMES,
    "severity": SEVERITY,
    "columns": record(RULE_COLUMNS).about("Columns of its own, in place of the top level's."),
    "by": _NAME_LIST.about("Columns to slice by: one result per slice."),
    "every": choice(get_args(Period)).about("Slice by windows of the time column."),
    "slices": list_of(located(short_or_long(_SLICE_VALUE, _SLICE, "entries"))).about(
        "Slices that must be there: values of `by`, or for several columns, mappings."
    ),
    "limits": one_or_more(_SLICE_LIMIT).about("Other limits for some slices."),
    "for_each": _NAME_LIST.about("The columns that `each` stands for: names and glob patterns."),
    "except": _NAME_LIST.about("Names and glob patterns that `for_each` leaves out."),
    "against": choice(["usual"]).about("Measure drift from earlier weeks, not from `reference`."),
    "sequential": BOOLEAN.about("Judge the windows of `every` together, as one running test."),
    "allow_failing": SHARE.about("The share of slices that may miss with only a warning."),
    "waive": one_or_more(_WAIVER).about("Misses that only warn until a date."),
    **DEFAULTS,
}
_LONG_RULE = record(OPTIONS, required=["check"])


def _long_rule(node: Node) -> Any:
    """`accuracy: 0.9` is how other tools write a limit."""
    key, limit = next(iter((node.entries or {}).items()), ("check", node))
    if key not in OPTIONS and (metric := catalogue().get(key.partition("(")[0].casefold())):
        text = limit.text or "LIMIT"
        sign = "" if text[0] in "<>=≤≥" else "<= " if metric.better == "lower" else ">= "
        raise limit.error(
            f"unknown key {some([key])}. Write a check as a comparison, such as "
            f"`{key[:60]} {sign}{text[:60]}`."
        )
    return _LONG_RULE.read(node)


RULE = short_or_long(
    _CHECK.then(lambda check: {"check": check}), Shape(_long_rule, _LONG_RULE.schema), "entries"
)
