"""One item of `rules`, with the top level's defaults, becomes a Rule."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

from modelcheck.errors import at
from modelcheck.metrics.declaration import Metric
from modelcheck.rules import consistency
from modelcheck.rules.checks import parse_check
from modelcheck.rules.limits import parse_limit
from modelcheck.rules.nodes import Node
from modelcheck.rules.suite import Check, Columns, ForEach, Rule, SliceKey, SliceLimit


def build_rule(
    own: Mapping[str, Any],
    node: Node,
    defaults: Mapping[str, Any],
    columns: Columns,
    top_level: Mapping[str, Node],
    find: Callable[[str], Metric],
) -> Rule:
    """`own` has the options that are written on the rule, and `top_level` the defaults' nodes."""
    text, check_node = own["check"]
    with at(check_node.place):
        check = parse_check(text, find)
    places = {**top_level, **(node.entries or {}), "check": check_node}
    options = _with_defaults(own, defaults, check.metric)
    options["check"] = check
    if "columns" in options:
        consistency.check_own_columns(own, options.get("cutoff"), check.metric, places["columns"])
        options["columns"] = replace(columns, **options["columns"])
    if "slices" in options:
        options["slices"] = _slices(options["slices"], options.get("by", ()), places["slices"])
    if "limits" in options:
        options["slice_limits"] = _slice_limits(options.pop("limits"), check, places["limits"])
    if "for_each" in options:
        options["for_each"] = ForEach(options["for_each"], options.pop("except", ()))
    elif "except" in options:
        raise places["except"].error(consistency.without("except", "for_each"))
    rule = Rule(place=node.place, line=node.line, own_options=frozenset(own), **options)
    consistency.check_rule(rule, rule.columns or columns, places)
    return rule


def _with_defaults(
    own: Mapping[str, Any], defaults: Mapping[str, Any], metric: Metric
) -> dict[str, Any]:
    """The options that hold for a rule. A default that is of no use to it is dropped."""
    options = {key: value for key, value in {**defaults, **own}.items() if value is not None}
    unused = [option for option, needed in consistency.NEEDS.items() if needed not in options]
    if metric.describes_data:
        unused.append("skip_below")
    if own.get("columns", {}).keys() & {"prediction", "score"} == {"prediction"}:
        unused.append("cutoff")  # with it, the rule would read the suite's score instead
    return {key: value for key, value in options.items() if key in own or key not in unused}


def _slices(
    written: Iterable[tuple[Any, Node]], by: tuple[str, ...], place: Node
) -> tuple[SliceKey, ...]:
    if not by:
        raise place.error(consistency.without("slices", "by"))
    slices: dict[tuple[str | None, ...], SliceKey] = {}
    for value, node in written:
        key = value if isinstance(value, Mapping) else {by[0]: value}
        if key.keys() != set(by):
            example = ", ".join(f"{column}: VALUE" for column in by)
            raise node.error(f"a slice names each column of `by`, and no other: {{{example}}}.")
        values = tuple(key[column] for column in by)
        if values in slices:
            raise node.error("this slice is given twice. Keep one.")
        slices[values] = dict(zip(by, values, strict=True))
    return tuple(slices.values())


def _slice_limits(
    written: Iterable[Mapping[str, Any]], check: Check, place: Node
) -> tuple[SliceLimit, ...]:
    if len(check.limits) > 1 or check.anchor:
        raise place.error(
            "`limits` replaces the number of a check that has one, as `recall >= 0.8` does. "
            "For this check, give the slice a rule of its own, with `where`."
        )
    limits: dict[frozenset[tuple[str, str | None]], SliceLimit] = {}
    for entry in written:
        key, (text, node) = entry["slice"], entry["limit"]
        with at(node.place):
            limit = parse_limit(check.limits[0].operator, text, check)
        if limit.anchor:
            raise node.error(f"a slice's limit is a number, so it cannot use `{limit.anchor}`.")
        if frozenset(key.items()) in limits:
            raise node.error("this slice has a limit already. Keep one.")
        limits[frozenset(key.items())] = SliceLimit(key, limit.number)
    return tuple(limits.values())
