"""A report in the format that is asked for. A format's module is imported only when it is used."""

from importlib import import_module
from os import PathLike
from pathlib import PurePath

from modelcheck.errors import ModelcheckError, some
from modelcheck.reports.files import FORMAT_BY_ENDING, format_of
from modelcheck.reports.run import RunReport

FORMATS = ("text", *FORMAT_BY_ENDING.values())  # each is a module in this package


def render(report: RunReport, format: str, color: bool = False, file_name: str = "") -> str:
    """Only text has colour, and only Prometheus' format holds the name of its file."""
    if format not in FORMATS:
        raise ModelcheckError(f"There is no report format {format!r}. Use {some(FORMATS)}.")
    options = {"text": [color], "prom": [file_name]}.get(format, [])
    return str(import_module(f"modelcheck.reports.{format}").render(report, *options))


def for_file(report: RunReport, path: str | PathLike[str]) -> str:
    """The text of a report file. Its ending gives the format."""
    return render(report, format_of(path), file_name=PurePath(path).name)
