"""The catalogue. Each metric is one decorated function, in the file of its family."""

from importlib import import_module

from modelcheck.metrics.declaration import Column, Family, Metric, Param, Unit
from modelcheck.metrics.evaluators import evaluator
from modelcheck.metrics.plugins import Catalogue, Plugin, catalogue, find, with_installed
from modelcheck.metrics.registry import CATALOGUE, metric

__all__ = [
    "CATALOGUE",
    "Catalogue",
    "Column",
    "Family",
    "Metric",
    "Param",
    "Plugin",
    "Unit",
    "catalogue",
    "evaluator",
    "find",
    "metric",
    "with_installed",
]

# Importing a family adds its metrics, in the order in which they are listed.
for family in (
    "labels",
    "curves",
    "scores",
    "regression",
    "agreement",
    "forecasts",
    "ranking",
    "text",
    "tries",
    "survival",
    "data",
    "drift",
):
    import_module(f"modelcheck.metrics.families.{family}")
