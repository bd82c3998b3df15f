"""A report in the format that is asked for. A format's module is imported only when it is used."""

from importlib import import_module
from pathlib import PurePath

from modelcheck.errors import ModelcheckError, some
from modelcheck.reports.files import FORMAT_BY_ENDING, OutputFile, format_of
from modelcheck.reports.run import RunReport

FORMATS = ("text", *FORMAT_BY_ENDING.values())  # each is a module in this package


def render(report: RunReport, format: str, color: bool = False, file_name: str = "") -> str:
    """Only text has colour, and only Prometheus' format holds the name of its file."""
    if format not in FORMATS:
        raise ModelcheckError(f"There is no report format {format!r}. Use {some(FORMATS)}.")
    options: dict[str, list[object]] = {"text": [color], "prom": [file_name]}
    module = import_module(f"modelcheck.reports.{format}")
    return str(module.render(report, *options.get(format, [])))


def for_file(report: RunReport, file: OutputFile) -> str:
    """The text of a report file. Its ending gives the format."""
    return render(report, format_of(file.name), file_name=PurePath(file.name).name)
