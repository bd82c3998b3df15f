"""Keys that are each sound, but need one another or rule one another out."""

from collections.abc import Iterator, Mapping
from typing import Any

from modelcheck.errors import ModelcheckError, did_you_mean
from modelcheck.metrics.declaration import Metric
from modelcheck.rules.nodes import Node
from modelcheck.rules.suite import Check, Columns, Cutoff, Opaque, Rule, Suite
from modelcheck.tables.expressions import parse_condition

# An option that does nothing without another.
NEEDS = {"delay": "last", "benefit_of_doubt": "confidence"}

Faults = Iterator[tuple[str, str]]  # the option that is at fault, and the message


def check_rule(rule: Rule, columns: Columns, places: Mapping[str, Node]) -> None:
    """`places` has the node of each option that the rule was given, by itself or as a default."""
    for faults in (_needs(rule, columns), _slicing(rule), _past(rule), _sequential(rule)):
        for option, message in faults:
            raise places[option].error(message)


def without(option: str, needed: str) -> str:
    """The message for an option that needs another."""
    return f"`{option}` does nothing without `{needed}`. Add that, or remove this."


def _needs(rule: Rule, columns: Columns) -> Faults:
    metric = rule.check.metric
    for option in ("every", "last"):
        if getattr(rule, option) and not columns.time:
            yield option, f"`{option}` needs times. Add {_naming('time')}."
    for option, needed in NEEDS.items():
        if getattr(rule, option) and not getattr(rule, needed):
            yield option, without(option, needed)
    if "query" in metric.roles and not columns.query:
        yield "check", f"{metric.name} is a mean over queries. Add {_naming('query')}."
    if rule.confidence and "confidence" in rule.own_options and not metric.interval:
        yield "confidence", f"{metric.name} has no interval for `confidence` to set. Remove it."
    if rule.for_each and not _uses_each(rule.check) and not isinstance(metric, Opaque):
        yield "for_each", "`for_each` needs `each` in a column's place, as in `psi(each) <= 0.2`."
    if not rule.for_each and _uses_each(rule.check):
        yield "check", "`each` stands for the columns of `for_each`. Add `for_each: [COLUMN, ...]`."


def _uses_each(check: Check) -> bool:
    kinds = {param.name: param.kind for param in check.metric.params}
    names: list[object] = []
    for name, value in check.arguments:
        if kinds.get(name) == "condition":
            names += [need.name for need in parse_condition(str(value)).needs]
        elif kinds.get(name) in ("column", "columns"):
            names += value if isinstance(value, tuple) else [value]
    return "each" in names


def _slicing(rule: Rule) -> Faults:
    check = rule.check
    window = [rule.every] if rule.every and not rule.sequential else []
    slicers = [*rule.by, *window, *(["label"] if check.label == "each" else [])]
    columns = ["column"] if rule.for_each else []
    keys = slicers + columns
    if len(set(keys)) < len(keys):
        yield (
            "by",
            f"two slices would have the key {max(keys, key=keys.count)!r}. Rename that column.",
        )
    compares = check.aggregate or ("overall" if check.anchor == "overall" else None)
    if compares and not slicers and not rule.sequential:
        yield (
            "check",
            f"{compares} compares slices, and this rule has none. Add `by`, `every` or label=each.",
        )
    named = [("waive", key) for waiver in rule.waive for key in waiver.slice]
    named += [("limits", key) for limit in rule.slice_limits for key in limit.slice]
    for option, key in named:
        if check.aggregate and key not in columns:
            yield option, f"{check.aggregate} gives one result, so `{option}` takes no `slice`."
        if key not in keys:
            sliced = f"the rule is sliced by {', '.join(keys) or 'nothing'}"
            yield option, f"`{option}` names {key!r}, but {sliced}.{did_you_mean(key, keys)}"


def _past(rule: Rule) -> Faults:
    """The faults of a comparison with earlier weeks."""
    metric, anchor = rule.check.metric, rule.check.anchor
    if rule.against and not metric.needs_reference and not isinstance(metric, Opaque):
        remedy = f"Write `usual` as its limit, as in `{metric.name} >= usual * 0.9`."
        yield "against", f"`against` is for drift, and {metric.name} has no reference. {remedy}"
    if rule.against and anchor not in (None, "overall"):
        yield "against", f"this is a distance from the usual already. Give a number, not {anchor}."
    if (rule.against or anchor == "usual") and not (rule.last or rule.every):
        message = "`usual` is the same span in earlier weeks. Add `last` or `every`."
        yield "against" if rule.against else "check", message


def _sequential(rule: Rule) -> Faults:
    check = rule.check
    if not rule.sequential:
        return
    if not rule.every:
        yield (
            "sequential",
            "`sequential` takes windows together. Add `every`, such as `every: day`.",
        )
    if not check.metric.interval:
        yield "sequential", f"`sequential` needs an interval, and {check.metric.name} has none."
    if check.aggregate or check.estimated:
        wrapper = check.aggregate or "estimated"
        yield "sequential", f"`sequential` tests a metric as it is measured. Remove {wrapper}(...)."
    limit, *others = check.limits
    if others or limit.operator == "==" or limit.anchor not in (None, "reference"):
        remedy = "Write one of <, <=, >= and >, with a number or `reference`."
        yield "sequential", f"`sequential` tests one fixed limit. {remedy}"


def check_own_columns(
    own: Mapping[str, Any], cutoff: Cutoff | None, metric: Metric, place: Node
) -> None:
    """A rule that read none of its own outputs would check the suite's model in their place."""
    named = own["columns"].keys() & {"prediction", "score"}
    if named == {"prediction"} and cutoff is not None:
        raise place.error("with `cutoff`, the rule reads a score. Name that, or remove `cutoff`.")
    if isinstance(metric, Opaque):
        return
    read = {
        *metric.roles,
        *(["score"] if cutoff is not None and "prediction" in metric.roles else []),
    }
    if named and not named & read:
        outputs = read & {"prediction", "score"}
        remedy = f"Name its `{outputs.pop()}`." if outputs else "Remove it."
        raise place.error(f"{metric.name} reads no {' or '.join(sorted(named))} here. {remedy}")
    if "target" in own["columns"] and metric.describes_data:
        raise place.error(f"{metric.name} reads no target. Remove it.")


def check_suite(suite: Suite, defaults: Mapping[str, Any], places: Mapping[str, Node]) -> None:
    """Refuse a default that no rule can use, and a join that has no id."""
    for option, needed in NEEDS.items():
        is_given = defaults.get(needed) or any(getattr(rule, needed) for rule in suite.rules)
        if defaults.get(option) and not is_given:
            raise places[option].error(without(option, needed))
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
        check = rule.check
        if (
            check.anchor == "baseline" or check.metric.compares_with_baseline
        ) and not suite.baseline:
            raise ModelcheckError(
                f"{rule.place}: this rule compares with a baseline, and none was given. "
                "Add `baseline: {columns: {prediction: COLUMN}}`, or its table with --baseline."
            )
        if check.estimated and suite.reference is None:
            raise ModelcheckError(
                f"{rule.place}: an estimate learns what the scores mean from rows that have "
                "targets, and none were given. Add `reference: TABLE`."
            )
        is_drift = check.metric.needs_reference and not rule.against
        if (is_drift or check.anchor == "reference") and suite.reference is None:
            raise ModelcheckError(
                f"{rule.place}: this rule compares with a reference table, and none was given. "
                "Add `reference: TABLE`."
            )


def _naming(role: str) -> str:
    return f"`columns: {{{role}: COLUMN}}`, or --column {role}=COLUMN"
