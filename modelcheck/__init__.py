"""A quality gate for machine-learning predictions: nothing passes that was not checked."""

from importlib import import_module
from typing import TYPE_CHECKING

from modelcheck.version import __version__

if TYPE_CHECKING:
    from modelcheck.api import assert_passes, evaluate
    from modelcheck.errors import ModelcheckError
    from modelcheck.metrics import evaluator, metric
    from modelcheck.metrics.declaration import Column, Param
    from modelcheck.report import Report
    from modelcheck.results import Result
    from modelcheck.tallies import Sums

__all__ = [
    "Column",
    "ModelcheckError",
    "Param",
    "Report",
    "Result",
    "Sums",
    "__version__",
    "assert_passes",
    "evaluate",
    "evaluator",
    "metric",
]

# pytest imports this package on every run in the environment, so names load on first use.
_MODULES = {
    "Column": "metrics.declaration",
    "ModelcheckError": "errors",
    "Param": "metrics.declaration",
    "Report": "report",
    "Result": "results",
    "Sums": "tallies",
    "assert_passes": "api",
    "evaluate": "api",
    "evaluator": "metrics",
    "metric": "metrics.registry",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'modelcheck' has no attribute {name!r}")
    return getattr(import_module(f"modelcheck.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
