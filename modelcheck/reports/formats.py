"""A report in the format that is asked for. A format's module is imported only when it is used."""

from importlib import import_module

from modelcheck.errors import ModelcheckError, some
from modelcheck.reports.files import FORMAT_BY_ENDING
from modelcheck.reports.run import RunReport

FORMATS = ("text", *FORMAT_BY_ENDING.values())  # each is a module in this package


def render(report: RunReport, format: str, color: bool = False) -> str:
    if format not in FORMATS:
        raise ModelcheckError(f"There is no report format {format!r}. Use {some(FORMATS)}.")
    module = import_module(f"modelcheck.reports.{format}")
    return str(module.render(report, color) if format == "text" else module.render(report))
