"""Every key of a rule file. The loader and the JSON Schema both come from here."""

from collections import Counter
from typing import Any, get_args

from modelcheck.errors import ModelcheckError, at, did_you_mean, some
from modelcheck.metrics.plugins import catalogue
from modelcheck.rules import scalars
from modelcheck.rules.nodes import Node
from modelcheck.rules.shapes import (
    TEXT,
    Schema,
    Shape,
    choice,
    list_of,
    located,
    mapping_of,
    one_or_more,
    or_none,
    record,
    scalar,
    short_or_long,
)
from modelcheck.rules.sources import PATH, SOURCE
from modelcheck.rules.suite import Period, Severity, Waiver


def _condition(node: Node) -> str:
    from modelcheck.tables.expressions.where import parse_condition

    text = TEXT.read(node)
    with at(node.place):
        return parse_condition(text).text


def _timezone(text: str) -> str:
    from zoneinfo import ZoneInfo, available_timezones

    try:
        ZoneInfo(text)
    except (KeyError, ValueError, OSError):
        # The nearest abbreviation or offset, as EST is to CEST, may be hours away.
        places = [zone for zone in available_timezones() if "/" in zone and "Etc/" not in zone]
        remedy = did_you_mean(text, places) or " Name one like Europe/Berlin."
        raise ModelcheckError(f"{some([text])} is not a known time zone.{remedy}") from None
    return text


def _time_format(text: str) -> str:
    if "%" not in text and text not in ("epoch_s", "epoch_ms"):
        raise ModelcheckError(
            f"{some([text])} is not a time format. Write epoch_s, epoch_ms, "
            "or strftime's codes in quotes, such as '%d/%m/%Y %H:%M'."
        )
    return text


def _distinct(values: tuple[str, ...]) -> tuple[str, ...]:
    if repeated := [value for value, times in Counter(values).items() if times > 1]:
        raise ModelcheckError(f"{some(repeated[:1])} is given twice. Keep one.")
    return values


def _slice_value(node: Node) -> str | None:
    is_null = node.value is None or (node.text in ("null", "~") and not node.quoted)
    return None if is_null else TEXT.read(node)


def _numeric(**bounds: float) -> Schema:
    return {"type": ["number", "string"], "pattern": f"^{scalars.NUMBER} *%?$", **bounds}


_DURATION: Schema = {"type": "string", "pattern": f"^{scalars.DURATION}$"}
_NUMBER = scalar(scalars.number, _numeric())
_SHARE = scalar(scalars.share, _numeric(minimum=0, maximum=1))
_NAMES = {"name": TEXT.about("Shown in reports."), "description": TEXT.about("Shown in reports.")}

# Options of a rule that may also stand at the top level, as every rule's default.
DEFAULTS = {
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
    "allow_missing": or_none(_SHARE).about("The share of rows that may lack a needed value."),
    "cutoff": or_none(_NUMBER).about("Label metrics take `score >= cutoff` as the prediction."),
    "confidence": or_none(
        scalar(scalars.confidence, _numeric(minimum=0.5, exclusiveMaximum=1))
    ).about("Judge by an interval at this level, such as 0.95."),
    "benefit_of_doubt": or_none(scalar(scalars.boolean, {"type": "boolean"})).about(
        "An interval that lies across the limit only warns."
    ),
}

_SLICE_VALUE = Shape(_slice_value, {"type": ["string", "number", "boolean", "null"]})
_WAIVER = record(
    {
        "until": scalar(scalars.day, {"type": "string", "format": "date"}).about("Its last day."),
        "reason": TEXT.about("Shown in reports."),
        "slice": mapping_of(_SLICE_VALUE, "a mapping of column to value").about(
            "The slice that is waived. Default: all of them."
        ),
    },
    required=["until", "reason"],
).then(lambda keys: Waiver(**keys))

_CHECK = located(Shape(TEXT.read, {"type": "string", "pattern": "[<>=≤≥]"}))
OPTIONS = {
    "check": _CHECK.about("What must be true, such as `precision >= 0.7`."),
    **_NAMES,
    "severity": choice(get_args(Severity)).about("A `warn` rule does not close the gate."),
    "by": one_or_more(TEXT).then(_distinct).about("Columns to slice by: one result per slice."),
    "every": choice(get_args(Period)).about("Slice by windows of the time column."),
    "allow_failing": _SHARE.about("The share of slices that may miss with only a warning."),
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


_RULE = short_or_long(
    _CHECK.then(lambda check: {"check": check}), Shape(_long_rule, _LONG_RULE.schema), "entries"
)

_MODEL_COLUMNS = {
    "prediction": TEXT.about("The predicted label or number. Default: y_pred."),
    "score": short_or_long(TEXT, mapping_of(TEXT, "a mapping of label to column"), "entries").about(
        "A column, a pattern such as 'p_{label}', or each label's column. Default: y_score."
    ),
}
_COLUMNS = {
    "target": TEXT.about("The truth. Default: y_true."),
    **_MODEL_COLUMNS,
    "weight": TEXT.about("Each row's sampling weight."),
    "id": TEXT.about("What tables are joined on."),
    "time": TEXT.about("What `every` and `last` go by."),
    "cluster": TEXT.about("Rows that share its value are not independent."),
    "query": TEXT.about("For ranking: the query."),
    "item": TEXT.about("For ranking: the item, which breaks ties."),
}

_BASELINE = {
    "data": SOURCE.about("Its own table, joined on `id`."),
    "columns": record(_MODEL_COLUMNS).about("Its columns. Default: as for the main model."),
    "cutoff": or_none(_NUMBER).about("Its cutoff. Default: as for the main model."),
}


def _baseline(node: Node) -> Any:
    """A table alone is short for `{data: table}`."""
    entries = node.entries
    in_python = node.line is None
    if entries is None or (in_python and not entries.keys() & _BASELINE.keys()):
        return {"data": SOURCE.read(node)}
    return record(_BASELINE).read(node)


KEYS = {
    **_NAMES,
    "data": SOURCE.about("The prediction table. Paths are relative to the rule file."),
    "columns": record(_COLUMNS).about("The column that plays each role."),
    "positive": TEXT.about("The positive label."),
    "labels": list_of(TEXT).then(_distinct).about("Every label. Any other is an error."),
    "targets": SOURCE.about("A table that holds the target column, joined on `id`."),
    "baseline": Shape(_baseline, {"anyOf": [PATH.schema, record(_BASELINE).schema]}).about(
        "Another model on the same rows."
    ),
    "reference": SOURCE.about("Other rows with the same columns, such as the training data."),
    "timezone": scalar(_timezone, TEXT.schema).about("The zone of the time column. Default: UTC."),
    "time_format": scalar(_time_format, TEXT.schema).about("strftime's, epoch_s or epoch_ms."),
    "plugins": one_or_more(located(PATH)).about("Python files or modules that define evaluators."),
    "rules": list_of(located(_RULE)).about("Each is a check, or a mapping of `check` and options."),
    **DEFAULTS,
}

NOW = scalar(scalars.moment, {})  # an option of a run, not a key


def json_schema() -> Schema:
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "modelcheck rule file",
        **record(KEYS, required=["rules"]).schema,
    }
