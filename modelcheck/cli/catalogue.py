"""What `modelcheck metrics` prints. Every word of it comes from the declarations."""

from typing import get_args

from modelcheck.metrics.declaration import Family, Metric, Param
from modelcheck.metrics.plugins import Catalogue
from modelcheck.rules.arguments import allowed, signature
from modelcheck.rules.limits import in_words

_LIMITS = {
    "share": "a fraction or a percentage",
    "relative": "a fraction or a percentage; above 1 it needs %",
    "units": "a number, without %",
    "seconds": "seconds, or a duration such as 24h",
    "any": "a number or a percentage",
}
_SUPPORT = {
    "more positives": "the larger of positives and predicted positives",
    "more negatives": "the larger of negatives and predicted negatives",
    "rarer class": "rows of the rarer class",
}
_KINDS = {
    "number": "a number",
    "whole": "a whole number",
    "column": "a column",
    "columns": "one column or several",
    "condition": "a condition on a row",
    "choice": "a word",
    "flag": "true or false",
    "any": "any value",
}
_GIVEN = {"column": "the one given as", "columns": "those given as", "condition": "those named in"}


def listing(catalogue: Catalogue) -> str:
    metrics = list(dict.fromkeys(catalogue.values()))
    lines = []
    for family in get_args(Family):
        if members := [metric for metric in metrics if metric.family == family]:
            width = max(len(signature(metric)) for metric in members)
            lines += [family, *(f"  {signature(m):{width}}  {m.meaning}" for m in members), ""]
    return "\n".join([*lines, "For one metric in full: modelcheck metrics NAME"])


def description(metric: Metric) -> str:
    columns = [
        *metric.roles,
        *(f"{_GIVEN[p.kind]} `{p.name}`" for p in metric.params if p.kind in _GIVEN),
    ]
    parameters = [_parameter(param) for param in metric.params]
    if metric.per_label:
        parameters += ["label: one label, or each", "average: macro, weighted or micro"]
    facts: dict[str, list[str]] = {
        "Formula": [metric.definition],
        "Range": [in_words(*metric.bounds)],
        "Direction": [f"{metric.better} is better" if metric.better else "neither end is better"],
        "Limit": [_LIMITS[metric.unit]],
        "Columns": [", ".join(columns) or "none"],
        "Parameters": parameters or ["none"],
        "Support": [_SUPPORT.get(metric.support, metric.support)],
        "Undefined": metric.undefined_when or ["in no case of its own"],
        "Interval": ["with `confidence`" if metric.interval else "none: it is judged as it is"],
        "Aliases": [", ".join(metric.aliases)],
        "Family": [metric.family],
    }
    lines = [
        f"  {'' if number else name:10}  {line}"
        for name, values in facts.items()
        for number, line in enumerate(filter(None, values))
    ]
    return "\n".join([f"{signature(metric)}: {metric.meaning}", "", *lines])


def _parameter(param: Param) -> str:
    default = "optional" if param.default is None else f"default {param.default}"
    facts = [_KINDS[param.kind], allowed(param), "" if param.required else default]
    return f"{param.name}: {', '.join(filter(None, facts))}"
