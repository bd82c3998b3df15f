"""Every key of a rule file. The loader and the JSON Schema both come from here.

`KEYS` has the top level's, and `json_schema` describes them all to an editor.
"""

from dataclasses import replace
from typing import Any

from modelcheck.errors import ModelcheckError, did_you_mean, some
from modelcheck.rules import scalars
from modelcheck.rules.keys.columns import COLUMNS, MODEL_COLUMNS
from modelcheck.rules.keys.contract import CONTRACT
from modelcheck.rules.keys.rule import CUTOFF, DEFAULTS, NAMES, RULE
from modelcheck.rules.nodes import Node
from modelcheck.rules.shapes import (
    TEXT,
    Schema,
    Shape,
    choice,
    distinct,
    list_of,
    located,
    mapping_of,
    one_or_more,
    record,
    scalar,
)
from modelcheck.rules.sources import PATH, SOURCE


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


_BASELINE = {
    "data": SOURCE.about("Its own table, joined on `id`."),
    "columns": record(MODEL_COLUMNS).about("Its columns. Default: as for the main model."),
    "cutoff": CUTOFF.about("Its cutoff. Default: as for the main model."),
}


def long_baseline(node: Node) -> Node:
    """A baseline in its long form. A table alone is short for `{data: table}`."""
    entries = node.entries
    in_python = node.line is None
    if entries is None or (in_python and not entries.keys() & _BASELINE.keys()):
        return replace(node, value={"data": node})
    return node


def _baseline(node: Node) -> Any:
    return record(_BASELINE).read(long_baseline(node))


KEYS = {
    **NAMES,
    "extends": one_or_more(located(PATH)).about("Rule files to start from. The later one wins."),
    "data": SOURCE.about("The prediction table. Paths are relative to the rule file."),
    "columns": record(COLUMNS).about("The column that plays each role."),
    "derive": mapping_of(located(TEXT), "a mapping of name to SQL expression").about(
        "Columns that are computed from each row. One may use those above it."
    ),
    "missing": list_of(TEXT, may_be_empty=True)
    .then(frozenset)
    .about("The texts that stand for no value, in place of NA, null and the like."),
    "positive": TEXT.about("The positive label."),
    "labels": list_of(TEXT).then(distinct).about("Every label. Any other is an error."),
    "targets": SOURCE.about("A table that holds the target column, joined on `id`."),
    "baseline": Shape(_baseline, {"anyOf": [PATH.schema, record(_BASELINE).schema]}).about(
        "Another model on the same rows."
    ),
    "reference": SOURCE.about("Other rows with the same columns, such as the training data."),
    "timezone": scalar(_timezone, TEXT.schema).about("The zone of the time column. Default: UTC."),
    "time_format": scalar(_time_format, TEXT.schema).about("strftime's, epoch_s or epoch_ms."),
    "plugins": one_or_more(located(PATH)).about("Python files or modules that define evaluators."),
    "contract": CONTRACT.about("What the cells of each column may hold."),
    "extra_columns": choice(["allow", "warn", "error"]).about(
        "What comes of a column that the contract does not list. Default: allow."
    ),
    "rules": list_of(located(RULE)).about("Each is a check, or a mapping of `check` and options."),
    **DEFAULTS,
}

NOW = scalar(scalars.moment, {})  # an option of a run, not a key


def json_schema() -> Schema:
    """The JSON Schema of a rule file."""
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "modelcheck rule file",
        **record(KEYS).schema,
        "anyOf": [{"required": [key]} for key in ("rules", "contract", "extends")],
    }
