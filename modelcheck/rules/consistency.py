"""Keys that are each sound, but need one another."""

from collections.abc import Mapping

from modelcheck.errors import ModelcheckError, did_you_mean
from modelcheck.rules.nodes import Node
from modelcheck.rules.suite import Columns, Rule, Suite

# An option that does nothing without another.
NEEDS = {"delay": "last", "benefit_of_doubt": "confidence"}


def check_rule(rule: Rule, columns: Columns, places: Mapping[str, Node]) -> None:
    """`places` has the node of each option that the rule was given, by itself or as a default."""
    check = rule.check
    keys = _slice_keys(rule)
    if len(set(keys)) < len(keys):
        raise places["by"].error(
            f"two slices would have the key {max(keys, key=keys.count)!r}. Rename that column."
        )
    if check.aggregate and check.anchor == "overall":
        raise places["check"].error(
            f"{check.aggregate} is one value for all slices, so it has no `overall`. "
            "Compare it with a number, baseline or reference."
        )
    if not keys and (check.aggregate or check.anchor == "overall"):
        raise places["check"].error(
            f"{check.aggregate or 'overall'} compares slices, and this rule has none. "
            "Add `by`, `every` or label=each."
        )
    for option in ("every", "last"):
        if getattr(rule, option) and not columns.time:
            raise places[option].error(f"`{option}` needs times. Add {_naming('time')}.")
    for option, needed in NEEDS.items():
        if getattr(rule, option) and not getattr(rule, needed):
            raise places[option].error(without(option))
    if check.metric.family == "Ranking" and not columns.query:
        raise places["check"].error(
            f"{check.metric.name} is a mean over queries. Add {_naming('query')}."
        )
    for key in (key for waiver in rule.waive for key in waiver.slice):
        if check.aggregate:
            raise places["waive"].error(
                f"{check.aggregate} gives one result, so its waiver takes no `slice`."
            )
        if key not in keys:
            raise places["waive"].error(
                f"the waiver names {key!r}, but the rule is sliced by "
                f"{', '.join(keys) or 'nothing'}.{did_you_mean(key, keys)}"
            )


def without(option: str) -> str:
    return f"`{option}` does nothing without `{NEEDS[option]}`. Add that, or remove this."


def check_joins(suite: Suite, places: Mapping[str, Node]) -> None:
    joined = {"targets": suite.targets, "baseline": suite.baseline and suite.baseline.data}
    for key, source in joined.items():
        if source and not suite.columns.id:
            raise places[key].error(f"the {key} table is joined on an id. Add {_naming('id')}.")


def require_tables(suite: Suite) -> None:
    """What `lint` lets pass, since a later run can supply it."""
    if suite.data is None:
        raise ModelcheckError(
            f"{suite.file or suite.name}: there is no table to check. Give it as `data`: "
            "in the rule file, with --data (--modelcheck-data in pytest), or as data= in Python."
        )
    for rule in suite.rules:
        if rule.check.anchor == "baseline" and suite.baseline is None:
            raise ModelcheckError(
                f"{rule.place}: this rule compares with a baseline, and none was given. "
                "Add `baseline: {columns: {prediction: COLUMN}}`, or its table with --baseline."
            )
        is_drift = rule.check.metric.family == "Drift"
        if (is_drift or rule.check.anchor == "reference") and suite.reference is None:
            raise ModelcheckError(
                f"{rule.place}: this rule compares with a reference table, and none was given. "
                "Add `reference: TABLE`."
            )


def _slice_keys(rule: Rule) -> list[str]:
    window = [rule.every] if rule.every else []
    return [*rule.by, *window, *(["label"] if rule.check.label == "each" else [])]


def _naming(role: str) -> str:
    return f"`columns: {{{role}: COLUMN}}`, or --column {role}=COLUMN"
