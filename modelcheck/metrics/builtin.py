"""Importing this fills the catalogue, in the order in which it is listed."""

from importlib import import_module

for family in ("labels", "scores", "regression", "forecasts", "ranking", "data", "drift"):
    import_module(f"modelcheck.metrics.{family}")
